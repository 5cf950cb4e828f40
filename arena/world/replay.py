"""Plays a log's inputs again, and holds every other event to what the rules then say."""

import json
from collections import deque

from arena.errors import InputError, MoveError
from arena.records.events import Draft, Event
from arena.world.base import Setup, World
from arena.world.names import Names, draw_aliases
from arena.world.referee import INPUTS, NOTES, Referee
from arena.world.settings import check_setup


class Divergence(Exception):
    """The event is not what the seed and the moves before it give."""

    def __init__(self, seq: int, reason: str) -> None:
        super().__init__(f"event {seq}: {reason}")
        self.seq = seq
        self.reason = reason


def setup_of(opened: Event) -> Setup:
    match opened.type, opened.payload:
        case "floor_opened", {
            "roster": list(roster),
            "settings": {"bankroll": int() | float() as bankroll} as settings,
        }:
            seats = tuple(entry.get("seat") if isinstance(entry, dict) else None for entry in roster)
            names = tuple(seat for seat in seats if isinstance(seat, str))
            game, hands = settings.get("game"), settings.get("hands")
            options = settings.get("options", {})
            is_typed = isinstance(game, str | None) and isinstance(hands, int | None) and isinstance(options, dict)
            if len(set(names)) == len(seats) and is_typed:
                return Setup(names, bankroll, game, hands, options, scenes=settings.get("scenes") is True)
    raise Divergence(opened.seq, "a log must begin with floor_opened, which holds the roster and the settings")


class Replay:
    """Give `follow` each event after the first. It raises `Divergence` at the first that is wrong."""

    def __init__(self, opened: Event, world: type[World], seed: str) -> None:
        setup, settings = setup_of(opened), opened.payload["settings"]
        try:
            check_setup(world, setup)
        except InputError as error:
            raise Divergence(opened.seq, f"no floor could have had these settings ({error})") from None
        aliases = draw_aliases(setup.seats, seed) if settings.get("names") == "hidden" else {}
        if opened.payload.get("aliases", {}) != aliases:
            raise Divergence(opened.seq, "its aliases are not those that the seed gives")
        if settings.get("starting_score", world.starting_score) != world.starting_score:
            raise Divergence(opened.seq, f"scores start at {world.starting_score} in this world")
        self.referee = Referee.of(world, setup, seed, Names(aliases))
        self.owed: deque[Draft] = deque()
        """What the last input caused, and the log has not yet shown."""

    def follow(self, event: Event) -> bool:
        """Whether the event was an input."""
        if is_input := not self.owed:
            if event.type in NOTES:
                return False
            if event.type not in INPUTS:
                raise Divergence(event.seq, f"no move caused this {event.type}")
            try:
                self.owed.extend(self.referee.redo(event.draft))
            except MoveError as refusal:
                raise Divergence(event.seq, f"the rules refuse this move: {refusal}") from None
            if not self.owed:
                raise Divergence(event.seq, f"{event.actor} was done already")
        if (expected := self.owed.popleft()) != event.draft:
            raise Divergence(event.seq, difference(event.draft._asdict(), expected._asdict()))
        return is_input


def difference(logged: object, expected: object, where: str = "") -> str:
    """Names the first field in which two unequal JSON values differ."""
    if isinstance(logged, dict) and isinstance(expected, dict):
        for key in {**expected, **logged}:
            path = f"{where}.{key}" if where else key
            if key not in logged or key not in expected:
                return f"{path} is missing" if key in expected else f"{path} does not belong here"
            if logged[key] != expected[key]:
                return difference(logged[key], expected[key], path)
    return f"{where} is {json.dumps(logged)[:200]} in the log, but the replay gives {json.dumps(expected)[:200]}"
