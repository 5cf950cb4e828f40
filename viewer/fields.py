"""Reads an event's fields. A log may come from anywhere, so one of the wrong shape counts as absent."""

import json
from typing import Any

from arena.records.events import Json
from arena.records.text import one_line

_MAX_NUMBER = 1e18
_MAX_CARDS = 60


def number(value: Any) -> float | None:
    return value if type(value) in (int, float) and -_MAX_NUMBER < value < _MAX_NUMBER else None


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def cards(value: object) -> list[str]:
    return list(map(one_line, sequence(value)[:_MAX_CARDS]))


def action_words(action: object) -> str:
    """`raise 40`, from `{"verb": "raise", "args": {"amount": 40}}`."""
    if not isinstance(action, dict) or "verb" not in action:
        return one_line(json.dumps(action))[:200]
    words = [str(action["verb"])]
    for value in mapping(action.get("args")).values():
        words += map(str, value) if isinstance(value, list) else [str(value)]
    return one_line(" ".join(words))[:200]
