"""What the cashier knows of a seat."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Account:
    slot: int
    cents: int
    """Changes only when a round is settled, so a round that is cut off costs nobody anything."""
    rounds: Counter[str] = field(default_factory=Counter)
    """By game."""
    notice: str | None = None
    """Why the seat last found itself in the lobby, or done."""
    has_quit: bool = False
