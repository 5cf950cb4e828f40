"""What a node holds for its seats, and keeps when their actors are replaced: sandboxes, and their proxies' ports."""

import asyncio
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.actors.keeper import Actor
from arena.errors import ArenaError, FloorError
from arena.sandbox.base import Backend, Sandbox
from arena.sandbox.luggage import Luggage
from arena.sandbox.opening import open_all
from arena.sandbox.owner import dead_folders, remove_folder
from arena.services.http import reserve_port


@dataclass(frozen=True)
class Lodging:
    sandboxes: dict[str, Sandbox]
    proxy_ports: dict[str, int]
    world: str | None
    """For `load_world` on this node."""


class Host(Actor):
    def __init__(self, world: str | None) -> None:
        self._world = world
        self._reserved: list[socket.socket] = []

    async def lodge(self, seats: Sequence[str], proxied: Sequence[str]) -> Lodging:
        reserved = {seat: reserve_port() for seat in proxied}
        self._reserved += reserved.values()
        ports = {seat: reservation.getsockname()[1] for seat, reservation in reserved.items()}
        return Lodging(await self._sandboxes_of(seats), ports, self._world)

    async def close(self) -> None:
        for reservation in self._reserved:
            reservation.close()

    async def _sandboxes_of(self, seats: Sequence[str]) -> dict[str, Sandbox]:
        raise NotImplementedError


class Home(Host):
    """The driver's own node, where the driver has opened the sandboxes."""

    def __init__(self, world: str | None, sandboxes: Mapping[str, Sandbox]) -> None:
        super().__init__(world)
        self._sandboxes = sandboxes

    async def _sandboxes_of(self, seats: Sequence[str]) -> dict[str, Sandbox]:
        return {seat: self._sandboxes[seat] for seat in seats if seat in self._sandboxes}


class Outpost(Host):
    """The actor that does the driver's part on a node of a cluster, from files that it is sent."""

    def __init__(self, address: str, sandbox: str, world: str | None) -> None:
        super().__init__(world)
        self._address, self._sandbox = address, sandbox
        self._backend: Backend | None = None
        self._checking: asyncio.Task[None] | None = None
        self._opening: set[asyncio.Task[list[Sandbox]]] = set()

    async def open(self, luggage: Luggage) -> None:
        from arena.sandbox.backends import BACKENDS

        for folder in dead_folders():  # nobody runs `arena doctor --clean` on a worker
            remove_folder(folder)
        self._backend = BACKENDS[self._sandbox]()
        specs, moved = await asyncio.to_thread(luggage.unpack, self._backend.folder / "luggage")
        self._specs = {spec.name: spec for spec in specs}
        if self._world and Path(self._world) in moved:
            self._world = str(moved[Path(self._world)])

    async def close(self) -> None:
        await super().close()
        for task in self._opening:
            task.cancel()
        await asyncio.gather(*self._opening, return_exceptions=True)
        if self._backend:
            await asyncio.to_thread(self._backend.close)

    async def _sandboxes_of(self, seats: Sequence[str]) -> dict[str, Sandbox]:
        assert self._backend
        try:
            if groups := [[self._specs[seat]] for seat in seats if seat in self._specs]:
                self._checking = self._checking or asyncio.create_task(asyncio.to_thread(self._backend.check))
                await self._checking
            self._opening.add(task := asyncio.create_task(open_all(self._backend, groups)))
            return {box.spec.name: box for box in await task}
        except (ArenaError, OSError) as error:
            raise FloorError(f"on the node {self._address}: {error}") from None
