"""Means with their intervals. docs/ranking.md gives the method and its measured coverage."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance
from typing import Any, NamedTuple, Self

import numpy as np

ALPHA = 0.05
Bounds = tuple[float, float]

_POWER = 0.8416
"""The normal quantile at 80%: how sure we want to be of finding a gap that is real."""
_TIGHTEST_AT = 10
"""The number of sets at which an interval that holds at every look is least wide for its promise."""
_STEADY_AT = 6
"""Degrees of freedom. This and the tails in `_margin` were chosen by simulation, and tests hold them to their rates."""
_GROWTHS = 1.05 ** np.arange(1, 300)


class Interval(NamedTuple):
    mean: float
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 1e-9 or self.high < -1e-9)

    def within(self, bounds: Bounds | None) -> "Interval":
        least, most = bounds or (-math.inf, math.inf)
        low, high = (None if end is None else min(max(end, least), most) for end in (self.low, self.high))
        return Interval(min(max(self.mean, least), most), low, high)


@dataclass(frozen=True)
class Estimate:
    """A mean in one game, from independent sets."""

    mean: float
    variance: float | None
    """Of the mean, as the sets show it. None if they are too few."""
    sets: int
    unseen: float = 0
    """More variance, for rare and costly rounds that a short sample may not yet hold."""

    @classmethod
    def of(cls, samples: Sequence[float], unseen: float = 0) -> Self:
        return cls(fmean(samples), variance(samples) / len(samples) if samples[1:] else None, len(samples), unseen)

    def times(self, weight: float) -> Self:
        spread = None if self.variance is None else self.variance * weight**2
        return replace(self, mean=self.mean * weight, variance=spread, unseen=self.unseen * weight**2)


def unseen_variance(swing: float, rounds: float) -> float:
    """What two more rounds would add to the variance of a mean, each that far from it."""
    return 2 * (swing / rounds) ** 2


def interval(parts: Iterable[Estimate], alpha: float = ALPHA, any_time: bool = False) -> Interval:
    """Of the sum of independent estimates. With `any_time` it holds at all numbers of sets at once."""
    parts = list(parts)
    mean = sum(part.mean for part in parts)
    if any(part.variance is None for part in parts):
        return Interval(mean)
    margin = float(_margin(parts, alpha, any_time, 1))
    return Interval(mean, mean - margin, mean + margin)


def detectable(parts: Sequence[Estimate], alpha: float, any_time: bool, growth: Any = 1) -> Any:
    """The smallest mean that would be told from zero four times in five, with `growth` times the sets."""
    return _margin(parts, alpha, any_time, growth) + _POWER * np.sqrt(sum(p.variance or 0 for p in parts) / growth)


def growth_needed(parts: Sequence[Estimate], alpha: float, any_time: bool) -> float | None:
    """How many times the sets would show a mean of this size; None if nothing would."""
    if any(part.variance is None for part in parts) or (size := abs(sum(part.mean for part in parts))) < 1e-9:
        return None
    return float(_GROWTHS[np.append(detectable(parts, alpha, any_time, _GROWTHS[:-1]) < size, True).argmax()])


def wilson(share: float, count: int) -> Interval:
    """With the continuity correction, without which it covers as little as 84% near 0 and 1."""
    from scipy.special import ndtri

    pull = float(ndtri(1 - ALPHA / 2)) ** 2 / count

    def end(side: int) -> float:
        at = min(max(share + side / (2 * count), 0), 1)
        return (at + pull / 2 + side * math.sqrt(pull * at * (1 - at) + pull**2 / 4)) / (1 + pull)

    return Interval(share, end(-1), end(1)).within((0, 1))


def figures(name: str, estimate: Interval | None) -> dict[str, float | None]:
    tidy = (None if value is None else round(value, 6) + 0.0 for value in estimate or (None, None, None))
    return dict(zip((name, "low", "high"), tidy, strict=True))


def _margin(parts: Sequence[Estimate], alpha: float, any_time: bool, growth: Any) -> Any:
    """Student's t, with Welch and Satterthwaite's degrees of freedom, for the variance that was seen."""
    from scipy.special import ndtri, stdtrit

    normal, seen = -ndtri(alpha / 2), sum(part.variance or 0 for part in parts)
    student = normal
    if seen > 1e-24:
        freedom = 1 / sum(((part.variance or 0) / seen) ** 2 / (part.sets * growth - 1) for part in parts)
        tail = alpha / (4 if any_time else 2)  # many looks give a small sample many chances to seem steady
        if any_time and alpha < ALPHA:  # and many pairs give it more
            tail = tail * np.minimum(1, freedom / _STEADY_AT) ** 2 / 1.5
        student = normal * stdtrit(freedom, tail) / ndtri(tail)
    margin = np.sqrt(student**2 * seen / growth + normal**2 * sum(part.unseen for part in parts) / growth**2)
    if not any_time:
        return margin
    # Robbins's normal mixture boundary, in place of the normal quantile.
    surprise = -2 * math.log(alpha)
    time = 1 + min(part.sets for part in parts) * growth / _TIGHTEST_AT * (surprise + math.log1p(surprise))
    return margin / normal * np.sqrt(time / (time - 1) * (np.log(time) + surprise))
