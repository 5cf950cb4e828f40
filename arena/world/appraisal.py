"""What a world that measures skill reports while its log is replayed."""

from dataclasses import dataclass

from arena.world.actions import Action


@dataclass(frozen=True, slots=True)
class Luck:
    """The part of a round's `net` that chance gave. Its average must not depend on how the seat plays."""

    seat: str
    game: str
    net: float
    luck: float
    exposure: float | None = None
    """The most that `luck` could have been below zero, as known before any card fell."""
    stake: float | None = None
    """The opening bet, big blind or ante. A floor's seats are ranked by their skill for each chip of it."""
    exact: bool = False
    """Whether nothing but the seat's own choices is left in its skill. A floor ranks by such rounds where it can."""


@dataclass(frozen=True, slots=True)
class Regret:
    """How much more the best move was worth than the one that was played."""

    seat: str
    game: str
    action: Action
    best: Action
    regret: float
