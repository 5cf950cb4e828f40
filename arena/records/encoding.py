"""JSON for what passes at every move or model call. Not for events.jsonl, whose hashes need its exact bytes."""

import codecs
import json
from typing import Any

import msgspec


def to_json(value: object) -> str:
    """In ASCII and spaced as by `json.dumps`, since agents grep for `"done": true`. See docs/performance.md."""
    try:
        text = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    except (TypeError, ValueError, RecursionError):  # such as half a surrogate pair, or a key that is a bool
        return json.dumps(value)
    return text if text.isascii() else text.encode("ascii", "arena-json").decode()


def from_json(raw: bytes) -> Any:
    try:
        return msgspec.json.decode(raw)
    except ValueError:  # what `to_json` left to the standard library
        return json.loads(raw)


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("arena-json", _escape)
