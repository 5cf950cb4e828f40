"""Turns a stream of ACP updates into rows of acp_trajectory.jsonl. A row is written once, when it is complete."""

import time
from collections.abc import Callable

from arena.records.events import Json

MAX_TEXT = 1 << 20
MAX_OPEN_CALLS = 64

_TEXTS = {"agent_message_chunk": "agent_message", "agent_thought_chunk": "agent_thought"}
_FIELDS = {"kind": "kind", "title": "title", "status": "status", "content": "content"} | {
    "rawInput": "raw_input",
    "rawOutput": "raw_output",
}
ENDED = ("completed", "failed", "cancelled")


class Steps:
    def __init__(self, record: Callable[[Json], None]) -> None:
        self._record = record
        self._text: Json | None = None
        self._pieces: list[str] = []
        self._size = 0
        self._calls: dict[str, Json] = {}
        self._written: set[str] = set()

    def update(self, update: Json) -> None:
        kind, content = str(update.get("sessionUpdate")), update.get("content")
        if kind in _TEXTS and isinstance(content, dict) and isinstance(text := content.get("text"), str):
            self._add_text(_TEXTS[kind], text)
        elif kind in ("tool_call", "tool_call_update"):
            self._end_text()
            self._add_call(update, new=kind == "tool_call")

    @property
    def open_calls(self) -> list[str]:
        return list(self._calls)

    def flush(self) -> None:
        """Write what is unfinished, as it stands."""
        self._end_text()
        for call in self.open_calls:
            self._end_call(call)
        self._written.clear()

    def _add_text(self, kind: str, text: str) -> None:
        if self._text and (self._text["type"] != kind or self._size >= MAX_TEXT):
            self._end_text()
        if text:
            self._text = self._text or {"type": kind, "ts": _now()}
            self._pieces.append(text)
            self._size += len(text)

    def _end_text(self) -> None:
        if self._text:
            self._record({**self._text, "text": "".join(self._pieces)})
        self._text, self._pieces, self._size = None, [], 0

    def _add_call(self, update: Json, new: bool) -> None:
        call = str(update.get("toolCallId"))
        if call in self._written and not new:
            return
        blank = {"kind": "other", "title": "", "status": "pending", "content": []}
        row = self._calls.setdefault(call, {"type": "tool_call", "ts": _now(), "tool_call_id": call, **blank})
        row |= {ours: update[theirs] for theirs, ours in _FIELDS.items() if update.get(theirs) is not None}
        if row["status"] in ENDED:
            self._end_call(call)
        elif len(self._calls) > MAX_OPEN_CALLS:
            self._end_call(next(iter(self._calls)))

    def _end_call(self, call: str) -> None:
        row = self._calls.pop(call)
        given = row.get("raw_input")
        command = (given.get("command") or given.get("cmd")) if isinstance(given, dict) else None
        extra = {"command": command} if isinstance(command, str) else {}
        self._record({**row, **extra, "started_at": row["ts"], "finished_at": _now()})
        self._written.add(call)


def _now() -> float:
    return round(time.time(), 3)
