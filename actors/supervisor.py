"""The floor supervisor: starts the service and the seats, and sees each to its end."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from arena.actors.crew import Crew, crew_size, lodging_limit, pack
from arena.actors.judging import judge
from arena.actors.keeper import describe, within
from arena.actors.launcher import Launcher
from arena.actors.lodging import ManyNodes, Nodes, OneNode
from arena.actors.service_keeper import ServiceKeeper
from arena.actors.steward import STOP_LIMIT, Steward
from arena.errors import FloorError
from arena.plan.floor import FloorPlan
from arena.records.events import Draft
from arena.records.folder import read_private
from arena.records.remainder import Carried
from arena.records.results import State
from arena.records.seat_files import Record, SeatFiles
from arena.records.usage import Spend
from arena.sandbox.base import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.scoring.verifier import Verifier
from arena.world.chance import Chance

PATIENCE = 10
"""Seconds for which seats that are ready wait for one that is not. Its turn clock waits for it all the same."""
CLOSE_LIMIT = 6 * STOP_LIMIT


@dataclass(frozen=True)
class Site:
    """What the driver has set up on its node."""

    folder: Path
    sandboxes: dict[str, Sandbox]
    """Of the seats that run commands. The driver owns them, so their files outlive any actor."""
    service_sandbox: Sandbox | None
    import_path: list[str]
    carried: dict[str, Carried] | None = None
    """On a resume, the seats that play on."""
    verifiers: dict[str, Verifier] = field(default_factory=dict)
    specs: list[SandboxSpec] = field(default_factory=list)
    """On a cluster, in place of `sandboxes`: each is opened on its seat's node."""


class Verdict(NamedTuple):
    state: State
    error: str | None = None


