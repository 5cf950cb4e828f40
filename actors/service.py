"""The actor that holds the service, its turn server and the journal."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from arena.actors.base import Actor
from arena.actors.recorder import Recorder
from arena.actors.stack_probe import Subject, dump_stacks_to
from arena.errors import ArenaError, FloorError
from arena.plan.floor import FloorPlan
from arena.records.events import Draft, Json
from arena.records.folder import EVENTS, read_private
from arena.records.journal import Journal
from arena.records.results import ErrorCategory, Outcome, State
from arena.sandbox.base import Sandbox
from arena.services.turn_server.clocks import ClockRules
from arena.services.turn_server.host import Host
from arena.services.turn_server.outside_host import OutsideHost
from arena.services.turn_server.server import TurnServer
from arena.services.turn_server.world_host import WorldHost
from arena.world.workroom import Workroom

LOCK_PATIENCE = 30
"""Seconds to wait for the journal, which the actor that we replace may hold a little longer."""


@dataclass(frozen=True)
class ServiceAddress:
    """The supervisor chooses these, so that seats' URLs outlive any one service actor."""

    host: str
    port: int
    paths: dict[str, str] = field(repr=False)
    admin_path: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"


@dataclass(frozen=True)
class Opening:
    address: ServiceAddress
    notes: list[Draft]
    """Why this actor finds a log already there."""
    clocks: bool = False
    halted: bool = False


class ServiceActor(Actor):
    def __init__(self, plan: FloorPlan, folder: Path, sandbox: Sandbox | None, recorder: Recorder) -> None:
        self._plan, self._folder, self._sandbox, self._recorder = plan, folder, sandbox, recorder
        self._proxied = {seat.id for seat in plan.seats if seat.api}
        self.reusable = plan.shared.world is not None and plan.shared.world.is_built_in
        self._host: Host | None = None
        self._server: TurnServer | None = None
        self._preparing: asyncio.Task[float | None] | None = None
        self._writable = self._began = self._halted = False

    @property
    def host(self) -> Host:
        if self._host is None:
            raise FloorError("the service never opened")
        return self._host

    async def dump_stacks_to(self, path: str, prober: int) -> Subject | None:
        return dump_stacks_to(path, prober, world) if (world := self._plan.world) else None

    async def open(self, opening: Opening) -> None:
        """Start the service, or bring it back from its journal."""
        plan, world = self._plan, self._plan.world
        self._seed = read_private(self._folder)["seed"]
        journal = await asyncio.to_thread(Journal, self._folder / EVENTS, LOCK_PATIENCE)
        rules = ClockRules(
            plan.config.turn_timeout,
            turns_only=plan.deadline.clock == "turns",
            seats_interact=world is not Workroom,
            settle_calls=self._settle_calls if self._proxied else None,
        )
        if world:
            self._host = host = WorldHost(world, plan.setup, self._seed, journal, rules, plan.names(self._seed))
            last = host.restore()
        else:
            self._host, last = OutsideHost(plan, self._sandbox, journal, self._folder, rules), None
        self._syncing = asyncio.create_task(self._keep_syncing())
        if last and last.type == "floor_closed":  # lost between its last event and its answer
            return
        self._writable = True
        start = plan.config.bankroll if last else await self._prepare(opening.address)
        await self.note(opening.notes)
        self.host.begin()
        self._began = True
        if opening.halted or self._halted:
            self.host.halt()
        if opening.clocks:
            self.host.clocks.start()
        start = world.starting_score if world and world.starting_score is not None else start
        state = {"game": plan.config.game, "game_config": {"hands": plan.config.hands}, "starting_bankroll": start}
        server = TurnServer(self.host, opening.address.paths, state, opening.address.admin_path)
        await server.open(opening.address.port, opening.address.host)
        self._server = server

    async def note(self, drafts: list[Draft]) -> None:
        """Log the runtime's own events."""
        if self._writable:
            self.host.commit([*map(_with_deadline, drafts)])

    async def start_clocks(self) -> None:
        await self.note([Draft("clocks_started", "", {"text": "The clocks start"})])
        self.host.clocks.start()

    async def ending(self, seat: str) -> Outcome | None:
        return await self.host.ending(seat)

    async def until_out_of_time(self, seat: str) -> None:
        await self.host.clocks.until_out_of_time(seat)

    async def dismiss(self, seat: str, reason: Outcome) -> Outcome:
        return await self.host.dismiss(seat, reason)

    async def halt(self) -> None:
        self._halted = True
        if self._preparing:
            self._preparing.cancel()
        if self._began:
            self.host.halt()

    async def failure(self) -> str:
        """Returns only if the service fails."""
        return await asyncio.shield(self.host.failure)

    async def close(self, state: State, error: str | None, category: ErrorCategory) -> None:
        if self._host is None:
            return
        self.host.halt()
        try:
            if self._writable:
                last = await self._last_event(state, error, category)
                await self.note([*(self.host.clocks.checkpoint() if last.type == "floor_stopped" else ()), last])
        finally:
            self._writable = False
            await self.host.release()
            if self._server:
                await self._server.close()
            with suppress(OSError):
                self.host.journal.close()

    async def _settle_calls(self, seat: str, only_long: bool) -> None:
        if seat in self._proxied:
            with suppress(FloorError):
                await self._recorder.settle_calls(seat, only_long)

    async def _prepare(self, address: ServiceAddress) -> float:
        """Write the log's first event, even if the service then fails to start. Returns what seats start with."""
        plan, start = self._plan, self._plan.config.bankroll
        self._preparing = asyncio.create_task(self.host.prepare())
        if self._halted and plan.outside:
            self._preparing.cancel()
        await asyncio.wait([self._preparing])
        try:
            if self._preparing.cancelled():
                raise FloorError("the floor was stopped before its service was ready")
            start = start if (own := self._preparing.result()) is None else own
        finally:
            opened = plan.opening(self._seed, address.url, start)
            await self.note([Draft("floor_opened", "", opened)])
        return start

    async def _last_event(self, state: State, error: str | None, category: ErrorCategory) -> Draft:
        """Only a finished floor shows its seed, since any other may be resumed."""
        scores: Json = {"standings": None, "outcomes": {}}
        problem = self.host.failure.result() if self.host.failure.done() else None
        try:
            if self._began and not (problem and self._plan.world):  # a world that failed is ahead of its log
                scores = {"standings": await self.host.standings(), "outcomes": await self.host.outcomes()}
        except ArenaError as unreadable:
            problem = problem or str(unreadable)
        if state == "finished" and not problem:
            return Draft("floor_closed", "", {"text": "The floor closes", "seed": self._seed, **scores})
        ending = {"state": "failed" if state == "finished" else state, "error": error or problem}
        if ending["state"] == "failed":
            ending["error_category"] = "service" if problem or not self._began else category
        return Draft("floor_stopped", "", {"text": f"The floor stops: {ending['state']}", **ending, **scores})

    async def _keep_syncing(self) -> None:
        journal = self.host.journal
        while not journal.closed:
            try:
                await asyncio.to_thread(journal.sync)
            except (OSError, ValueError) as error:
                if not journal.closed:
                    self.host.fail(f"{journal.path} cannot be written: {error}")
                return
            await asyncio.sleep(1)


def _with_deadline(draft: Draft) -> Draft:
    """A seat's time starts only here, or it would lose any pause or restart that its status met on the way."""
    if draft.type != "seat_status" or "time_left" not in draft.payload:
        return draft
    left = (payload := dict(draft.payload)).pop("time_left")
    return draft._replace(payload=payload | {"ends_at": None if left is None else round(time.time() + left, 3)})
