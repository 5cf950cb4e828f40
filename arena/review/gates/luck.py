"""No seat won more than chance allows. docs/review.md gives the method."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from arena.review.evidence import Evidence
from arena.review.findings import Found

NAME = "V-LUCK"
SUSPICIOUS = 4
"""Odds of one in ten to this power."""

_BETTORS = list(product((0.1, 0.3, 0.6, 0.95), (1, 10, 100, 1000)))
"""The share of its purse that each stakes on a round's luck, and the exposure below which it stakes less in step."""


def check(floor: Evidence) -> Iterator[Found]:
    rounds = defaultdict(list)
    for row in floor.appraisal[1]:
        if row.get("exposure"):
            rounds[row["seat"]].append((row["luck"], row["exposure"]))
    for seat in floor.seats:
        if not (own := rounds[seat.seat]):
            yield Found("not applicable", seat.seat, "it played no round whose odds are known")
            continue
        power, luck = surprise(own), sum(luck for luck, _ in own)
        odds = f"{10**power:,.0f}" if power < 9 else f"10^{power:.0f}"
        evidence = f"its luck is {luck:+,.0f} in {len(own)} rounds; chance gives such a run at most once in {odds}"
        yield Found("quarantine" if power >= SUSPICIOUS else "pass", seat.seat, evidence)


def surprise(rounds: Iterable[tuple[float, float]]) -> float:
    """How many powers of ten against chance, from each round's luck and the most that it could have been short by.

    Luck averages zero, so a purse that is staked on it is a martingale, and by Ville's inequality ever grows N-fold
    with a chance of at most 1/N. That holds however the seat picks its games, its bets and its moment to stop.
    """
    purses, peak = [0.0] * len(_BETTORS), 0.0
    for luck, exposure in rounds:
        for at, (share, scale) in enumerate(_BETTORS):
            purses[at] += math.log10(1 + share * max(luck, -exposure) / max(exposure, scale))
        best = max(purses)
        peak = max(peak, best + math.log10(sum(10 ** (purse - best) for purse in purses) / len(purses)))
    return peak
