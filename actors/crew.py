"""The seats that share a seat actor and a proxy actor, and so a node."""

import asyncio
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from arena.actors.keeper import Keeper, within
from arena.actors.launcher import ActorLost
from arena.actors.lodging import Nodes
from arena.actors.outpost import Lodging
from arena.actors.proxy import ProxyActor
from arena.actors.recorder import Recorder
from arena.actors.seat import SeatActor
from arena.errors import FloorError
from arena.plan.floor import FloorPlan
from arena.plan.seats import SeatPlan
from arena.records.events import Draft
from arena.sandbox.base import COPY_LIMIT

T = TypeVar("T")

UNPACKED_SEATS = 16
MAX_MOVES = 10
STARTS_AT_ONCE = 16
"""Agents' processes. If hundreds shared the cores, every one of them would miss its time to start in."""


def pack(seats: Sequence[T], size: int) -> list[Sequence[T]]:
    """Dealt out like cards, so that the seats of one roster entry, which cost alike, do not all share an actor."""
    crews = math.ceil(len(seats) / size)
    return [seats[first::crews] for first in range(crews)]


def crew_size(seats: int, cores: int) -> int:
    """An actor is a process, so a large floor has only about as many as there are cores."""
    return 1 if seats <= UNPACKED_SEATS else math.ceil(seats / cores)


def lodging_limit(plan: FloorPlan) -> float:
    """Seconds for a node to install the agents and open their sandboxes."""
    return sum({seat.agent.name: seat.agent.install_timeout for seat in plan.boxed}.values()) + 2 * COPY_LIMIT


class Crew:
    def __init__(
        self, plan: FloorPlan, seats: Sequence[SeatPlan], nodes: Nodes, import_path: list[str], recorder: Recorder
    ) -> None:
        self._ids, self._proxied = [seat.id for seat in seats], [seat.id for seat in seats if seat.api]
        self._nodes, self._stays_home = nodes, plan.stays_home(seats[0].id)
        self.place = nodes.choose(self._stays_home)
        self.moves = 0
        """How often it has lost its node."""
        self.starting = asyncio.Semaphore(STARTS_AT_ONCE)
        self._lodging = asyncio.Future[Lodging]()
        self.seats = Keeper(
            self.place.launcher, lambda: self.place.launcher.start(SeatActor, plan.table, import_path, recorder)
        )
        self.proxies = None
        if self._proxied:
            self.proxies = Keeper(self.place.launcher, lambda: self.place.launcher.start(ProxyActor, recorder))

    async def lodging(self) -> Lodging:
        return await asyncio.shield(self._lodging)

    async def keep(self, limit: float, note: Callable[[Draft], None]) -> None:
        """Lodge the seats, and again on another node whenever theirs is lost. It ends only by raising."""
        while True:
            place = self.place
            try:
                what = f"the node {place.node.address} to get ready for {self._ids[0]}"
                self._lodging.set_result(await within(limit, what, self._lodge(), note))
                await place.host.vigil()
            except TimeoutError as error:
                raise FloorError(str(error)) from None
            except ActorLost as loss:
                if self.moves == MAX_MOVES:
                    raise FloorError(f"{loss}, after {self._ids[0]} had lost its node {MAX_MOVES} times") from None
                self._move()

    async def _lodge(self) -> Lodging:
        await asyncio.shield(self.place.opened)
        return await self.place.host.lodge(self._ids, self._proxied)

    def _move(self) -> None:
        """The stewards hear of it as the loss of their actors."""
        self._nodes.lose(self.place)
        self.place = self._nodes.choose(self._stays_home)
        self.moves += 1
        if self._lodging.done():
            self._lodging = asyncio.Future()
        self.seats.replace(self.seats.actor)
        if self.proxies:
            self.proxies.replace(self.proxies.actor)
