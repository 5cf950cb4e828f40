"""A seat's own story, from its trajectories: what it was told, what it thought and ran, and its model calls."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from arena.errors import InputError
from arena.model_apis import api_for
from arena.model_apis.base import text_of
from arena.records.events import Json
from arena.records.folder import STREAMS
from arena.records.lines import LineReader
from arena.records.text import one_line, printable
from arena.records.tree import UNTAGGED, AgentTree
from arena.viewer.feed import Feed
from arena.viewer.fields import mapping, number, sequence
from arena.viewer.timeline import Seat, Usage

MAX_TEXT = 4000
SLICE, SLICE_CHARACTERS = 500, 4_000_000
"""The viewer stands still while a slice is read, and one call may hold megabytes."""

_SPEECH: dict[object, Literal["prompt", "thought", "message"]] = {
    "user_message": "prompt",
    "agent_thought": "thought",
    "agent_message": "message",
}
_ANY_SHAPE = (LookupError, TypeError, AttributeError, ValueError)
"""What reading a row can raise, since agents and providers may send any JSON."""


@dataclass(frozen=True)
class Step:
    ts: float
    kind: Literal["prompt", "thought", "message", "command"]
    text: str
    output: str = ""
    failed: bool = False


@dataclass(frozen=True)
class ModelCall:
    ts: float
    agent: str
    """Its node's name in the agent tree; empty if it has no tag."""
    model: str
    seconds: float | None
    tokens_in: float | None
    tokens_out: float | None
    cost: float | None
    error: str
    prompt: str
    """The last message only, since each call repeats those before."""
    reasoning: str
    reply: str


@dataclass(frozen=True)
class Branch:
    depth: int
    name: str
    usage: Usage


class Dossier:
    def __init__(self, feed: Feed, seat: Seat) -> None:
        self._feed, self._seat = feed, seat
        self.steps: list[Step] = []
        """In the order of the file, where a command stands at its end although its `ts` is its start."""
        self.calls: list[ModelCall] = []
        self.notices = [] if feed.folder else ["This is a bare log. Thoughts and model calls are in its run folder."]
        self._is_secret = feed.viewer not in (None, seat.id)
        if self._is_secret:
            self.notices = [f"{one_line(feed.viewer)} could not know this seat's thoughts, model calls or mistakes."]
        self._tree = AgentTree()
        self._readers: dict[str, Callable[[], int]] = {}

    def poll(self) -> bool:
        """Read a slice of what is new, and say whether there was any."""
        if self._is_secret:
            return False
        count = 0
        for stream, add in (("acp", self._add_step), ("llm", self._add_call)):
            if stream not in self._readers and (path := self._feed.file(self._seat.id, STREAMS[stream])):
                self._readers[stream] = _slices(LineReader(path), add)
            try:
                count += self._readers[stream]() if stream in self._readers else 0
            except InputError as error:
                self._readers[stream] = lambda: 0
                self.notices.append(self._feed.without_paths(f"{error!s}".partition(";")[0]))
                count += 1
        return count > 0

    def usage_until(self, ts: float) -> Usage | None:
        """From the calls themselves, since the log hears of a call only after the move that it led to."""
        if not self.calls:
            return None
        past = [call for call in self.calls if call.ts <= ts]
        tokens = [count for call in past for count in (call.tokens_in, call.tokens_out) if count is not None]
        costs = [call.cost for call in past if call.cost is not None]
        return Usage(len(past), sum(tokens) if tokens else None, sum(costs) if costs else None)

    @property
    def tree(self) -> list[Branch]:
        return [
            Branch(
                depth,
                self._seat.name if node.id == UNTAGGED else one_line(node.name)[:100],
                Usage(node.spend.calls, number(node.spend.total_tokens), number(node.spend.cost_usd)),
            )
            for depth, node in self._tree.outline()
        ]

    def _add_step(self, row: Json) -> None:
        ts = number(row.get("ts")) or (self.steps[-1].ts if self.steps else 0)
        if kind := _SPEECH.get(row["type"]):
            self.steps.append(Step(ts, kind, _clip(row["text"])))
        elif row["type"] == "tool_call" and not _is_plain_move(row):
            blocks = [mapping(block).get("content") for block in sequence(row.get("content"))]
            raw = row.get("raw_output") or ""
            output = (raw or text_of(blocks)) if isinstance(raw, str) else text_of(blocks) or json.dumps(raw)
            command = row.get("command") or row.get("title") or row.get("kind")
            self.steps.append(Step(ts, "command", _clip(command), _clip(output), row.get("status") == "failed"))

    def _add_call(self, row: Json) -> None:
        node, request, facts = self._tree.add(row), row["request"], row["metadata"]
        prompt = reasoning = reply = ""
        if api := api_for(request["path"]):
            with suppress(*_ANY_SHAPE):
                prompt = text_of(api.chat_prompt(request["body"])[-1]["content"])
            with suppress(*_ANY_SHAPE):
                reasoning = api.reasoning(row["response"]["body"])
                answer = api.chat_reply(row["response"]["body"])
                uses = ["{name}({arguments})".format_map(use["function"]) for use in answer.get("tool_calls", [])]
                reply = "\n".join(filter(None, [answer["content"], *uses]))
        usage, duration = mapping(facts.get("usage")), number(row.get("duration_ms"))
        self.calls.append(
            ModelCall(
                ts=datetime.fromisoformat(request["timestamp"]).timestamp(),
                agent="" if node.id == UNTAGGED else one_line(node.name)[:100],
                model=one_line(facts.get("provider_model") or request["body"].get("model") or ""),
                seconds=duration and duration / 1000,
                tokens_in=number(usage.get("input")),
                tokens_out=number(usage.get("output")),
                cost=number(facts.get("cost_usd")),
                error=one_line(facts.get("error") or ("aborted" if facts.get("aborted") else "")),
                prompt=_clip(prompt),
                reasoning=_clip(reasoning),
                reply=_clip(reply),
            )
        )


def _slices(reader: LineReader, add: Callable[[Json], None]) -> Callable[[], int]:
    lines = reader.lines()

    def read() -> int:
        nonlocal lines
        count = characters = 0
        for line in lines:
            row = reader.parse(line)
            with suppress(*_ANY_SHAPE):
                add(row)
            count, characters = count + 1, characters + len(line)
            if count == SLICE or characters >= SLICE_CHARACTERS:
                return count
        lines = reader.lines()
        return count

    return read


def _is_plain_move(row: Json) -> bool:
    """A built-in agent notes each move as a command, and the log already has those that were accepted."""
    return row.get("status") == "completed" and "command" not in row and str(row.get("title")).startswith("act ")


def _clip(value: object) -> str:
    text = str(value or "").strip()
    rest = f"\n… and {len(text) - MAX_TEXT:,} more characters" if len(text) > MAX_TEXT else ""
    return printable(text[:MAX_TEXT].replace("\r\n", "\n")) + rest
