"""Who sits in which slot on which floor, so that every seat gets the cards that the others had."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, count
from typing import NamedTuple

from arena.world.chance import Chance


class Deal(NamedTuple):
    """One floor of a tournament."""

    set: int
    game: str | None
    seats: list[str]
    seed: str


def schedule(seats: Sequence[str], table_sizes: Mapping[str | None, int | None], seed: str) -> Iterator[Deal]:
    """Floors without end, a duplicate set at a time; the games take turns.

    Each set starts from a new shuffle of the seats, so even one that is cut short favours nobody.
    """
    chance, games = Chance(seed), list(table_sizes)
    for number in count():
        game = games[number % len(games)]
        order = random.Random(chance.sub_seed("order", number)).sample(seats, len(seats))
        for lineup in lineups(order, table_sizes[game]):
            yield Deal(number, game, lineup, chance.sub_seed("set", number))


def lineups(seats: Sequence[str], table_size: int | None) -> Iterator[list[str]]:
    """Each seat takes each slot equally often. At a game for two, every pair meets twice, the other way round."""
    if table_size == 2 and len(seats) > 1:
        for one, other in combinations(seats, 2):
            yield from ([one, other], [other, one])
    else:
        for first in range(len(seats)):
            yield [*seats[first:], *seats[:first]][:table_size]