class FloorSupervisor:
    def __init__(self, plan: FloorPlan, site: Site, launcher: Launcher) -> None:
        self._plan, self._site, self._launcher = plan, site, launcher
        self._files = SeatFiles(site.folder)
        self._stewards: dict[str, Steward] = {}
        self._crews: dict[Crew, list[Steward]] = {}
        self._verdict: Verdict | None = None
        self._decided = asyncio.Event()

    async def run(self) -> Verdict:
        """Play the floor, and close its log."""
        carried, resumed = self._site.carried, None
        if carried is not None:
            left = {seat: past.time_left for seat, past in carried.items()}
            resumed = Draft("floor_resumed", "", {"text": "The floor is resumed", "time_left": left})
        plan, site, launcher = self._plan, self._site, self._launcher
        self._nodes: Nodes = (
            ManyNodes(launcher, plan, site.specs) if plan.config.address else OneNode(launcher, plan, site.sandboxes)
        )
        self._service = ServiceKeeper(launcher, plan, site.folder, site.service_sandbox, resumed, self._nodes.gate_host)
        self._hire()
        playing, watching = asyncio.create_task(self._play()), asyncio.create_task(self._watch_service())
        await self._decided.wait()
        assert self._verdict
        try:
            await within(CLOSE_LIMIT, "the floor to close", self._close(playing, self._verdict))
        except (FloorError, TimeoutError) as problem:
            return Verdict("failed", self._verdict.error or str(problem))
        finally:
            watching.cancel()
        return self._verdict

    async def stop(self, state: State = "interrupted", error: str | None = None) -> None:
        self._decide(state, error)

    async def seat_url(self, seat: str) -> str | None:
        """The seat's address at the gate, once its play has begun."""
        if seat not in self._stewards or not self._stewards[seat].has_begun:
            return None
        return self._service.doors.url + self._service.doors.paths[seat]

    async def model_quiet_for(self, seat: str) -> float:
        return await self._stewards[seat].model_quiet_for()

    async def record(self, batch: list[Record]) -> None:
        tracking = self._plan.config.usage_tracking
        unwritten = ("count", "llm") if tracking == "off" else ("count",)
        try:
            for seat in self._files.append(record for record in batch if record.stream not in unwritten):
                self._stewards[seat].end("error", "its ACP trajectory has passed the limit of 1 GiB")
        except FloorError as error:
            self._decide("failed", str(error))
        for seat, stream, row in batch:
            if stream == "count" and isinstance(row, dict):
                self._stewards[seat].counts.update(row)
            if stream == "llm" and isinstance(row, dict):
                steward, facts = self._stewards[seat], row["metadata"]
                steward.spend.add(row)
                if tracking != "off":
                    self._service.notes.put(Draft("seat_usage", seat, steward.spend.totals()))
                answered = facts["call_type"] == "completion" and not (facts["error"] or facts["aborted"])
                if tracking == "required" and answered and not facts["usage"]:
                    steward.end("error", "its provider reports no usage, and --usage-tracking is required")
                if steward.plan.budget.exhausted_by(steward.spend):
                    steward.end("budget")

    def _decide(self, state: State, error: str | None = None) -> None:
        self._verdict = self._verdict or Verdict(state, error)
        self._decided.set()

    def _hire(self) -> None:
        plan, site, myself = self._plan, self._site, self._launcher.handle(self)
        chance = Chance(read_private(site.folder)["seed"])
        size = plan.config.seats_per_actor or crew_size(len(plan.seats), self._nodes.cores)
        seats = [seat for seat in plan.seats if site.carried is None or seat.id in site.carried]
        crews: dict[str, Crew] = {}
        for at_home in (True, False):
            for group in pack([seat for seat in seats if plan.stays_home(seat.id) == at_home], size):
                crew = Crew(plan, group, self._nodes, site.import_path, myself)
                crews |= {seat.id: crew for seat in group}
        for slot, seat in enumerate(plan.seats):
            if seat.id in crews:
                past = site.carried[seat.id] if site.carried else Carried(plan.config.deadline, Spend(), Counter())
                self._stewards[seat.id] = steward = Steward(
                    plan=seat,
                    provider=plan.providers.get(seat.id),
                    seed=chance.sub_seed("seat", slot, seat.id),
                    config=plan.config,
                    crew=crews[seat.id],
                    service=self._service,
                    time_left=past.time_left,
                    spend=past.spend,
                    counts=past.counts,
                )
                self._crews.setdefault(steward.crew, []).append(steward)

    async def _play(self) -> None:
        opened = asyncio.Event()
        ringing = asyncio.create_task(self._ring_in(opened))
        try:
            await self._service.opened()
            limit = lodging_limit(self._plan)
            await asyncio.gather(*(self._see_out(crew, limit, opened) for crew in self._crews))
            if self._site.verifiers and not self._verdict:
                await self._judge()
            self._decide("finished")
        except Exception as error:
            self._decide("failed", describe(error))
        finally:
            ringing.cancel()

    async def _see_out(self, crew: Crew, limit: float, opened: asyncio.Event) -> None:
        async def keep() -> None:
            try:
                await crew.keep(limit, self._service.notes.put)
            except Exception as error:
                self._decide("failed", describe(error))

        keeping = asyncio.create_task(keep())
        try:
            await asyncio.gather(*(steward.run(opened) for steward in self._crews[crew]))
        finally:
            keeping.cancel()

    async def _judge(self) -> None:
        for crew in self._crews:
            self._launcher.kill(crew.seats.actor)  # an agent whose teardown is stuck dies with it
        work = judge(self._site.verifiers, self._plan.config, self._site.folder, self._service)
        judging, stopped = asyncio.create_task(work), asyncio.create_task(self._decided.wait())
        done, pending = await asyncio.wait([judging, stopped], return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        if judging in done:
            judging.result()

    async def _ring_in(self, opened: asyncio.Event) -> None:
        """Seats begin together, unless one is slow to start. Clocks start when every seat is ready or has failed."""
        pending = {asyncio.create_task(steward.settled.wait()) for steward in self._stewards.values()}
        try:
            while pending:
                patience = PATIENCE if len(pending) < len(self._stewards) else None
                settled, pending = await asyncio.wait(pending, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
                if not settled:
                    opened.set()
            if not self._verdict:
                await self._service.start_clocks()
                opened.set()
        except FloorError as error:
            self._decide("failed", str(error))
        finally:
            for task in pending:
                task.cancel()

    async def _watch_service(self) -> None:
        self._decide("failed", await self._service.failure())

    async def _close(self, playing: asyncio.Task[None], verdict: Verdict) -> None:
        """The world is halted before the seats that still play are stopped, so that their hands stay as they are."""
        await self._service.halt()
        for steward in self._stewards.values():
            steward.end("interrupted")
        await playing
        await asyncio.gather(self._service.close(*verdict), self._nodes.close())
