"""Reads an event's fields. A log may come from anywhere, so one of the wrong shape counts as absent."""

import json
from functools import lru_cache
from typing import Annotated, Any

import msgspec

from arena.records.events import Json
from arena.records.text import one_line

_MAX_NUMBER = 1e18
Number = Annotated[float, msgspec.Meta(gt=-_MAX_NUMBER, lt=_MAX_NUMBER)]
"""What `number` accepts, for a decoder."""
NULL = msgspec.Raw(b"null")
MAX_TEXT = 4200
"""The longest speech that a built-in world takes, with its speaker's name."""


def number(value: Any) -> float | None:
    return value if type(value) in (int, float) and -_MAX_NUMBER < value < _MAX_NUMBER else None


def clipped(text: str) -> str:
    """On one line, and fit to show."""
    text = text if text.isprintable() else one_line(text)
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def action_words(action: object) -> str:
    """`raise 40`, from `{"verb": "raise", "args": {"amount": 40}}`."""
    if not isinstance(action, dict) or "verb" not in action:
        return one_line(json.dumps(action))[:200]
    words = action["verb"]
    if args := action.get("args"):
        for value in mapping(args).values():
            words = " ".join(map(str, [words, *value])) if isinstance(value, list) else f"{words} {value}"
    return one_line(words)[:200]


@lru_cache(maxsize=4096)
def logged_action_words(text: bytes) -> str | None:
    """From an action's JSON, or None for null. A floor has few different moves, so most are never parsed."""
    return None if (action := json.loads(text)) is None else action_words(action)
