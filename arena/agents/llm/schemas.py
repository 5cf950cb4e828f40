"""The shape of a move, as a tool and as a JSON schema."""

import math
from typing import Any

from arena.model_apis.base import Json, chat_tool
from arena.records.encoding import to_json

_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


class MoveTool:
    """It declares every argument that the seat has been offered, since Gemini drops any other.

    It says nothing of what is legal now. Providers cache it ahead of the prompt, so it changes only to gain a name.
    """

    def __init__(self) -> None:
        self._shape: Json = {"type": "object", "properties": {}}
        self._last = ""

    def learn(self, legal_actions: list[Json]) -> bool:
        """Whether the tool has changed."""
        if (offered := to_json(legal_actions)) == self._last:
            return False
        before, self._last = self._shape, offered
        for action in legal_actions:
            self._shape = _merged(self._shape, _shape_of({k: v for k, v in action.items() if k != "limits"}))
        return self._shape != before

    def to_json(self) -> Json:
        required = {"required": ["verb"]} if "verb" in self._shape["properties"] else {}
        return chat_tool("move", "Make your move: one of the legal actions.", _filled(self._shape) | required)


def _shape_of(value: object) -> Json:
    shape: Json = {"type": _TYPES.get(type(value), "string")}
    if isinstance(value, dict):
        shape["properties"] = {name: _shape_of(part) for name, part in value.items() if part not in (None, {})}
    for item in value if isinstance(value, list) else ():
        shape = _merged(shape, {"type": "array", "items": _shape_of(item)})
    return shape


def _merged(old: Json | None, new: Json) -> Json:
    """A shape that admits both."""
    if old is None:
        return new
    kinds = {kind["type"]: kind for kind in old.get("anyOf", [old])}
    for kind in new.get("anyOf", [new]):
        known = kinds[kind["type"]] = dict(kinds.get(kind["type"], kind))
        if "items" in kind:
            known["items"] = _merged(known.get("items"), kind["items"])
        for name, part in kind.get("properties", {}).items():
            known["properties"] = {**known["properties"], name: _merged(known["properties"].get(name), part)}
    return {"anyOf": [*kinds.values()]} if len(kinds) > 1 else kinds.popitem()[1]


def _filled(shape: Json) -> Json:
    """Providers refuse an array with no `items`, which is all that an empty list teaches."""
    filled = dict(shape)
    if shape.get("type") == "array":
        filled["items"] = _filled(shape.get("items", {"type": "string"}))
    if "properties" in shape:
        filled["properties"] = {name: _filled(part) for name, part in shape["properties"].items()}
    if "anyOf" in shape:
        filled["anyOf"] = [*map(_filled, shape["anyOf"])]
    return filled


def move_schema(legal_actions: list[Json]) -> Json:
    """A JSON schema that admits legal moves only."""
    return _object({"action": {"anyOf": [_action(entry) for entry in legal_actions]}})


def _action(entry: Json) -> Json:
    # In an empty object, a constrained decoder lets a small model write spaces up to its limit.
    fields = {name: _constant(value) for name, value in entry.items() if name != "limits" and value != {}}
    if limits := entry.get("limits"):
        fields["args"] = _object({name: _argument(value, limits.get(name)) for name, value in entry["args"].items()})
    return _object(fields)


def _argument(default: Any, limit: Json | None) -> Json:
    match limit:
        case {"max_length": most}:
            return {"type": "string", "maxLength": most}
        # Whole numbers, because constrained decoders enforce bounds on no others.
        case {"min": least, "max": most} if math.ceil(least) <= math.floor(most):
            return {"type": "integer", "minimum": math.ceil(least), "maximum": math.floor(most)}
    return _constant(default)


def _constant(value: object) -> Json:
    if isinstance(value, dict):
        return _object({name: _constant(part) for name, part in value.items()})
    return {"type": "null"} if value is None else _filled(_shape_of(value)) | {"enum": [value]}


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
