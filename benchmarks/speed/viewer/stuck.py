"""Whether pages that are stuck or slow hold up a floor of bots on Ray."""

import signal
import statistics
import subprocess
import time
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from websockets.sync.client import ClientConnection, connect

from arena import load_run
from arena.benchmarks.speed.viewer.programs import PATIENCE, arena, arena_view, cpu_of, waiting_for
from arena.records.folder import EVENTS

PAGES, SPELL, SPELLS = 5, 0.6, 32
_BOTS = ["--agent", "bot", "--model", "optimal"] * 8
# Its moves cost the floor little, so whatever a viewer costs it shows most.
_FLOOR = "--game infinite-deck-blackjack --hands 1000000 --bankroll 100000 --seats-per-actor 8 --no-tui"


class Pace(NamedTuple):
    moves: float
    """A second."""
    error: float
    server: float
    """The share of a core that `arena view` took."""


def paces(out: Path) -> dict[bool, Pace]:
    """With pages and without. Short spells of each alternate, so other work on the machine falls on both alike."""
    spells: dict[bool, list[tuple[float, float, float]]] = defaultdict(list)
    with arena(
        "run", "casino", *_BOTS, *_FLOOR.split(), "--out", out, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as floor:
        for _ in waiting_for("the floor's first round"):
            if (out / EVENTS).exists() and b"round_settled" in (out / EVENTS).read_bytes():
                break
            time.sleep(0.2)
        with arena_view(out) as (server, url):
            for visited in [False, True, True, False] * (SPELLS // 4):
                with _pages(url, out, PAGES if visited else 0) as pages:
                    cpu, start = cpu_of(server), time.time()
                    for _ in range(2):
                        time.sleep(SPELL / 2)
                        for slow in pages[:1]:  # the others read no more
                            with suppress(TimeoutError):
                                slow.recv(0)
                    spells[visited].append((start, time.time(), cpu_of(server) - cpu))
        floor.send_signal(signal.SIGINT)
        floor.wait(PATIENCE)
    moves = [event.ts for event in load_run(out).events() if event.type == "action_applied"]
    found = {}
    for visited, spans in spells.items():
        rates = [(bisect(moves, end) - bisect(moves, start)) / (end - start) for start, end, _ in spans]
        share = statistics.mean(cpu / (end - start) for start, end, cpu in spans)
        found[visited] = Pace(statistics.mean(rates), statistics.stdev(rates) / len(rates) ** 0.5, share)
    return found


@contextmanager
def _pages(url: str, run: Path, count: int) -> Iterator[list[ClientConnection]]:
    """Sockets of pages that have caught up with the floor, since `opening` measures what that costs."""
    since = (run / EVENTS).read_bytes().count(b"\n")
    address = f"{url.replace('http', 'ws', 1)}floor?since={since}"
    with ExitStack() as held:
        pages = [
            held.enter_context(connect(address, max_queue=1, max_size=None, close_timeout=0, proxy=None))
            for _ in range(count)
        ]
        for page in pages:
            page.recv(PATIENCE)
        yield pages
