"""The only source of chance in a round."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, count
from typing import TypeVar

from arena.world.chance import Chance

T = TypeVar("T")


class Dealer:
    """A draw is keyed by its role, such as `dealer/2`, so the same seed deals it again however the seat plays."""

    def __init__(self, chance: Chance, round_key: str) -> None:
        self._chance = chance
        self._key = round_key
        self._drawn: set[int] = set()

    def roll(self, options: Sequence[T], role: str) -> T:
        """A draw with replacement."""
        return self._chance.pick(options, self._key, role)

    def roll_weighted(self, options: Sequence[T], weights: Sequence[int], role: str) -> T:
        """A draw with replacement, in which each option's chance is its share of the weights."""
        return options[bisect(list(accumulate(weights)), self.roll(range(sum(weights)), role))]

    def draw(self, shoe: Sequence[T], role: str) -> T:
        """A draw without replacement from the round's one shoe."""
        # Trying again, where picking among the rest would shift every card once a seat had drawn one more.
        tries = (self._chance.below(len(shoe), self._key, role, attempt) for attempt in count())
        index = next(index for index in tries if index not in self._drawn)
        self._drawn.add(index)
        return shoe[index]

    def deal(self, shoe: Sequence[T], role: str, cards: int) -> list[T]:
        return [self.draw(shoe, f"{role}/{number}") for number in range(1, cards + 1)]

    def side_seed(self) -> int:
        """A seed for sampling that is independent of every draw."""
        return int(self._chance.sub_seed(self._key), 16)
