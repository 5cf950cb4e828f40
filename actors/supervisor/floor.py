"""The floor supervisor: starts the service and the seats, and closes the floor when they have ended."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from arena.actors.base import within
from arena.actors.launcher import ActorLost, Launcher
from arena.actors.recorder import CallActivity, Recorder
from arena.actors.supervisor.group import SeatGroup, group_size, node_setup_limit, pack
from arena.actors.supervisor.placement import Placement
from arena.actors.supervisor.seat import STOP_LIMIT, SeatSupervisor
from arena.actors.supervisor.service import ServiceSupervisor
from arena.actors.supervisor.steps import SeatSteps
from arena.errors import FloorError, ProviderError, describe
from arena.plan.floor import FloorPlan, Scorer, Scoring
from arena.records.carry_over import Carried
from arena.records.events import Draft, Json
from arena.records.folder import STREAMS, read_private
from arena.records.results import ErrorCategory, State
from arena.records.seat_files import Record, SeatFiles
from arena.records.usage import Spend
from arena.sandbox.base import Sandbox
from arena.sandbox.spec import SandboxSpec
from arena.services.proxy.pacing import Pacer, Pacing
from arena.world.chance import Chance

T = TypeVar("T")

PATIENCE = 10
"""Seconds for which seats that are ready wait for one that is not. Its turn clock waits for it all the same."""
CLOSE_LIMIT = 6 * STOP_LIMIT


class Mirrored(Protocol):
    async def until_copied(self) -> None:
        """Returns once the driver has all that the run folder holds now."""


@dataclass(frozen=True)
class FloorResources:
    """What the driver has set up on its node."""

    folder: Path
    sandboxes: dict[str, Sandbox]
    """Of the seats that run commands. The driver owns them, so their files outlive any actor."""
    service_sandbox: Sandbox | None
    carried: dict[str, Carried] | None = None
    """On a resume, the seats that play on."""
    scorer: Scorer | None = None
    specs: list[SandboxSpec] = field(default_factory=list)
    """On a cluster, in place of `sandboxes`: each is opened on its seat's node."""
    pacer: Pacing | None = None
    """A job's, since its floors share their keys."""
    mirror: Mirrored | None = None
    """For a floor that is played on another node than the driver's."""


class FloorEnding(NamedTuple):
    state: State
    error: str | None = None
    category: ErrorCategory = "infrastructure"


