"""The class that a world's author extends."""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from arena.errors import InputError, WorldError
from arena.records.events import SCENE, Draft, Json
from arena.world.actions import Action
from arena.world.appraisal import Luck, Regret
from arena.world.chance import Chance
from arena.world.options import options_model
from arena.world.speech import CAUTION, quote
from arena.world.turns import Turns

Policy = Callable[[Json], Json]
"""A bot: from the answer of `/observe` on its turn to the action that it sends."""

USUAL_HANDS = 50
"""`Terms.spread` is for a floor of this length, in a world that measures skill."""

_strict_json = json.JSONEncoder(allow_nan=False).encode


def as_logged(value: Json, source: str) -> Json:
    """A copy, as a reader of the log would get it."""
    try:
        copy: Json = json.loads(_strict_json(value))
    except (TypeError, ValueError) as error:
        problem = "it holds NaN or an infinity" if str(error).startswith("Out of range") else error
        raise WorldError(f"{source} must give JSON: {problem}") from None
    return copy


@dataclass(frozen=True)
class Setup:
    """All that a world may depend on, besides its seed and the moves. The log's first event records it."""

    seats: tuple[str, ...]
    """In slot order. With `--names hidden`, these are aliases."""
    bankroll: float = 1000
    game: str | None = None
    hands: int | None = None
    options: Json = field(default_factory=dict, hash=False)
    """As JSON. A world reads them from `self.options`."""
    scenes: bool = True
    """Whether the log holds what `draw_scene` is given. Logs from before there were scenes must replay without."""


@dataclass(frozen=True)
class Terms:
    """What a tournament must know of a game."""

    seats: int | None = None
    """The most that play on one floor; None for any number."""
    stake: float = 1
    unit: str = "points"
    """Skill is ranked in stakes, which go by this name. The figures below are in stakes too, and for one round."""
    alone: bool = False
    """Whether a seat's result is independent of the other seats on its floor."""
    house: str | None = None
    """The name and version of the fixed bot that each seat plays against, if there is one."""
    pays: tuple[float, float] | None = None
    """The worst and the best mean result. No interval goes beyond them."""
    win_or_lose: bool = False
    """Whether a round ends in the best result, the worst, or a draw between them. Such a game shows a win rate."""
    swing: float | None = None
    """What a rare mistake can cost. Intervals allow for two that have not been seen. By default, all of `pays`."""
    spread: float | None = None
    """The standard deviation of an ordinary player's mean result, which a suite counts as one point. The mean is over
    50 rounds in a world that measures skill, and over one in any other. By default, half of `pays`."""


def random_policy(rng: random.Random) -> Policy:
    return lambda turn: rng.choice(turn["legal_actions"])


