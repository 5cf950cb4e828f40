"""Which model calls an agent makes for its own housekeeping, such as a title or a summary, and not to play."""

from collections.abc import Mapping

from arena.records.events import Json

_CLASS_HEADER, _SIDE_CLASSES = "x-claude-code-request-class", ("auxiliary", "compaction")
_TITLE = "You are naming a coding session"
_SUMMARY = "Do NOT call any tools. Respond with plain text only — an <analysis> block followed by a <summary> block."
_ENDING = 300


def declares_side_call(headers: Mapping[str, str]) -> bool:
    """Claude Code says so when its manifest sets CLAUDE_CODE_GATEWAY_HINT_HEADERS."""
    return headers.get(_CLASS_HEADER) in _SIDE_CLASSES


def is_side_call(row: Json, prompt: list[Json]) -> bool:
    """In a run that was recorded without that header, Claude Code's titles and summaries are known by their words."""
    if row["metadata"].get("call_purpose") == "side":
        return True
    system = "".join(str(message["content"]) for message in prompt[:1] if message["role"] == "system")
    asked = [str(message["content"])[-_ENDING:] for message in prompt if message["role"] == "user"][-1:]
    return "cc_version=" in system and (_TITLE in system or any(_SUMMARY in text for text in asked))