class FloorSupervisor:
    def __init__(self, plan: FloorPlan, resources: FloorResources, launcher: Launcher) -> None:
        self._plan, self._resources, self._launcher = plan, resources, launcher
        self._files = SeatFiles(resources.folder)
        self._seats: dict[str, SeatSupervisor] = {}
        self._groups: dict[SeatGroup, list[SeatSupervisor]] = {}
        self._ending: FloorEnding | None = None
        self._decided, self._cut_short = asyncio.Event(), asyncio.Event()
        self._lost_calls: set[str] = set()
        self._pacer = resources.pacer or Pacer()

    async def run(self) -> FloorEnding:
        """Play the floor, and close its log."""
        carried, resumed = self._resources.carried, None
        if carried is not None:
            left = {seat: past.time_left for seat, past in carried.items()}
            resumed = Draft("floor_resumed", "", {"text": "The floor is resumed", "time_left": left})
        plan, resources, launcher = self._plan, self._resources, self._launcher
        self._placement = Placement(launcher, plan, resources.sandboxes, resources.specs)
        myself, host = launcher.handle(self), self._placement.drivers_address
        self._service = ServiceSupervisor(
            launcher, plan, resources.folder, resources.service_sandbox, resumed, host, myself, self._cut_short
        )
        self._make_seats(myself)
        playing, watching = asyncio.create_task(self._play()), asyncio.create_task(self._watch_service())
        await self._decided.wait()
        assert self._ending
        try:
            await within(CLOSE_LIMIT, "the floor to close", self._close(playing, self._ending))
        except (FloorError, TimeoutError) as problem:
            if (stuck := self._service.stuck) and self._ending.error in (None, stuck):
                return FloorEnding("interrupted" if self._ending.state == "interrupted" else "failed", stuck, "service")
            return FloorEnding("failed", self._ending.error or str(problem), self._ending.category)
        finally:
            watching.cancel()
        return self._ending

    async def stop(self, state: State = "interrupted", error: str | None = None) -> None:
        self._decide(state, error)

    async def seat_url(self, seat: str) -> str | None:
        """The seat's address at the turn server, once its play has begun."""
        if seat not in self._seats or not self._seats[seat].has_begun:
            return None
        return self._service.address.url + self._service.address.paths[seat]

    async def call_activity(self, seat: str) -> CallActivity:
        return await self._seats[seat].call_activity()

    async def settle_calls(self, seat: str, only_long: bool) -> None:
        await self._seats[seat].settle_calls(only_long)
        await self._service.notes.flush()

    async def limited_keys(self, known: frozenset[str]) -> frozenset[str]:
        return await self._paced(lambda pacer: pacer.limited_keys(known))

    async def admit(self, key: str) -> int | None:
        return await self._paced(lambda pacer: pacer.admit(key))

    async def slow_down(self, key: str, ticket: int | None, retry_after: float | None) -> None:
        await self._paced(lambda pacer: pacer.slow_down(key, ticket, retry_after))

    async def begin_call(self, seat: str, lost_row: Json) -> None:
        try:
            if self._plan.config.usage_tracking != "off":
                self._files.begin_call(seat, lost_row)
            if self._resources.mirror:  # so a node that is lost or cut off pays for nothing unseen
                await self._resources.mirror.until_copied()
        except FloorError as error:
            self._decide("failed", str(error))
            raise

    async def record(self, batch: list[Record]) -> None:
        self._record([record for record in batch if not self._was_taken_for_lost(record)])

    def _was_taken_for_lost(self, record: Record) -> bool:
        """A proxy's last batch may arrive after the news of its death."""
        _, stream, row = record
        return stream == "llm" and isinstance(row, dict) and row["metadata"]["call_id"] in self._lost_calls

    def _record_lost_calls(self, seat: str) -> None:
        rows = self._files.unended_calls(seat)
        self._lost_calls.update(row["metadata"]["call_id"] for row in rows)
        self._record([Record(seat, "llm", row) for row in rows])

    def _record(self, batch: list[Record]) -> None:
        written = STREAMS.keys() - ({"llm"} if self._plan.config.usage_tracking == "off" else set())
        try:
            for seat in self._files.append(record for record in batch if record.stream in written):
                self._seats[seat].end("error", "its ACP trajectory has passed the limit of 1 GiB")
        except FloorError as error:
            self._decide("failed", str(error))
        erring = set()
        for seat, stream, row in batch:
            match stream, row:
                case "count", dict():
                    self._seats[seat].counts.update(row)
                    erring |= {seat} if row.keys() & {"illegal_moves", "unreadable_replies"} else set()
                case "setup", dict():
                    self._service.notes.put(Draft("seat_setup", seat, row))
                case "wait", {"error": str(cause)}:
                    self._decide("failed", f"{seat}: {cause}", "provider")
                case "wait", dict():
                    self._seats[seat].note_wait(row)
                case "llm", dict():
                    self._charge(self._seats[seat], row)
        for seat in sorted(erring):  # once a batch, so that a flood of illegal moves cannot flood the log
            self._seats[seat].note_counts()

    def _charge(self, supervisor: SeatSupervisor, row: Json) -> None:
        tracking, facts = self._plan.config.usage_tracking, row["metadata"]
        (spend := supervisor.spend).add(row)
        if tracking != "off":
            lost = {"lost_calls": spend.lost_calls, "lost_usd": spend.lost_usd} if spend.lost_calls else {}
            self._service.notes.put(Draft("seat_usage", supervisor.plan.id, spend.totals() | lost))
        answered = facts["call_type"] == "completion" and not (facts["error"] or facts["aborted"])
        if tracking == "required" and answered and not facts["usage"]:
            supervisor.end("error", "its provider reports no usage, and --usage-tracking is required")
        if supervisor.plan.budget.exhausted_by(spend):
            supervisor.end("budget")

    async def _paced(self, call: Callable[[Pacing], Awaitable[T]]) -> T:
        """If the job's pacer is lost, this floor paces its own seats."""
        try:
            return await call(self._pacer)
        except ActorLost:
            self._pacer = Pacer() if self._pacer is self._resources.pacer else self._pacer
            return await call(self._pacer)

    def _decide(self, state: State, error: str | None = None, category: ErrorCategory = "infrastructure") -> None:
        self._ending = self._ending or FloorEnding(state, error, category)
        self._decided.set()
        if state != "finished":
            self._cut_short.set()

    def _make_seats(self, myself: Recorder) -> None:
        plan, resources = self._plan, self._resources
        floor_seed = read_private(resources.folder)["seed"]
        chance, names = Chance(floor_seed), plan.names(floor_seed)
        size = plan.config.seats_per_actor or group_size(len(plan.seats), self._placement.cores)
        seats = [seat for seat in plan.seats if resources.carried is None or seat.id in resources.carried]
        groups: dict[str, SeatGroup] = {}
        for on_drivers_node in (True, False):
            for members in pack([seat for seat in seats if plan.needs_drivers_node(seat.id) == on_drivers_node], size):
                group = SeatGroup(plan, members, self._placement, myself)
                groups |= {seat.id: group for seat in members}
        for slot, seat in enumerate(plan.seats):
            if seat.id in groups:
                past = (resources.carried or {}).get(seat.id) or Carried(plan.deadline.seconds, Spend(), Counter())
                provider, seed = plan.providers.get(seat.id), chance.sub_seed("seat", slot, seat.id)
                self._seats[seat.id] = supervisor = SeatSupervisor(
                    seat,
                    provider,
                    seed,
                    names.alias(seat.id),
                    plan.config,
                    groups[seat.id],
                    self._service,
                    self._record_lost_calls,
                    *past,
                )
                if resources.scorer and resources.scorer.open_step(seat.id):
                    supervisor.steps = SeatSteps(seat.id, resources.scorer, self._scoring)
                self._groups.setdefault(supervisor.group, []).append(supervisor)

    async def _play(self) -> None:
        opened = asyncio.Event()
        starting = asyncio.create_task(self._start_clocks(opened))
        try:
            await self._service.opened()
            limit = node_setup_limit(self._plan)
            await asyncio.gather(*(self._play_group(group, limit, opened) for group in self._groups))
            if self._resources.scorer and not self._ending:
                await self._score(self._resources.scorer)
            self._decide("finished")
        except ProviderError as error:
            self._decide("failed", str(error), "provider")
        except Exception as error:
            self._decide("failed", describe(error))
        finally:
            starting.cancel()

    async def _play_group(self, group: SeatGroup, limit: float, opened: asyncio.Event) -> None:
        async def keep() -> None:
            try:
                await group.keep_placed(limit, self._service.notes.put)
            except Exception as error:
                self._decide("failed", describe(error))

        keeping = asyncio.create_task(keep())
        try:
            await asyncio.gather(*(supervisor.run(opened) for supervisor in self._groups[group]))
        finally:
            keeping.cancel()

    @property
    def _scoring(self) -> Scoring:
        address = self._service.address
        return Scoring(self._resources.folder, address.port, address.admin_path, self._service.notes.put)

    async def _score(self, scorer: Scorer) -> None:
        for group in self._groups:
            self._launcher.kill(group.seats.actor)  # an agent whose teardown is stuck dies with it
        work = scorer.score(self._scoring)
        scoring, stopped = asyncio.ensure_future(work), asyncio.create_task(self._decided.wait())
        done, pending = await asyncio.wait([scoring, stopped], return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        if scoring in done:
            scoring.result()

    async def _start_clocks(self, opened: asyncio.Event) -> None:
        """Seats begin together, unless one is slow to start. Clocks start when every seat is ready or has failed."""
        impatience: asyncio.TimerHandle | None = None
        pending = [asyncio.create_task(supervisor.settled.wait()) for supervisor in self._seats.values()]
        try:
            for settling in asyncio.as_completed(pending):
                await settling
                if impatience:
                    impatience.cancel()
                impatience = asyncio.get_running_loop().call_later(PATIENCE, opened.set)
            if not self._ending:
                await self._service.start_clocks()
                opened.set()
        except FloorError as error:
            self._decide("failed", str(error))
        finally:
            for waiting in filter(None, (*pending, impatience)):
                waiting.cancel()

    async def _watch_service(self) -> None:
        self._decide("failed", await self._service.failure())

    async def _close(self, playing: asyncio.Task[None], ending: FloorEnding) -> None:
        """The world is halted before the seats that still play are stopped, so that their hands stay as they are."""
        await self._service.halt()
        for supervisor in self._seats.values():
            supervisor.end("interrupted")
        await playing
        await asyncio.gather(self._service.close(*ending), self._placement.close())
