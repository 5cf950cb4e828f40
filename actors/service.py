"""The actor that holds the service, its gate and the journal."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from arena.actors.keeper import Actor
from arena.errors import ArenaError, FloorError
from arena.plan.floor import FloorPlan
from arena.records.events import FORMAT, Draft, Json
from arena.records.folder import EVENTS, read_private
from arena.records.journal import Journal
from arena.records.results import Outcome, State
from arena.sandbox.base import Sandbox
from arena.services.kit.gate import Gate
from arena.services.kit.host import Host
from arena.services.kit.outside_host import OutsideHost
from arena.services.kit.world_host import WorldHost
from arena.world.chance import commitment

LOCK_PATIENCE = 30
"""Seconds to wait for the journal, which the actor that we replace may hold a little longer."""


@dataclass(frozen=True)
class Doors:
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
    doors: Doors
    notes: list[Draft]
    """Why this actor finds a log already there."""
    clocks: bool = False
    halted: bool = False


class ServiceActor(Actor):
    def __init__(self, plan: FloorPlan, folder: Path, sandbox: Sandbox | None = None) -> None:
        self._plan, self._folder, self._sandbox = plan, folder, sandbox
        self._host: Host | None = None
        self._gate: Gate | None = None
        self._preparing: asyncio.Task[float | None] | None = None
        self._writable = self._began = self._halted = False

    @property
    def host(self) -> Host:
        if self._host is None:
            raise FloorError("the service never opened")
        return self._host

    async def open(self, opening: Opening) -> None:
        """Start the service, or bring it back from its journal."""
        plan, world = self._plan, self._plan.world
        self._seed = read_private(self._folder)["seed"]
        journal = await asyncio.to_thread(Journal, self._folder / EVENTS, LOCK_PATIENCE)
        if world:
            self._host = host = WorldHost(world, plan.setup, self._seed, journal, plan.config.turn_timeout)
            last = host.restore()
        else:
            self._host, last = OutsideHost(plan, self._sandbox, journal, self._folder), None
        self._syncing = asyncio.create_task(self._keep_syncing())
        if last and last.type == "floor_closed":  # lost between its last event and its answer
            return
        self._writable = True
        start = plan.config.bankroll if last else await self._prepare(opening.doors)
        await self.note(opening.notes)
        self.host.begin()
        self._began = True
        if opening.halted or self._halted:
            self.host.halt()
        if opening.clocks:
            self.host.start_clocks()
        state = {"game": plan.config.game, "game_config": {"hands": plan.config.hands}, "starting_bankroll": start}
        gate = Gate(self.host, opening.doors.paths, state, opening.doors.admin_path)
        await gate.open(opening.doors.port, opening.doors.host)
        self._gate = gate

    async def note(self, drafts: list[Draft]) -> None:
        """Log the runtime's own events."""
        if self._writable:
            self.host.commit(drafts)

    async def start_clocks(self) -> None:
        await self.note([Draft("clocks_started", "", {"text": "The clocks start"})])
        self.host.start_clocks()

    async def ending(self, seat: str) -> Outcome | None:
        return await self.host.ending(seat)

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

    async def close(self, state: State, error: str | None) -> None:
        if self._host is None:
            return
        self.host.halt()
        try:
            if self._writable:
                await self.note([await self._last_event(state, error)])
        finally:
            self._writable = False
            await self.host.release()
            if self._gate:
                await self._gate.close()
            with suppress(OSError):
                self.host.journal.close()

    async def _prepare(self, doors: Doors) -> float:
        """Write the log's first event, even if the service then fails to start. Returns what seats start with."""
        plan, world, start = self._plan, self._plan.world, self._plan.config.bankroll
        self._preparing = asyncio.create_task(self.host.prepare())
        if self._halted and plan.outside:
            self._preparing.cancel()
        await asyncio.wait([self._preparing])
        try:
            if self._preparing.cancelled():
                raise FloorError("the floor was stopped before its service was ready")
            start = start if (own := self._preparing.result()) is None else own
        finally:
            opened: Json = {
                "text": f"The floor opens: {len(plan.seats)} seat{'s' * (len(plan.seats) > 1)} at {plan.name}",
                "format": FORMAT,
                "service": plan.name,
                "service_url": doors.url,
                "world": world and {"name": world.name, "version": world.version},
                "roster": [seat.card.model_dump() for seat in plan.seats],
                "settings": plan.recorded_settings | {"bankroll": start},
                "seed_commitment": commitment(self._seed),
                "seed_guessable": plan.config.seed is not None,
            }
            await self.note([Draft("floor_opened", "", opened)])
        return start

    async def _last_event(self, state: State, error: str | None) -> Draft:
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
            ending["error_category"] = "service" if problem or not self._began else "infrastructure"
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
