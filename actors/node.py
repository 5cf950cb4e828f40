"""What a node holds for its seats, and keeps when their actors are replaced: sandboxes, and their proxies' ports."""

import asyncio
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.actors.base import Actor
from arena.errors import ArenaError, FloorError
from arena.sandbox.backends import BACKENDS
from arena.sandbox.base import Backend, Sandbox
from arena.sandbox.bundle import Bundle
from arena.sandbox.opening import open_all
from arena.sandbox.owner import dead_folders, remove_folder
from arena.sandbox.spec import SandboxSpec
from arena.services.http import reserve_port


@dataclass(frozen=True)
class GroupResources:
    sandboxes: dict[str, Sandbox]
    proxy_ports: dict[str, int]


class NodeActor(Actor):
    """On one machine it is a plain object in the supervisor, and is given the sandboxes that the driver opened."""

    reusable = False  # a back end may keep a client of its cloud

    def __init__(self, address: str, backend: str, sandboxes: Mapping[str, Sandbox]) -> None:
        self._address, self._backend_name, self._sandboxes = address, backend, sandboxes
        self._specs: dict[str, SandboxSpec] = {}
        self._reserved: list[socket.socket] = []
        self._backend: Backend | None = None
        self._checking: asyncio.Task[None] | None = None
        self._opening: set[asyncio.Task[list[Sandbox]]] = set()

    async def unpack(self, bundle: Bundle[Sequence[SandboxSpec]]) -> None:
        """Take the files from which this node opens sandboxes."""
        for folder in dead_folders():  # nobody runs `arena doctor --clean` on a worker
            remove_folder(folder)
        self._backend = BACKENDS[self._backend_name]()
        specs = await asyncio.to_thread(bundle.unpack, self._backend.folder / "bundle")
        self._specs = {spec.name: spec for spec in specs}

    async def provide(self, seats: Sequence[str], proxied: Sequence[str]) -> GroupResources:
        reserved = {seat: reserve_port() for seat in proxied}
        self._reserved += reserved.values()
        sandboxes = {seat: self._sandboxes[seat] for seat in seats if seat in self._sandboxes}
        if specs := [self._specs[seat] for seat in seats if seat in self._specs]:
            sandboxes |= await self._open(specs)
        return GroupResources(sandboxes, {seat: port.getsockname()[1] for seat, port in reserved.items()})

    async def close(self) -> None:
        for reservation in self._reserved:
            reservation.close()
        for task in self._opening:
            task.cancel()
        await asyncio.gather(*self._opening, return_exceptions=True)
        if self._backend:
            await asyncio.to_thread(self._backend.close)

    async def _open(self, specs: Sequence[SandboxSpec]) -> dict[str, Sandbox]:
        assert self._backend
        try:
            self._checking = self._checking or asyncio.create_task(asyncio.to_thread(self._backend.check))
            await self._checking
            self._opening.add(task := asyncio.create_task(open_all(self._backend, [[spec] for spec in specs])))
            return {box.spec.name: box for box in await task}
        except (ArenaError, OSError) as error:
            raise FloorError(f"on the node {self._address}: {error}") from None
