"""Numbers and lists as the report writes them. None stays None, for a cell in which nothing is known."""

import math
from collections.abc import Iterable

from arena.records.events import Json


def decimals(values: Iterable[float | None]) -> int:
    """For a column of these."""
    largest = max((abs(value) for value in values if value is not None), default=0)
    return 1 if largest >= 100 else 2 if largest >= 0.1 or not largest else 4


def number(value: float, places: int = 2) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def bounds(figures: Json, places: int = 2) -> str | None:
    return None if figures["low"] is None else f"[{number(figures['low'], places)}, {number(figures['high'], places)}]"


def estimate(figures: Json, name: str, places: int = 2) -> str:
    return " ".join(filter(None, (number(figures[name], places), bounds(figures, places))))


def percent(share: float | None, places: int = 0) -> str | None:
    return None if share is None else f"{share:.{places}%}"


def dollars(amount: float) -> str:
    """To the cent, or to three digits if that is finer."""
    return f"${amount:,.{max(2, 2 - math.floor(math.log10(amount))) if amount > 0 else 2}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
