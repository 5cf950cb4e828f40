"""The rows of the table, as Markdown."""

from dataclasses import dataclass

HEAD = "| Work | Ours | Baseline | Ratio | Goal | |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Side:
    cpu: float
    """Seconds, for one of what the row names."""
    pss: int
    rate: float | None = None
    """Turns a second, by the wall clock."""
    seconds: float | None = None
    """By the wall clock."""

    def __str__(self) -> str:
        rate = [f"{self.rate:,.0f} turns/s"] if self.rate else []
        wall = [_time(self.seconds)] if self.seconds else []
        return ", ".join([*rate, *wall, f"{_time(self.cpu)} CPU", f"{self.pss / 2**20:,.0f} MiB"])


@dataclass(frozen=True)
class Goal:
    words: str
    """With {} for the ratio, such as "{} times less CPU"."""
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        return (self.at_least is None or self.ratio >= self.at_least) and (
            self.at_most is None or self.ratio <= self.at_most
        )

    @property
    def bound(self) -> str:
        return f"at least {self.at_least:g}" if self.at_most is None else f"at most {self.at_most:g}"


@dataclass(frozen=True)
class Row:
    work: str
    ours: Side
    baseline: Side
    against: str
    """What the baseline is."""
    goals: list[Goal]

    def __str__(self) -> str:
        cells = (
            self.work,
            str(self.ours),
            f"{self.against}: {self.baseline}",
            "; ".join(goal.words.format(f"{goal.ratio:.3g}") for goal in self.goals),
            "; ".join(goal.bound for goal in self.goals),
            "; ".join("met" if goal.is_met else "**missed**" for goal in self.goals),
        )
        return f"| {' | '.join(cells)} |"


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.0009995 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}" if seconds < 100 else f"{seconds:,.0f} s"
