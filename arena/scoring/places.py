"""The order of one floor's seats: by skill for each chip staked, so that neither luck nor small bets win."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

from arena.records.events import Json
from arena.records.results import FloorResult
from arena.records.skill import Skill
from arena.scoring.spread import MIN_ROUNDS

PER = 100
"""The figures are for this many stakes."""
_ALPHA, _TELLING_ROUNDS = 0.05, 20


@dataclass
class _Sums:
    rounds: int = 0
    skill: float = 0
    stake: float = 0
    skill_squares: float = 0
    products: float = 0
    stake_squares: float = 0

    def add(self, skill: float, stake: float) -> None:
        self.rounds += 1
        self.skill += skill
        self.stake += stake
        self.skill_squares += skill**2
        self.products += skill * stake
        self.stake_squares += stake**2

    def per_stake(self) -> Skill:
        """The error allows for two rounds that cost a whole stake, which a short floor may not have shown."""
        ratio = self.skill / self.stake
        squares = self.skill_squares - 2 * ratio * self.products + (ratio**2 + 2 / self.rounds) * self.stake_squares
        stderr = round(PER * math.sqrt(squares) / self.stake, 6) if self.rounds >= MIN_ROUNDS else None
        return Skill(value=round(PER * ratio, 6) + 0.0, stderr=stderr, rounds=self.rounds)


class SkillPerStake:
    """Takes the rows of skill.jsonl."""

    def __init__(self) -> None:
        self._all: defaultdict[str, _Sums] = defaultdict(_Sums)
        self._exact: defaultdict[str, _Sums] = defaultdict(_Sums)
        self._saw_a_stake = False

    @property
    def has_stakes(self) -> bool:
        return self._saw_a_stake or not self._all

    def add(self, row: Json) -> None:
        if row["kind"] == "round":
            self._saw_a_stake |= bool(row["stake"])
            for sums in (self._all, self._exact) if row["exact"] else (self._all,):
                sums[row["seat"]].add(row["skill"], row["stake"] or 1)

    def by_seat(self) -> dict[str, Skill]:
        """From a seat's exact rounds if it has enough, since a few hands of poker would drown them."""
        return {
            seat: (self._exact[seat] if self._exact[seat].rounds >= MIN_ROUNDS else sums).per_stake()
            for seat, sums in self._all.items()
        }


class Measure(NamedTuple):
    """What a floor that measures skill is ranked by, as screens show it."""

    per: str
    unit: str
    by_seat: dict[str, Skill]


def measure(floor: FloorResult) -> Measure:
    if floor.has_stakes:
        return Measure("stake", "%", floor.skill_per_stake)
    by_seat = {
        seat: Skill(value=own.value / PER, stderr=own.stderr and own.stderr / PER, rounds=own.rounds)
        for seat, own in floor.skill_per_stake.items()
    }
    return Measure("round", "", by_seat)


def hardly_played(floor: FloorResult) -> set[str]:
    """Such a seat has had few chances to go wrong, so its figure says little."""
    most = max((own.rounds for own in floor.skill.values()), default=0)
    return {seat for seat, own in floor.skill.items() if 4 * own.rounds < most}


def merits(floor: FloorResult) -> dict[str, tuple[bool, bool, float]]:
    """What each seat is ranked by, best first. Seats with the same share a place."""
    scores: dict[str, float] = floor.standings
    last = set[str]()
    if floor.task:
        scores = {seat: reward for seat, reward in floor.reward.items() if reward is not None}
    elif floor.skill_per_stake:
        scores, last = {seat: own.value for seat, own in floor.skill_per_stake.items()}, hardly_played(floor)
    found = {r.seat: (r.seat in scores, r.seat not in last, scores.get(r.seat, 0)) for r in floor.results}
    return dict(sorted(found.items(), key=lambda item: item[1], reverse=True))


def certainty(floor: FloorResult) -> Iterator[str]:
    """How far the order can be trusted, in sentences."""
    if len(floor.results) < 2 or floor.task:
        return
    if not floor.skill_per_stake:
        yield "One floor is too short to tell skill from luck; `arena tournament` can."
        return
    yield f"The seats are ranked by their skill for each {measure(floor).per}, with luck taken out."
    seats, own = _contenders(floor), floor.skill_per_stake
    if close := [(upper, lower) for upper, lower in pairwise(seats) if not _are_apart(own[upper], own[lower], seats)]:
        which = f"{len(close):,} pairs of neighbours apart, such as {' and '.join(close[0])}"
        which = which if close[1:] else " from ".join(close[0])
        yield f"This floor is too short to tell {which}; use `arena tournament`."


def clear_winner(floor: FloorResult) -> str | None:
    """The best player, if the floor tells it from all the others."""
    seats, own = _contenders(floor), floor.skill_per_stake
    return seats[0] if seats[1:] and all(_are_apart(own[seats[0]], own[seat], seats) for seat in seats[1:]) else None


def _contenders(floor: FloorResult) -> list[str]:
    marked = hardly_played(floor)
    return [seat for seat in merits(floor) if seat in floor.skill_per_stake and seat not in marked]


def _are_apart(upper: Skill, lower: Skill, seats: list[str]) -> bool:
    """The errors add, and not their squares, since at one table what one wins the other loses."""
    if upper.stderr is None or lower.stderr is None or min(upper.rounds, lower.rounds) < _TELLING_ROUNDS:
        return False
    errors = NormalDist().inv_cdf(1 - _ALPHA / 2 / math.comb(len(seats), 2))
    return upper.value - lower.value > errors * (upper.stderr + lower.stderr)
