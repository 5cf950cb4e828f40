"""Legal actions, and the one check of a move against them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from arena.errors import IllegalMove
from arena.records.events import Json


@dataclass(frozen=True, slots=True)
class Range:
    """A number from `min` to `max` with at most two decimals, or a whole number if `whole`."""

    min: float
    max: float
    whole: bool = False

    def accept(self, name: str, value: object) -> float:
        if isinstance(value, int | float) and not isinstance(value, bool) and self.min <= value <= self.max:
            if value == int(value):
                return int(value)
            if not self.whole and round(value, 2) == value:
                return value
        kind = "a whole number" if self.whole else "a number with at most two decimals"
        raise IllegalMove(f"{name} must be {kind}, from {self.min} to {self.max}")

    def to_json(self) -> Json:
        return {"min": self.min, "max": self.max, **({"whole": True} if self.whole else {})}


@dataclass(frozen=True, slots=True)
class Text:
    """Free text of at most `max_length` characters."""

    max_length: int

    def accept(self, name: str, value: object) -> str:
        if isinstance(value, str) and len(value) <= self.max_length:
            return value
        raise IllegalMove(f"{name} must be text of at most {self.max_length} characters")

    def to_json(self) -> Json:
        return {"max_length": self.max_length}


@dataclass(frozen=True, slots=True)
class Action:
    """A move. In a list of legal actions, `args` is a legal default and `limits` says what else is allowed."""

    verb: str
    args: Mapping[str, Any] = field(default_factory=dict)
    limits: Mapping[str, Range | Text] = field(default_factory=dict)

    def to_json(self) -> Json:
        entry: Json = {"verb": self.verb, "args": dict(self.args)}
        if self.limits:
            entry["limits"] = {name: limit.to_json() for name, limit in self.limits.items()}
        return entry

    def __str__(self) -> str:
        return " ".join([self.verb, *(str(value) for value in self.args.values())])


def match_action(sent: object, legal: Sequence[Action]) -> Action:
    """The legal action that `sent` chooses, with omitted arguments filled in; else `IllegalMove`."""
    if not isinstance(sent, dict) or not isinstance(sent.get("verb"), str):
        raise IllegalMove('an action is a JSON object such as {"verb": "...", "args": {...}}; see legal_actions')
    if stray := sent.keys() - {"verb", "args", "limits"}:
        raise IllegalMove(f"an action holds only verb and args; put {_short(sorted(stray))} inside args")
    verb, args = sent["verb"], {} if sent.get("args") is None else sent["args"]
    if not isinstance(args, dict):
        raise IllegalMove("args must be a JSON object")
    if not (entries := [entry for entry in legal if entry.verb == verb]):
        verbs = ", ".join(dict.fromkeys(entry.verb for entry in legal))
        raise IllegalMove(f"{_short(verb)} is not legal now; the legal verbs are: {verbs}")
    if len(entries) == 1 and not (args or entries[0].limits):  # most moves
        return Action(verb, dict(entries[0].args))
    if not (entries := [entry for entry in entries if _names(entry, args)]):
        raise IllegalMove(f"no legal {verb} has the arguments {_short(args)}; see legal_actions")
    if len(entries) > 1:
        entries = [entry for entry in entries if entry.args.keys() - entry.limits.keys() <= args.keys()]
        if not entries:
            raise IllegalMove(f"several legal actions fit this {verb}; send all of the args of the one that you mean")
    refusals = []
    for entry in entries:  # more than one only where entries differ in their limits alone
        try:
            free = {name: limit.accept(name, args[name]) for name, limit in entry.limits.items() if name in args}
            return Action(verb, {**entry.args, **free})
        except IllegalMove as refusal:
            refusals.append(str(refusal))
    raise IllegalMove("; or ".join(refusals))


def _names(entry: Action, args: Json) -> bool:
    return all(name in entry.limits or (name in entry.args and _same(entry.args[name], args[name])) for name in args)


def _same(ours: object, theirs: object) -> bool:
    if isinstance(ours, list | tuple):
        return isinstance(theirs, list | tuple) and len(ours) == len(theirs) and all(map(_same, ours, theirs))
    return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)  # Python takes True for 1


def _short(value: object) -> str:
    return json.dumps(value)[:200]
