"""The actor that holds the service, its gate and the journal."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.errors import FloorError
from arena.plan.floor import FloorPlan
from arena.records.events import FORMAT, Draft, Json
from arena.records.folder import EVENTS, read_seed
from arena.records.journal import Journal
from arena.records.results import State
from arena.services.kit.gate import Gate
from arena.services.kit.host import Ending, Host
from arena.services.kit.outside_host import OutsideHost
from arena.services.kit.world_host import WorldHost
from arena.world.chance import commitment
from arena.world.registry import load_world


@dataclass(frozen=True)
class Doors:
    port: int
    paths: dict[str, str]


class ServiceActor:
    def __init__(self, plan: FloorPlan, folder: Path) -> None:
        self._plan, self._folder, self._seed = plan, folder, read_seed(folder)
        self._gate: Gate | None = None
        self._began = self._closed = False
        self._hosted = asyncio.Event()

    async def open(self) -> Doors:
        plan, config = self._plan, self._plan.config
        self._journal = Journal(self._folder / EVENTS)
        self._syncing = asyncio.create_task(self._keep_syncing())
        self._host: Host
        world = load_world(plan.table.world) if plan.table.world else None
        if world:
            self._host = WorldHost(world, plan.setup, self._seed, self._journal, config.turn_timeout)
        else:
            assert plan.outside
            self._host = OutsideHost(plan.outside, plan.setup, config, self._journal, self._folder)
        start, port = None, None
        self._preparing = asyncio.create_task(self._host.prepare())
        self._hosted.set()
        try:
            await asyncio.wait([self._preparing])
            if self._preparing.cancelled():
                raise FloorError("the floor was stopped before its service was ready")
            start = self._preparing.result()
            state = {"game": config.game, "game_config": {"hands": config.hands}}
            gate = Gate(
                self._host,
                plan.setup.seats,
                {**state, "starting_bankroll": config.bankroll if start is None else start},
            )
            port, self._gate = await gate.open(), gate
        finally:  # a floor that fails to start has a log too
            opened: Json = {
                "text": f"The floor opens: {len(plan.seats)} seats at {plan.name}",
                "format": FORMAT,
                "service": plan.name,
                "service_url": port and f"http://127.0.0.1:{port}",
                "world": world and {"name": world.name, "version": world.version},
                "roster": [seat.card.model_dump() for seat in plan.seats],
                "settings": plan.recorded_settings | ({} if start is None else {"bankroll": start}),
                "seed_commitment": commitment(self._seed),
                "seed_guessable": config.seed is not None,
            }
            self._host.commit([Draft("floor_opened", "", opened)])
        self._host.begin()
        self._began = True
        return Doors(port, gate.seat_paths)

    async def note(self, drafts: list[Draft]) -> None:
        """Log the runtime's own events."""
        if not self._closed:
            self._host.commit(drafts)

    async def start_clocks(self) -> None:
        await self.note([Draft("clocks_started", "", {"text": "The clocks start"})])
        self._host.start_clocks()

    async def dismiss(self, seat: str, reason: str) -> Ending:
        return await self._host.dismiss(seat, reason)

    async def halt(self) -> None:
        await self._hosted.wait()
        self._host.halt()
        self._preparing.cancel()

    async def failure(self) -> str:
        """Returns only if the service fails."""
        return await asyncio.shield(self._host.failure)

    async def close(self, state: State, error: str | None) -> None:
        """Write the log's last event. Only a finished floor shows its seed, since any other might be played on."""
        self._host.halt()
        standings, outcomes = None, {}
        try:
            if self._began:
                standings, outcomes = await self._host.standings(), await self._host.outcomes()
        except FloorError as problem:
            state, error = "failed" if state == "finished" else state, error or str(problem)
        if state == "finished" and self._host.failure.done():
            state, error = "failed", self._host.failure.result()
        scores = {"standings": standings, "outcomes": outcomes}
        if state == "finished":
            last = Draft("floor_closed", "", {"text": "The floor closes", "seed": self._seed, **scores})
        else:
            last = Draft(
                "floor_stopped", "", {"text": f"The floor stops: {state}", "state": state, "error": error, **scores}
            )
        try:
            await self.note([last])
        finally:
            self._closed = True
            await self._host.release()
            if self._gate:
                await self._gate.close()
            self._syncing.cancel()
            with suppress(OSError):
                self._journal.close()

    async def _keep_syncing(self) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                await asyncio.to_thread(self._journal.sync)
            except OSError as error:
                self._host.fail(f"{self._journal.path} cannot be written: {error.strerror}")
                return