class World(ABC):
    """The rules of a shared service: a function of the seed and the accepted moves, with no clock and no I/O.

    A world hands out turns with `ask`, hears the answers in `play`, and says what happened with `emit`.
    The runtime does the rest: identity, legality, repeats, clocks, the journal and replay.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it whenever the same seed and moves would give other events."""
    rules: ClassVar[str] = ""
    """For the agents' first prompt."""
    has_talk: ClassVar[bool] = False
    """Set it in a world that calls `speak`, and the rules say whose words quotations are."""
    min_seats: ClassVar[int] = 1
    max_seats: ClassVar[int | None] = None
    default_hands: ClassVar[int | None] = None
    """The rounds of a floor with no `--hands`. Such a floor then has no deadline either, unless one is given."""
    starting_score: ClassVar[float | None] = None
    """Where scores start, if not at `setup.bankroll`. A seat's reward is its score less this."""
    score_unit: ClassVar[str] = "points"
    """What the viewers call a score. Points that start at `setup.bankroll` are shown from 0."""
    sample_games: ClassVar[Sequence[str | None]] = (None,)
    """The values of `--game` that `arena worlds check` tries."""
    memory_tokens: ClassVar[int | None] = None
    """How much of the past an `llm` seat is shown, if its usual amount is too little here."""
    policies: ClassVar[Mapping[str, Callable[[random.Random], Policy]]] = {"random": random_policy}
    """What a `bot` may have as its model."""
    commands: ClassVar[Mapping[str, Path]] = {}
    """Scripts to put on every sandboxed seat's PATH, by name."""
    measures_skill: ClassVar[bool] = False
    """Whether the world calls `appraise` while it is `appraising`."""

    def __init__(self, setup: Setup, chance: Chance) -> None:
        self.setup = setup
        self.seats = setup.seats
        self.chance = chance
        self.appraising = False
        """True only in the replay that measures skill, so play never waits for that work."""
        self._turns = Turns(setup.seats)
        self._appraisals: list[tuple[int, Luck | Regret]] = []
        self._drafts: list[Draft] = []

    @cached_property
    def options(self) -> Any:
        """An instance of the world's own `class Options(BaseModel)`, filled from `--option`."""
        return self.options_in(self.setup)

    @classmethod
    def options_in(cls, setup: Setup) -> Any:
        """The same, for a class method."""
        if (model := options_model(cls)) is None:
            raise AttributeError(f"{cls.name} has no options; declare them inside it as `class Options(BaseModel)`")
        return model.model_validate(setup.options, by_name=True)

    # What a world must say.

    @abstractmethod
    def start(self) -> None:
        """Set the world up and ask for the first moves."""

    @abstractmethod
    def play(self, seat: str, action: Action) -> None:
        """Apply a legal move. The seat's turn is over, unless this asks it again."""

    @abstractmethod
    def leave(self, seat: str) -> None:
        """The seat is gone for good and already `done`. See to it that nobody waits for it."""

    @abstractmethod
    def view(self, seat: str) -> tuple[Json, Json]:
        """The public and the private part of what the seat sees. It changes nothing."""

    @abstractmethod
    def standings(self) -> dict[str, float]:
        """Every seat's score, which starts at `starting_score`, or else at `setup.bankroll`."""

    # What a world may say.

    @classmethod
    def check_setup(cls, setup: Setup) -> None:
        """Raise `InputError`, before anything starts, if this world cannot be played so."""
        if setup.game is not None:
            raise InputError(f"--game: {cls.name} has no games to choose from; leave the flag out")

    @classmethod
    def rules_of(cls, game: str | None) -> str:
        """The rules that agents are told on a floor with this `--game`. Leave out what they cannot do there."""
        return cls.rules

    @classmethod
    def rules_for(cls, setup: Setup) -> str:
        """The same, for rules that depend on the options or on the number of seats. They must name no seat."""
        rules = cls.rules_of(setup.game)
        return f"{rules.strip()}\n{CAUTION}" if cls.has_talk else rules

    @classmethod
    def cautions(cls, setup: Setup) -> list[str]:
        """What the user is warned of before such a floor starts."""
        return []

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        """Raise `InputError` for a game that can rank nobody."""
        return Terms(cls.max_seats)

    @classmethod  # noqa: B027
    def _preload(cls, game: str | None) -> None:
        """For built-in worlds: load now what play would load on first use, so that forked workers share it."""

    def check(self, seat: str, action: Action) -> None:  # noqa: B027
        """Raise `IllegalMove` for what `limits` cannot express. It changes nothing, and no other method may refuse."""

    def announce(self, seat: str, action: Action) -> Json:
        """Fields for the event of a move that is about to be played. By default only its maker sees it.

        Whoever sees that event sees the whole action. To tell others only that the seat has moved, use `emit`.
        """
        return {"text": f"{seat}: {action}", "to": [seat]}

    def waited(self, seat: str) -> None:  # noqa: B027
        """The seat has been `waiting` for a whole turn clock."""

    def info(self, seat: str, topic: str) -> Json | None:
        """The answer to `GET /info/<topic>`, or None for an unknown topic. It changes nothing."""
        return {"rules": self.rules_for(self.setup)} if topic == "rules" else None

    def outcomes(self) -> Json:
        """Anything else that belongs in floor.json."""
        return {}

    # What a world may say to `make_env`.

    @classmethod
    def brief_prompt(cls, turn: Json) -> tuple[str, str] | None:
        """The rules and the situation in a few words, for `style: brief`. `turn` is the answer of `/observe`."""
        return None

    def role_of(self, seat: str) -> str:
        """The seat's side or position now. In self-play, each has a baseline of its own."""
        return f"slot {self.seats.index(seat)}"

    def cost_of_quitting(self, seat: str) -> float:
        """Once play is over: the most that the seat can have saved by ending early, if the rules let that pay."""
        return 0

    # What a world can do.

    def ask(self, seat: str, actions: Sequence[Action], default: Action | None = None) -> None:
        """Give the seat a turn. If its clock runs out `default` is played; with none, the turn stays open."""
        self._turns.ask(seat, actions, default)

    def wait(self, seat: str) -> None:
        """Show the seat as `waiting` for company, until it is asked or finished."""
        self._turns.set(seat, "waiting")

    def rest(self, seat: str) -> None:
        """Show the seat as `not_your_turn`, which ends its wait or withdraws its turn."""
        self._turns.set(seat, "not_your_turn")

    def finish(self, seat: str) -> None:
        """End the seat's play for good."""
        self._turns.set(seat, "done")

    def is_done(self, seat: str) -> bool:
        return self._turns[seat].status == "done"

    def emit(self, type: str, text: str, *, actor: str = "", to: Iterable[str] | None = None, **fields: Any) -> None:
        """Log an event that the seats in `to` may see, or all of them. docs/formats.md lists the viewers' fields."""
        payload = {"text": text, **fields}
        if to is not None:
            payload["to"] = [to] if isinstance(to, str) else list(to)
            self._turns.check_seats(payload["to"], f"the event {type} is addressed to")
        # The copy is what a replay will read back, and later changes to the world cannot reach into it.
        self._drafts.append(Draft(type, actor, as_logged(payload, f"the event {type}")))

    def speak(
        self, seat: str, words: str, *, to: Iterable[str] | None = None, how: str = "says", **fields: Any
    ) -> None:
        """Pass a seat's own words on to the seats in `to`, or to all, quoted and under its name."""
        if words.strip():
            self.emit("speech", f"{seat} {how}: {quote(words)}", actor=seat, to=to, said=words, **fields)

    def draw_scene(self, place: str, *, to: Iterable[str] | None = None, **fields: Any) -> None:
        """Give the viewers fields to draw at a place. No seat is sent them; `to` names those who know them anyway."""
        if self.setup.scenes:
            self.emit(SCENE, "", to=to, place=place, **fields)

    def appraise(self, finding: Luck | Regret) -> None:
        """Report the luck of the round that was just emitted, or the regret of the move that is being played."""
        if self.appraising:
            self._appraisals.append((len(self._drafts) if isinstance(finding, Luck) else 0, finding))
