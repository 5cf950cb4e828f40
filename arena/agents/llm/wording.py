"""A turn of any world as compact text. What a world or another seat wrote can never pass for a line of ours."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from arena.model_apis.base import Json
from arena.records.encoding import to_json
from arena.records.text import one_line, printable

LONG = 200
"""Characters, from which a text gets lines of its own."""
LEGAL = "Legal actions: "
_CACHED = 2048
"""Games repeat their words, and `make_env` writes a prompt at every step."""


class Observations:
    """Writes each observation as what is new in it."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        """`is_known` tells whether the prompt already holds a text, as an event or among the rules."""
        self._is_known = is_known
        self._shown: dict[tuple[str, str], object] = {}

    def lines(self, observation: object) -> Iterator[str]:
        sides = observation if isinstance(observation, dict) else {"observation": observation}
        for side, seen in sides.items():
            fields = seen if isinstance(seen, dict) else {"is": seen}
            gone = {name: None for own, name in self._shown if own == side and name not in fields}
            short = []
            for name, value in (fields | gone).items():
                before, self._shown[side, name] = self._shown.get((side, name)), value
                if (value == before and not isinstance(value, dict | list)) or not self._is_news(side, value, before):
                    continue
                if isinstance(value, str) and ("\n" in value or len(value) >= LONG):
                    yield from _block(one_line(f"{side}.{name}"), value, before)
                else:
                    short.append(self._field(name, value))
            if short:
                yield f"{one_line(side)}: {', '.join(short)}"

    def _is_news(self, side: str, value: object, before: object) -> bool:
        if self._repeats(value) or not (value or before or value == 0):
            return False
        # The state of play and the cards in hand are worth their room on every turn.
        at_hand = isinstance(value, dict) or (isinstance(value, list) and side == "private")
        return value != before or (at_hand and len(str(value)) < 2 * LONG)

    def _repeats(self, value: object) -> bool:
        if isinstance(value, str):
            return " " in value and self._is_known(value)
        return isinstance(value, list) and bool(value) and all(isinstance(t, str) and self._repeats(t) for t in value)

    def _field(self, name: str, value: object) -> str:
        return f"{_word(name)} {self._value(value)}"

    def _value(self, value: Any) -> str:
        if not isinstance(value, dict | list):
            return _scalar(value)
        if not value:
            return "none"
        if isinstance(value, dict):
            parts = [self._field(name, part) for name, part in value.items() if not self._repeats(part)]
            return f"({', '.join(parts)})"
        return f"[{' '.join(map(self._value, value))}]"


def _block(name: str, text: str, before: object) -> Iterator[str]:
    goes_on = isinstance(before, str) and len(before) >= LONG and text.startswith(before)
    yield f"{name}, continued:" if goes_on else f"{name}:"
    yield from (f"  {printable(line)}" for line in text[len(str(before)) if goes_on else 0 :].splitlines())


@lru_cache(_CACHED)
def event_line(text: str) -> str:
    return f"- {one_line(' '.join(text.splitlines()))}"


def legal_line(legal_actions: list[Json]) -> str:
    """Such as `call | raise {"amount": 4 to 200} | join {"game": "craps" or "keno"}`."""
    return _legal_line(to_json(legal_actions))


@lru_cache(_CACHED // 16)
def _legal_line(listed: str) -> str:
    entries: list[str] = []
    for _, group in groupby(json.loads(listed), key=_family):
        alike = list(group)
        first, limits = alike[0], alike[0].get("limits") or {}
        if "verb" not in first or not isinstance(args := first.get("args") or {}, dict):
            entries += map(_json, alike)
            continue
        choices = {
            name: _limit(limits[name]) if name in limits else " or ".join(_json(one["args"][name]) for one in alike)
            for name in args
        }
        spelt = ", ".join(f"{_json(name)}: {choice}" for name, choice in choices.items())
        entries.append(f"{_word(str(first['verb']))} {{{spelt}}}" if args else _word(str(first["verb"])))
    return LEGAL + " | ".join(entries)


def brief_question(legal_actions: list[Json]) -> str:
    """Such as `Answer check or bet.`, where a verb is enough to name a move."""
    *others, last = verbs = [action["verb"] for action in legal_actions if "limits" not in action] or [""]
    if len(set(verbs)) < len(legal_actions) or not last:
        return f"{legal_line(legal_actions)}. Answer with one."
    return f"Answer {', '.join(others)} or {last}." if others else f"Answer {last}."


def _family(action: Json) -> object:
    """Equal for actions that differ in one argument alone, which are written as one."""
    args, limits = action.get("args"), action.get("limits") or {}
    fixed = args.keys() - limits.keys() if isinstance(args, dict) else set()
    return (action.get("verb"), fixed, limits) if len(fixed) == 1 else object()


def _limit(limit: Json) -> str:
    if "max_length" in limit:
        return f"text of up to {limit['max_length']} characters"
    return f"{'a whole number from ' if limit.get('whole') else ''}{limit.get('min')} to {limit.get('max')}"


def _scalar(value: object) -> str:
    if isinstance(value, str):
        return _word(value)
    return str(value).lower() if value is None or isinstance(value, int) else _json(value)


@lru_cache(_CACHED)
def _word(text: str) -> str:
    return text if re.fullmatch(r"[\w?/.+-]+", text) and text != "none" else _json(text)


def _json(value: object) -> str:
    return re.sub("[\u2028\u2029]", " ", printable(json.dumps(value, ensure_ascii=False)))
