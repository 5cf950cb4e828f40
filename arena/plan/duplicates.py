"""Who sits in which slot on which floor, so that every seat gets the cards that the others had."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, count
from statistics import median_low
from typing import NamedTuple

from arena.records.job import Cell
from arena.world.chance import Chance


class Seating(NamedTuple):
    """Who plays one game."""

    seats: Sequence[str]
    table_size: int | None
    newcomers: Collection[str] = ()
    """If there are any, only their floors are played, and the other seats are there as their rivals."""


class Deal(NamedTuple):
    """One floor of a tournament."""

    set: int
    game: str | None
    seats: list[str]


def schedule(games: Mapping[str | None, Seating], seed: str, first: int = 0) -> Iterator[Deal]:
    """Floors without end, a duplicate set at a time; the games take turns.

    Each set starts from a new shuffle of the seats, so even one that is cut short favours nobody.
    """
    chance, names = Chance(seed), list(games)
    for number in count(first):
        seating = games[game := names[(number - first) % len(names)]]
        order = random.Random(chance.sub_seed("order", number)).sample(seating.seats, len(seating.seats))
        for lineup in one_set(seating._replace(seats=order)):
            yield Deal(number, game, lineup)


def seed_of(set: int, seed: str) -> str:
    return Chance(seed).sub_seed("set", set)


def usual_share(cells: Sequence[Cell]) -> tuple[int, int]:
    """How many of these floors the median seat plays, and how many of their sets."""
    seated = [(seat, cell.example) for cell in cells for seat in cell.seats]
    floors, sets = (median_low(Counter(seat for seat, _ in own).values()) for own in (seated, set(seated)))
    return floors, sets


def one_set(seating: Seating) -> list[list[str]]:
    seats, size, newcomers = seating
    if newcomers and size and size > 2:  # one table of them and some rivals, since every seat must take every slot
        rivals = [seat for seat in seats if seat not in newcomers][: max(1, size - len(newcomers))]
        return list(lineups([seat for seat in seats if seat in newcomers or seat in rivals], size))
    return [lineup for lineup in lineups(seats, size) if not newcomers or any(s in newcomers for s in lineup)]


def lineups(seats: Sequence[str], table_size: int | None) -> Iterator[list[str]]:
    """Each seat takes each slot equally often. At a game for two, every pair meets twice, the other way round."""
    if table_size == 2 and len(seats) > 1:
        for one, other in combinations(seats, 2):
            yield from ([one, other], [other, one])
    else:
        for first in range(len(seats)):
            yield [*seats[first:], *seats[:first]][:table_size]
