"""A whole floor or tournament, from its command's start to its end, which must have been played in full."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from arena.benchmarks.speed.measure import Tree, started
from arena.benchmarks.speed.table import Side
from arena.errors import FloorError
from arena.records.events import Json
from arena.records.folder import EVENTS
from arena.records.run import Run
from arena.world.verify import verify

RICH = ("--bankroll", "1000000", "--deadline", "0")
BLACKJACK = ("--game", "six-deck-blackjack-s17")
ROULETTE = ("--game", "european-roulette")


def bots(seats: int) -> list[Json]:
    return [{"agent": "bot", "model": policy, "count": seats // 2} for policy in ("optimal", "random")]


@contextmanager
def played(
    verb: str,
    roster: list[Json],
    flags: Sequence[object],
    python: str = sys.executable,
    env: Mapping[str, str] = {},
    watch: Callable[[Tree], object] = lambda _: None,
) -> Iterator[tuple[Side, Path]]:
    """Gives what it took, with its peak memory, and its folder."""
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "roster.yaml"), Path(folder, "out")
        path.write_text(json.dumps({"agents": roster}))
        command = [python, "-m", "arena", verb, "casino", "--agents", path, "--out", out, "--seed", 1, *flags]
        peak, began, next_look = 0, time.monotonic(), 0.0

        def look() -> None:
            """Reading PSS takes the kernel long, so it may have only a small share of the time."""
            nonlocal peak, next_look
            watch(tree)
            if time.monotonic() >= next_look:
                before = time.thread_time()
                peak = max(peak, tree.pss())
                next_look = time.monotonic() + 40 * (time.thread_time() - before)

        with started([*map(str, command)], env) as tree:
            tree.finish(look, every=0.1 + sum(entry.get("count", 1) for entry in roster if "manifest" in entry) / 100)
            side = Side(tree.cpu(), peak, seconds=time.monotonic() - began)
        yield side, out


def check(run: Run, hands: int, verifying: bool = True) -> None:
    floor = run.floor
    for result in floor.results:
        scored = floor.reward[result.seat] is not None and floor.skill[result.seat].rounds == hands
        if not (result.outcome == "finished" and scored and not result.timeouts):
            raise FloorError(f"{result.seat} did not play its {hands} rounds by itself: {result}")
    if verifying and (verdict := verify(run.path / EVENTS)).status != "verified":
        raise FloorError(f"the run does not verify: {verdict}")
