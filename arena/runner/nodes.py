"""Which node of a cluster plays a job's next floor."""

import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from arena.actors.launcher import Launcher, Node

AVOID_FOR = 120
"""Seconds for which a lost node is tried last, since Ray takes about a minute to give up on a silent one."""


class Nodes:
    """Floors go to the nodes that have CPUs, in proportion to them. With none, they go to the driver's."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher, self._lock = launcher, threading.Lock()
        self._load: Counter[str] = Counter()
        self._lost_at: dict[str, float] = {}

    @contextmanager
    def take(self, failed_on: Collection[str]) -> Iterator[Node]:
        """It asks the cluster each time, so a node that has joined gets the next floor."""
        alive = self._launcher.nodes()

        def rank(node: Node) -> tuple[bool, bool, bool, float]:
            is_lost = time.monotonic() - self._lost_at.get(node.id, -math.inf) < AVOID_FOR
            return is_lost, not node.cpus, node.id in failed_on, (self._load[node.id] + 0.5) / (node.cpus or 1)

        with self._lock:
            node = min((node for node in alive if node.cpus or node is alive[0]), key=rank)
            self._load[node.id] += 1
        try:
            yield node
        finally:
            with self._lock:
                self._load[node.id] -= 1

    def lose(self, node: Node) -> None:
        self._lost_at[node.id] = time.monotonic()
