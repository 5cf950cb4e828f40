"""The sum of a seat's rounds, with its standard error."""

import math
from dataclasses import dataclass

from arena.records.skill import Skill

MIN_ROUNDS = 5
"""With fewer, the spread of a seat's rounds says too little to give an error."""


@dataclass
class Spread:
    """A running mean and standard deviation, by Welford's method."""

    count: int = 0
    mean: float = 0.0
    _squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        step = value - self.mean
        self.mean += step / self.count
        self._squares += step * (value - self.mean)

    @property
    def sd(self) -> float | None:
        return math.sqrt(self._squares / (self.count - 1)) if self.count >= MIN_ROUNDS else None

    def total(self) -> Skill:
        stderr = None if self.sd is None else tidy(self.sd * math.sqrt(self.count))
        return Skill(value=tidy(self.mean * self.count), stderr=stderr, rounds=self.count)


def tidy(chips: float) -> float:
    return round(chips, 9) + 0.0  # the sum turns -0.0 into 0.0
