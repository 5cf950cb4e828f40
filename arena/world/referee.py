"""Holds a world to the turn contract, with no clock and no I/O: live play, replay and simulation all go through it."""

import sys
import sysconfig
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ParamSpec, Self, TypeVar

from arena.errors import ArenaError, MoveError, StaleMove, WorldError
from arena.records.events import SCENE, Draft, Json
from arena.world.actions import Action, match_action
from arena.world.appraisal import Luck, Regret
from arena.world.base import Setup, World, as_logged
from arena.world.chance import Chance
from arena.world.names import Names
from arena.world.turns import Turn

P = ParamSpec("P")
T = TypeVar("T")

SILENT_TURNS = 3
"""A seat whose clock runs out this many times in a row sits out."""

NOTES = frozenset(
    {"floor_opened", "clocks_started", "seat_status", "seat_usage", "floor_closed", "floor_stopped"}
    | {"actor_restarted", "floor_resumed", "floor_waiting", "seat_verified", "judge_usage"}
    | {"floor_deadlines", "seat_provider_wait", "seat_counts", "seat_setup"}
)
"""The runtime's own events: they do not change the world, and no seat sees them."""

INPUTS = frozenset({"play_started", "action_applied", "action_timeout", "wait_timeout", "seat_left"})
"""The events that record a decision from outside the world. Each is followed in the log by its consequences."""


