"""What every game offers: the script of one round, and advice for a bot."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.records.events import Json
from arena.services.worlds.casino.dealer import Dealer
from arena.world.actions import Action


class Prompt(NamedTuple):
    seat: str
    actions: Sequence[Action]
    default: Action | None
    """None while nothing is at stake, and the round can still be called off."""


class Result(NamedTuple):
    staked: Mapping[str, int]
    net: Mapping[str, int]
    text: str
    cards: Mapping[str, Sequence[str]]
    """What lies face up at the end."""
    luck: Mapping[str, float]
    """In hundredths. Empty unless the round was appraised."""
    exposure: float | None = None
    """In hundredths, as `Luck.exposure`."""
    opening_bet: int | None = None
    """In hundredths, where the seat chose it."""


Script = Generator[Prompt, Action, Result]


def _tell_nobody(type: str, text: str, **fields: object) -> None:
    pass


@dataclass
class Round:
    """What a script works with."""

    bankrolls: Mapping[str, int]
    """The players in order of position, the button last."""
    dealer: Dealer
    tell: Callable[..., None] = _tell_nobody
    """Logs an event, as `World.emit` does. The table sees it, unless `to` says otherwise."""
    appraising: bool = False
    """Whether to work out luck and regret, which live play never waits for."""
    note_regret: Callable[[Action, Action, float], None] = lambda action, best, cents: None
    fixed_bet: bool = False
    """Whether a round against the house opens with the main bet at the usual stake, and no other."""
    on_button: bool = False
    """Whether a seat that plays poker against the house has the button."""
    view: Json = field(default_factory=dict)
    """What the whole table sees. Scripts replace it and never change it, so a reader may keep it."""
    hole_cards: dict[str, list[str]] = field(default_factory=dict)

    def seen_by(self, seat: str) -> Json:
        """What `Game.advise` takes."""
        return {**self.view, "cards": self.hole_cards[seat]} if self.hole_cards else self.view


class Game(ABC):
    id: str
    summary: str
    """One line, for the lobby."""
    seats: int
    """The most that one table holds."""
    min_seats: int
    min_bankroll: int
    """In hundredths: a seat that has less cannot pay for a round."""
    stake: int
    """In hundredths: the usual opening bet, the big blind or the ante. Results are compared in these."""
    unit: str
    """What stakes are called in this game."""
    has_decisions = True
    """Whether there is anything to decide after the opening bet."""
    swing = 1.0
    """In stakes, as `Terms.swing`."""
    noise = 0.3
    """In stakes: the standard deviation of a round's skill, for `optimal` with a fifth of its moves made at random."""

    @property
    def full_stack(self) -> int:
        """In hundredths: with this much, every move is open at the usual stake."""
        return self.min_bankroll

    @property
    def has_exact_skill(self) -> bool:
        """As `Luck.exact`."""
        return self.seats == 1

    def forfeit(self, players: int) -> int:
        """In hundredths: what a round costs a seat that does not play it."""
        return self.stake

    @property
    @abstractmethod
    def rules(self) -> str:
        """All that a model needs in order to play."""

    @property
    @abstractmethod
    def fixed_rules(self) -> str:
        """The same for a tournament, in which a seat neither sizes its opening bet nor leaves."""

    @property
    def house_edge(self) -> dict[str, float]:
        """What the house keeps of each opening bet under best play, by the name of the bet."""
        return {}

    def preload(self) -> None:  # noqa: B027
        """Import and compute now what its first rounds would."""

    @abstractmethod
    def play(self, round: Round) -> Script:
        """Yield a prompt for each move, get the move back, and return the result."""

    @abstractmethod
    def announce(self, view: Json, seat: str, action: Action) -> Json:
        """The text and the neutral fields of a move that is about to be played."""

    @abstractmethod
    def advise(self, view: Json, actions: Sequence[Json], rng: random.Random, daring: float) -> Json:
        """A bot's move, from what its seat sees: the best with `daring` 0, timid at -1 and wild at 1."""
