"""Where seats live: on the driver's node, or spread over those of a cluster."""

import asyncio
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.actors.keeper import ACTOR_LIMIT, within
from arena.actors.launcher import LOOPBACK, ActorLost, Launcher, Node
from arena.actors.outpost import Home, Host, Outpost
from arena.errors import ArenaError
from arena.plan.floor import FloorPlan
from arena.sandbox.base import Sandbox
from arena.sandbox.luggage import Luggage
from arena.sandbox.spec import SandboxSpec

ACTORS_A_NODE = 16
CLOSE_LIMIT = 60


@dataclass(eq=False)
class Place:
    """A node, as one floor uses it."""

    node: Node
    launcher: Launcher
    host: Host
    opened: asyncio.Future[None]


class OneNode:
    gate_host = LOOPBACK

    def __init__(self, launcher: Launcher, plan: FloorPlan, sandboxes: Mapping[str, Sandbox]) -> None:
        self._node = Launcher().nodes()[0]
        (opened := asyncio.Future[None]()).set_result(None)
        self._place = Place(self._node, launcher, Home(plan.table.world, sandboxes), opened)

    @property
    def cores(self) -> int:
        return min(ACTORS_A_NODE, int(self._node.cpus))

    def choose(self, stays_home: bool) -> Place:
        return self._place

    def lose(self, place: Place) -> None:
        """It never comes to that: the supervisor is lost with its own node."""

    async def close(self) -> None:
        await self._place.host.close()


class ManyNodes:
    """Seats go to the nodes that have CPUs, in proportion to them."""

    def __init__(self, launcher: Launcher, plan: FloorPlan, specs: Sequence[SandboxSpec]) -> None:
        self._launcher, self._plan = launcher, plan
        self._nodes = launcher.nodes()
        self.gate_host = self._nodes[0].address
        world = [Path(name) for name in [plan.table.world] if name and name.endswith(".py")]
        self._luggage = asyncio.create_task(asyncio.to_thread(Luggage.of, specs, world))
        self._places: dict[str, Place] = {}
        self._lost: Counter[str] = Counter()
        self._load: Counter[str] = Counter()

    @property
    def cores(self) -> int:
        return sum(min(ACTORS_A_NODE, int(node.cpus)) for node in self._nodes) or 1

    def choose(self, stays_home: bool) -> Place:
        """Ray takes a while to notice a dead node, so one that we have lost is tried only if all others are too."""
        home, working = self._nodes[0], [node for node in self._nodes if node.cpus]
        if stays_home or not working:
            working = [home]
        elif all(self._lost[node.id] for node in working) and home not in working:
            working.append(home)
        node = min(
            random.sample(working, len(working)),  # or all of a tournament's floors would begin on the same one
            key=lambda node: (self._lost[node.id], (self._load[node.id] + 0.5) / (node.cpus or 1)),
        )
        self._load[node.id] += 1
        if node.id not in self._places:
            launcher = self._launcher.on(node)
            host = launcher.start(Outpost, node.address, self._plan.config.sandbox, self._plan.table.world)
            self._places[node.id] = Place(node, launcher, host, asyncio.create_task(self._open(node, host)))
        return self._places[node.id]

    def lose(self, place: Place) -> None:
        if self._places.get(place.node.id) is place:
            del self._places[place.node.id], self._load[place.node.id]
            self._lost[place.node.id] += 1
            self._launcher.kill(place.host)
            self._nodes = self._launcher.nodes()

    async def close(self) -> None:
        async def close(place: Place) -> None:
            place.opened.cancel()
            with suppress(ArenaError, TimeoutError):
                await within(CLOSE_LIMIT, f"the node {place.node.address}", place.host.close())

        await asyncio.gather(*map(close, self._places.values()))

    async def _open(self, node: Node, host: Outpost) -> None:
        try:
            await within(ACTOR_LIMIT, f"the node {node.address}", host.ping())
        except TimeoutError as error:
            raise ActorLost(str(error)) from None
        await host.open(await self._luggage)


Nodes = OneNode | ManyNodes