class Referee:
    """Each method that changes the world returns one input event and then its consequences, as they are logged.

    Its callers use real seat ids. Only what is meant for a seat, such as an observation, has aliases.
    """

    def __init__(self, world: World, names: Names | None = None) -> None:
        self.world = world
        self.names = names or Names()
        self.seats = dict.fromkeys(map(self.names.real, world.seats)).keys()
        self.started = False
        self.changed: list[str] = []
        """The seats whose turn or status the last input changed."""
        self.heard: list[Draft] = []
        """The last input's events, as seats are told of them."""
        self._silence: Counter[str] = Counter()

    @classmethod
    def of(cls, world: type[World], setup: Setup, seed: str, names: Names) -> Self:
        return cls(world(replace(setup, seats=tuple(map(names.alias, setup.seats))), Chance(seed)), names)

    def turn(self, seat: str) -> Turn:
        return self.world._turns[self.names.alias(seat)]

    def observe(self, seat: str) -> Json:
        turn = self.turn(seat)
        public, private = _unrefused(self.world.view, self.names.alias(seat)) if self.started else ({}, {})
        return {
            "status": turn.status,
            "done": turn.status == "done",
            "request_id": turn.request_id,
            "observation": {"public": public, "private": private},
            "legal_actions": [action.to_json() for action in turn.actions],
        }

    def info(self, seat: str, topic: str) -> Json | None:
        return _unrefused(self.world.info, self.names.alias(seat), topic)

    def standings(self) -> dict[str, float]:
        if not isinstance(scores := self.world.standings(), Mapping):
            raise WorldError(f"standings() gives {scores!r:.40}, and must give a dict of every seat's score")
        for seat in self.world.seats:
            if not is_score(score := scores.get(seat)):
                given = f"gives {score!r:.40}, which is no finite number," if seat in scores else "has no score"
                raise WorldError(f"standings() {given} for {self.names.real(seat)}")
        return {self.names.real(seat): scores[seat] for seat in self.world.seats}

    def outcomes(self) -> Json:
        return self.names.reveal(as_logged(self.world.outcomes(), "outcomes()"))

    def start(self) -> list[Draft]:
        self.started = True
        for seat in self.world.seats:
            self.world.rest(seat)
        _unrefused(self.world.start)
        return self._outcome("play_started", "", {"text": "Play begins", "to": []})

    def act(self, seat: str, request_id: object, sent: object) -> list[Draft]:
        """Play a seat's move, or raise a `MoveError` with nothing changed."""
        turn, seat = self.turn(seat), self.names.alias(seat)
        if turn.status != "your_turn":
            raise StaleMove(f"it is not your turn: your status is {turn.status}")
        if request_id != turn.request_id:
            raise StaleMove(f"that request_id is not the open one, which is {turn.request_id}")
        action = match_action(sent, turn.actions)
        self.world.check(seat, action)
        del self._silence[seat]
        drafts = self._outcome("action_applied", seat, self._play(seat, turn, action))
        if self.names.aliases:
            drafts[0].payload["action"] = self.names.reveal_action(action, turn.actions).to_json()
        return drafts

    def time_out(self, seat: str) -> list[Draft]:
        """The clock of a seat that has a turn, or is waiting, has run out."""
        turn, seat = self.turn(seat), self.names.alias(seat)
        if turn.status == "waiting":
            _unrefused(self.world.waited, seat)
            return self._outcome("wait_timeout", seat, {"text": f"{seat} has waited a long time", "to": []})
        if turn.status != "your_turn":
            raise StaleMove(f"{seat} has no clock running")
        if turn.default is None:
            payload = {"text": f"{seat} ran out of time", "to": [seat], "request_id": turn.request_id, "action": None}
        else:
            payload = self._play(seat, turn, Action(turn.default.verb, turn.default.args))
            payload["text"] = f"{payload.get('text', seat)} (out of time)"
        self._silence[seat] += 1
        if self._silence[seat] >= SILENT_TURNS and not self.world.is_done(seat):
            self.world.emit("seat_sat_out", f"{seat} sits out after {SILENT_TURNS} silent turns", actor=seat, to=[seat])
            self._dismiss(seat)
        return self._outcome("action_timeout", seat, payload)

    def remove(self, seat: str, reason: str) -> list[Draft]:
        """The seat's agent is gone. A seat that is `done` already gives no events."""
        if self.world.is_done(seat := self.names.alias(seat)):
            self.changed, self.heard = [], []
            return []
        self._dismiss(seat)
        return self._outcome("seat_left", seat, {"text": f"{seat} is out ({reason})", "to": [seat], "reason": reason})

    def redo(self, logged: Draft) -> list[Draft]:
        """Decide again what one of the `INPUTS` records. An honest log holds exactly what this returns."""
        if logged.type == "play_started" and not self.started:
            return self.start()
        if not self.started or logged.actor not in self.seats:
            raise StaleMove(f"no {logged.type} by {logged.actor!r} can happen here")
        if logged.type == "action_applied":
            sent = self.names.hide_action(logged.payload.get("action"), self.turn(logged.actor).actions)
            return self.act(logged.actor, logged.payload.get("request_id"), sent)
        if logged.type == "seat_left":
            return self.remove(logged.actor, str(logged.payload.get("reason")))
        return self.time_out(logged.actor)

    def take_appraisals(self, seq: int) -> list[tuple[int, Luck | Regret]]:
        """What the world found in the last input, whose number is `seq`, each with the number of its own event."""
        found, self.world._appraisals = self.world._appraisals, []
        return [(seq + offset, replace(finding, seat=self.names.real(finding.seat))) for offset, finding in found]

    def _play(self, seat: str, turn: Turn, action: Action) -> Json:
        move = {"request_id": turn.request_id, "action": action.to_json()}
        payload = {**_unrefused(self.world.announce, seat, action), **move}
        self.world.rest(seat)
        _unrefused(self.world.play, seat, action)
        return payload

    def _dismiss(self, seat: str) -> None:
        self.world.finish(seat)
        _unrefused(self.world.leave, seat)

    def _outcome(self, type: str, actor: str, payload: Json) -> list[Draft]:
        turns = self.world._turns
        consequences, self.world._drafts = self.world._drafts, []
        changed = turns.take_changed()
        payload["asked"] = [other for other in changed if turns[other].status == "your_turn"]
        drafts = [Draft(type, actor, payload), *consequences]
        self.changed, self.heard = [*map(self.names.real, changed)], [draft for draft in drafts if draft.type != SCENE]
        turns.check_seats(payload.get("to", ()), "announce() addresses its event to")
        return [*map(self.names.reveal_event, drafts)]


def is_score(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max


def _unrefused(method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls the world once a turn has been closed, when a refusal would leave that seat with no turn for ever."""
    try:
        return method(*args, **kwargs)
    except MoveError as refusal:
        problem = f"{type(refusal).__name__} was raised in {method.__name__}(), where it is too late to refuse a move"
        error = WorldError(f"{problem}; raise it in check(seat, action), or leave that move out of ask()")
        raise error.with_traceback(refusal.__traceback__) from None


def describe_failure(error: Exception) -> str:
    """What a world raised, at the last line of its own that ran."""
    own = [line for line in traceback.extract_tb(error.__traceback__)[1:] if _may_be_the_worlds(Path(line.filename))]
    what = str(error) if isinstance(error, ArenaError) else f"{type(error).__name__}: {error}"
    return f" at {Path(own[-1].filename).name}:{own[-1].lineno}: {what}" if own else f": {what}"


def _may_be_the_worlds(file: Path) -> bool:
    is_pythons = file.is_relative_to(sysconfig.get_path("stdlib")) and "site-packages" not in file.parts
    return not (is_pythons or file.is_relative_to(Path(__file__).parent))
