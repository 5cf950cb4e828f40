"""The seats that share a seat actor and a proxy actor, and so a node."""

import asyncio
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from arena.actors.base import Restartable, within
from arena.actors.launcher import ActorLost
from arena.actors.node import GroupResources
from arena.actors.proxy import ProxyActor
from arena.actors.recorder import Recorder
from arena.actors.seat.actor import SeatActor
from arena.actors.supervisor.placement import Placement
from arena.errors import FloorError
from arena.plan.floor import UNPACKED_SEATS, FloorPlan
from arena.plan.seats import SeatPlan
from arena.records.events import Draft
from arena.sandbox.base import COPY_LIMIT

T = TypeVar("T")

MAX_MOVES = 10
STARTS_AT_ONCE = 16
"""Agents' processes. If hundreds shared the cores, every one of them would miss its time to start in."""


def pack(seats: Sequence[T], size: int) -> list[Sequence[T]]:
    """Dealt out like cards, so that the seats of one roster entry, which cost alike, do not all share an actor."""
    groups = math.ceil(len(seats) / size)
    return [seats[first::groups] for first in range(groups)]


def group_size(seats: int, cores: int) -> int:
    """An actor is a process, so a large floor has only about as many as there are cores."""
    return 1 if seats <= UNPACKED_SEATS else math.ceil(seats / cores)


def node_setup_limit(plan: FloorPlan) -> float:
    """Seconds for a node to install the agents and open their sandboxes."""
    return sum({seat.agent.name: seat.agent.install_timeout for seat in plan.boxed}.values()) + 2 * COPY_LIMIT


class SeatGroup:
    def __init__(self, plan: FloorPlan, seats: Sequence[SeatPlan], placement: Placement, recorder: Recorder) -> None:
        self._ids, self._proxied = [seat.id for seat in seats], [seat.id for seat in seats if seat.api]
        self._placement, self._needs_drivers_node = placement, plan.needs_drivers_node(seats[0].id)
        self.place = placement.choose(self._needs_drivers_node)
        self.moves = 0
        """How often it has lost its node."""
        self.starting = asyncio.Semaphore(STARTS_AT_ONCE)
        self._resources = asyncio.Future[GroupResources]()
        self.seats = Restartable(
            self.place.launcher, lambda: self.place.launcher.start(SeatActor, plan.shared, recorder)
        )
        self.proxies = None
        if self._proxied:
            limits = plan.config.provider_wait, plan.config.call_timeout
            self.proxies = Restartable(
                self.place.launcher, lambda: self.place.launcher.start(ProxyActor, recorder, *limits)
            )

    async def resources(self) -> GroupResources:
        return await asyncio.shield(self._resources)

    async def keep_placed(self, limit: float, note: Callable[[Draft], None]) -> None:
        """Get a node ready for the seats, and another whenever theirs is lost. It ends only by raising."""
        while True:
            place = self.place
            try:
                what = f"the node {place.node.address} to get ready for {self._ids[0]}"
                self._resources.set_result(await within(limit, what, self._provide(), note))
                await place.actor.wait_forever()
            except TimeoutError as error:
                raise FloorError(str(error)) from None
            except ActorLost as loss:
                if self.moves == MAX_MOVES:
                    raise FloorError(f"{loss}, after {self._ids[0]} had lost its node {MAX_MOVES} times") from None
                self._move()

    async def _provide(self) -> GroupResources:
        await asyncio.shield(self.place.opened)
        return await self.place.actor.provide(self._ids, self._proxied)

    def _move(self) -> None:
        """Each seat's supervisor learns of it as the loss of its actors."""
        self._placement.lose(self.place)
        self.place = self._placement.choose(self._needs_drivers_node)
        self.moves += 1
        if self._resources.done():
            self._resources = asyncio.Future()
        self.seats.replace(self.seats.actor)
        if self.proxies:
            self.proxies.replace(self.proxies.actor)
