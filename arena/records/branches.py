"""A seat's model calls as branches: chains of calls, each of which extends the one before."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from arena.records.events import Json
from arena.records.exchanges import Exchange, read_exchange
from arena.records.large_files import NumberedRows

_encode = json.JSONEncoder(sort_keys=True).encode


class Call(NamedTuple):
    row: int
    """Of llm_trajectory.jsonl, from 0."""
    message: int
    """Where its reply stands in the branch's messages."""
    started: float
    side: bool
    tokens: range = range(0)
    """Where its reply stands in the branch's tokens, if they are known."""


@dataclass
class Branch:
    """It holds no text, so that all of a seat's branches fit in memory. `Transcript` has one branch's."""

    calls: list[Call] = field(default_factory=list)
    _token_digest: bytes = b""

    @property
    def token_count(self) -> int:
        return self.calls[-1].tokens.stop if self.calls else 0

    def leads_to(self, tokens: Json | None) -> bool:
        """A chat template may write an earlier reply in other tokens than were sampled, and then it does not."""
        if tokens is None or not self.token_count:
            return tokens is None and not self.token_count
        return _hash(tokens["prompt_ids"][: self.token_count]) == self._token_digest

    def add(self, exchange: Exchange, tokens: Json | None) -> None:
        span = range(0)
        if tokens:
            ids = tokens["prompt_ids"] + tokens["completion_ids"]
            span, self._token_digest = range(len(tokens["prompt_ids"]), len(ids)), _hash(ids)
        self.calls.append(Call(exchange.index, len(exchange.prompt), exchange.started, exchange.side, span))


@dataclass
class Transcript:
    """The conversation at the end of a branch."""

    messages: list[Json] = field(default_factory=list)
    tools: dict[str, Json] = field(default_factory=dict)
    token_ids: list[int] = field(default_factory=list)
    """This and the next are empty where the provider gave no ids."""
    logprobs: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, branch: Branch, rows: Sequence[Json] | NumberedRows) -> Self:
        """`rows` are those in which the branch was found."""
        whole = cls()
        for call in branch.calls:
            exchange = read_exchange(call.row, rows[call.row])
            assert exchange
            whole.messages = [*exchange.prompt, exchange.reply]
            whole.tools |= exchange.tools
            if branch.token_count and (tokens := exchange.tokens):
                whole.token_ids = tokens["prompt_ids"] + tokens["completion_ids"]
                whole.logprobs += [0.0] * (call.tokens.start - len(whole.logprobs)) + tokens["completion_logprobs"]
        return whole


def find_branches(exchanges: Iterable[Exchange], *, by_tokens: bool = True) -> list[Branch]:
    """In the order of their first calls. Every call is in exactly one, and side calls share none with the others."""
    branches: list[Branch] = []
    tips: dict[bytes, list[Branch]] = {}
    for exchange in exchanges:
        tokens = exchange.tokens if by_tokens else None
        if tokens and len(tokens["completion_ids"]) != len(tokens["completion_logprobs"]):
            tokens = None
        prefixes = [bytes([exchange.side])]
        for message in exchange.prompt:
            prefixes.append(hashlib.sha256(prefixes[-1] + _digest(message)).digest())
        branch = _take_longest(tips, prefixes, tokens)
        if branch is None:
            branches.append(branch := Branch())
        branch.add(exchange, tokens)
        tips.setdefault(hashlib.sha256(prefixes[-1] + _digest(exchange.reply)).digest(), []).append(branch)
    return branches


def _take_longest(tips: dict[bytes, list[Branch]], prefixes: list[bytes], tokens: Json | None) -> Branch | None:
    for prefix in reversed(prefixes):
        for place, branch in enumerate(tips.get(prefix, ())):
            if branch.leads_to(tokens):
                return tips[prefix].pop(place)
    return None


def _digest(message: Json) -> bytes:
    """Blind to what agents change when they send a reply back: outer spaces, call ids, and the layout of JSON."""
    calls = [
        [call["function"]["name"], _parsed(call["function"]["arguments"])] for call in message.get("tool_calls", [])
    ]
    head = _encode([message["role"], calls]) if calls else repr(message["role"])
    return hashlib.sha256((head + str(message["content"]).strip()).encode(errors="surrogatepass")).digest()


def _hash(token_ids: list[int]) -> bytes:
    return hashlib.sha256(_encode(token_ids).encode()).digest()


def _parsed(arguments: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(arguments)
    return arguments
