"""The floor supervisor: starts the service and the seats, sees each to its end, and scores the floor."""

import asyncio
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path

from arena.actors.launcher import Launcher
from arena.actors.outbox import Outbox
from arena.actors.proxy import ProxyActor
from arena.actors.seat import SeatActor
from arena.actors.service import Doors, ServiceActor
from arena.actors.steward import ACTOR_LIMIT, Steward
from arena.agents.install import AgentFiles
from arena.errors import FloorError
from arena.plan.floor import FloorPlan
from arena.records.events import Draft
from arena.records.folder import read_seed
from arena.records.results import State
from arena.records.seat_files import Record, SeatFiles
from arena.scoring.summary import write_summaries
from arena.world.chance import Chance
from arena.world.registry import load_world

UNPACKED_SEATS = 16
PATIENCE = 10
"""Seconds for which seats that are ready wait for one that is not. Its turn clock waits for it all the same."""
CLOSE_LIMIT = 120


@dataclass(frozen=True)
class Site:
    """What the driver has set up on its node."""

    folder: Path
    files: dict[str, AgentFiles]
    hidden: list[Path]
    import_path: list[str]


class FloorSupervisor:
    def __init__(self, plan: FloorPlan, site: Site, launcher: Launcher) -> None:
        self._plan, self._site, self._launcher = plan, site, launcher
        self._files = SeatFiles(site.folder)
        self._stewards: dict[str, Steward] = {}
        self._verdict: tuple[State, str | None] | None = None
        self._decided = asyncio.Event()

    async def run(self) -> None:
        """Play the floor. Its summaries are written when this returns."""
        self._service = self._launcher.start(ServiceActor, replace(self._plan, providers={}), self._site.folder)
        self._notes = Outbox[Draft](self._service.note)
        self._hire()
        playing = asyncio.create_task(self._play())
        await self._decided.wait()
        assert self._verdict
        state, error = self._verdict
        try:
            async with asyncio.timeout(CLOSE_LIMIT):
                await self._wind_down(playing)
                await self._notes.flush()
                await self._service.close(state, error)
        except (FloorError, TimeoutError) as problem:
            state, error = "failed", error or str(problem) or f"the floor did not close in {CLOSE_LIMIT} s"
        world = load_world(self._plan.table.world) if self._plan.table.world else None
        await asyncio.to_thread(write_summaries, self._site.folder, world, state, error)

    async def stop(self) -> None:
        self._decide("interrupted")

    async def record(self, batch: list[Record]) -> None:
        tracking = self._plan.config.usage_tracking
        try:
            self._files.append(record for record in batch if record.stream != "llm" or tracking != "off")
        except FloorError as error:
            self._decide("failed", str(error))
        for seat, stream, row in batch:
            if stream == "llm" and isinstance(row, dict):
                steward, facts = self._stewards[seat], row["metadata"]
                steward.spend.add(row)
                if tracking != "off":
                    self._notes.put(Draft("seat_usage", seat, steward.spend.totals()))
                answered = facts["call_type"] == "completion" and not (facts["error"] or facts["aborted"])
                if tracking == "required" and answered and not facts["usage"]:
                    steward.end("error", "its provider reports no usage, and --usage-tracking is required")

    def _decide(self, state: State, error: str | None = None) -> None:
        self._verdict = self._verdict or (state, error)
        self._decided.set()

    def _hire(self) -> None:
        plan, site, start, myself = self._plan, self._site, self._launcher.start, self._launcher.handle(self)
        chance, size = Chance(read_seed(site.folder)), plan.config.seats_per_actor or _seats_per_actor(len(plan.seats))
        for first in range(0, len(plan.seats), size):
            group = plan.seats[first : first + size]
            actor = start(SeatActor, plan.table, site.hidden, site.import_path, myself)
            proxy = start(ProxyActor, myself) if any(seat.api for seat in group) else None
            for slot, seat in enumerate(group, first):
                self._stewards[seat.id] = Steward(
                    plan=seat,
                    provider=plan.providers.get(seat.id),
                    files=site.files[seat.id],
                    seed=chance.sub_seed("seat", slot),
                    config=plan.config,
                    actor=actor,
                    proxy=proxy if seat.api else None,
                    service=self._service,
                    note=self._notes.put,
                )

    async def _play(self) -> None:
        helpers: list[asyncio.Task[None]] = []
        try:
            doors = await self._open()
            opened = asyncio.Event()
            helpers += [asyncio.create_task(self._watch_service()), asyncio.create_task(self._ring_in(opened))]
            await asyncio.gather(*(steward.run(doors, opened) for steward in self._stewards.values()))
            self._decide("finished")
        except Exception as error:
            self._decide("failed", str(error) if isinstance(error, FloorError) else f"{type(error).__name__}: {error}")
        finally:
            for helper in helpers:
                helper.cancel()

    async def _open(self) -> Doors:
        outside = self._plan.outside
        limit = ACTOR_LIMIT + (outside.ready_timeout * len(outside.services) if outside else 0)
        try:
            return await asyncio.wait_for(self._service.open(), limit)
        except TimeoutError:
            raise FloorError(f"the service was not ready in {limit:g} s") from None

    async def _ring_in(self, opened: asyncio.Event) -> None:
        """Seats begin together, unless one is slow to start. Clocks start when every seat is ready or has failed."""
        pending = {asyncio.create_task(steward.settled.wait()) for steward in self._stewards.values()}
        try:
            while pending:
                patience = PATIENCE if len(pending) < len(self._stewards) else None
                settled, pending = await asyncio.wait(pending, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
                if not settled:
                    opened.set()
            await self._notes.flush()
            await self._service.start_clocks()
            opened.set()
        except FloorError as error:
            self._decide("failed", str(error))
        finally:
            for task in pending:
                task.cancel()

    async def _watch_service(self) -> None:
        try:
            self._decide("failed", await self._service.failure())
        except FloorError as error:
            self._decide("failed", str(error))

    async def _wind_down(self, playing: asyncio.Task[None]) -> None:
        """Stop the seats that still play. The world is halted first, so that their hands stay as they are."""
        try:
            await self._service.halt()
        finally:
            for steward in self._stewards.values():
                steward.end("interrupted")
            await playing


def _seats_per_actor(seats: int) -> int:
    """An actor's process costs about 70 MiB, so a large floor has only about as many as there are cores."""
    return 1 if seats <= UNPACKED_SEATS else math.ceil(seats / min(UNPACKED_SEATS, os.cpu_count() or 1))
