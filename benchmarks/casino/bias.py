"""Whether luck averages zero. `rounds` is None where every round was enumerated."""

import math


def errors_from_zero(mean: float, sd: float, rounds: int | None) -> float:
    return mean / sd * math.sqrt(rounds or 1)


def is_unbiased(errors: float, rounds: int | None) -> bool:
    return abs(errors) < (4 if rounds else 1e-9)
