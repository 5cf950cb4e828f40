"""How a move is asked of a model, and read from its reply."""

import json
import math
from typing import Any

from arena.apis.base import chat_tool
from arena.records.events import Json

# The same for every turn, so that providers can cache the start of the prompt.
TOOL = chat_tool(
    "move",
    "Make your move: one of the legal actions.",
    {"type": "object", "properties": {"verb": {"type": "string"}, "args": {"type": "object"}}, "required": ["verb"]},
)


def read_move(reply: Json) -> Json | None:
    """The tool call's arguments, or else the last JSON action in the text. Words such as "fold" never count."""
    calls = reply.get("tool_calls")
    text, move, start = calls[0]["function"]["arguments"] if calls else reply["content"], None, 0
    while (start := text.find("{", start)) >= 0:
        try:
            found, start = json.JSONDecoder(parse_constant=str).raw_decode(text, start)
        except (ValueError, RecursionError):
            start += 1
            continue
        action = found["action"] if isinstance(found.get("action"), dict) else found
        if "verb" in action:
            move = {"verb": action["verb"], "args": action.get("args") or {}}
        elif action and (action is not found or calls):  # an outside service's actions need no verb
            move = action
    return move


def move_schema(legal_actions: list[Json]) -> Json:
    """A JSON schema that admits legal moves only, for models that cannot call tools."""
    return _object({"action": {"anyOf": [_action(entry) for entry in legal_actions]}})


def _action(entry: Json) -> Json:
    fields = {name: {"enum": [value]} for name, value in entry.items() if name != "limits"}
    if limits := entry.get("limits"):
        fields["args"] = _object({name: _argument(value, limits.get(name)) for name, value in entry["args"].items()})
    return _object(fields)


def _argument(default: Any, limit: Json | None) -> Json:
    if limit and "max_length" in limit:
        return {"type": "string", "maxLength": limit["max_length"]}
    # Whole numbers, because constrained decoders enforce bounds on no others.
    if limit and math.ceil(limit["min"]) <= math.floor(limit["max"]):
        return {"type": "integer", "minimum": math.ceil(limit["min"]), "maximum": math.floor(limit["max"])}
    return {"enum": [default]}


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
