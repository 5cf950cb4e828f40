"""Whole runs, each beside one a tenth of its size."""

from collections.abc import Iterator

from arena.benchmarks.speed.table import Ratio, Row, Side
from arena.benchmarks.speed.whole_run import BLACKJACK, RICH, bots, check, played
from arena.records.run import load_run

HANDS = 5


def rows(quick: bool) -> Iterator[Row]:
    few = 10 if quick else 1000
    small, large = (_run(2, hands) for hands in (few, 10 * few))
    ratios = [_time(small, large), Ratio("{} times the memory", large.pss / small.pss)]
    yield Row(f"2 bots, {10 * few:,} rounds each", large, small, f"{few:,} rounds", ratios)

    few = 2 if quick else 1000
    small, large = (_run(seats, HANDS) for seats in (few, 10 * few))
    ratios = [_time(small, large), Ratio("{} MiB for each further seat", (large.pss - small.pss) / (9 * few) / 2**20)]
    yield Row(f"{10 * few:,} bots, {HANDS} rounds each", large, small, f"{few:,} bots", ratios)


def _time(small: Side, large: Side) -> Ratio:
    assert small.seconds and large.seconds
    return Ratio("{} times the time", large.seconds / small.seconds)


def _run(seats: int, hands: int) -> Side:
    with played("run", bots(seats), ["--hands", hands, *BLACKJACK, *RICH]) as (side, folder):
        check(load_run(folder), hands)
        return side
