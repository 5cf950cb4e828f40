"""A seat's model calls as branches: chains of calls, each of which extends the one before."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.records.events import Json
from arena.records.exchanges import Exchange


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
    messages: list[Json] = field(default_factory=list)
    tools: dict[str, Json] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    token_ids: list[int] = field(default_factory=list)
    """This and the next are empty where the provider gave no ids."""
    logprobs: list[float] = field(default_factory=list)

    def leads_to(self, tokens: Json | None) -> bool:
        """A chat template may write an earlier reply in other tokens than were sampled, and then it does not."""
        if tokens is None or not self.token_ids:
            return tokens is None and not self.token_ids
        return bool(tokens["prompt_ids"][: len(self.token_ids)] == self.token_ids)

    def add(self, exchange: Exchange, tokens: Json | None) -> None:
        self.messages = [*exchange.prompt, exchange.reply]
        self.tools |= {str(tool["function"].get("name")): tool for tool in exchange.tools}
        span = range(0)
        if tokens:
            given, sampled = tokens["prompt_ids"][len(self.token_ids) :], tokens["completion_ids"]
            self.token_ids += given + sampled
            span = range(len(self.token_ids) - len(sampled), len(self.token_ids))
            self.logprobs += [0.0] * len(given) + tokens["completion_logprobs"]
        self.calls.append(Call(exchange.index, len(self.messages) - 1, exchange.started, exchange.side, span))


def find_branches(exchanges: Iterable[Exchange], *, by_tokens: bool = True) -> list[Branch]:
    """In the order of their first calls. Every call is in exactly one."""
    branches: list[Branch] = []
    tips: dict[bytes, list[Branch]] = {}
    digests: dict[int, bytes] = {}  # by identity: `read_exchanges` keeps one copy of each message of a prompt
    for exchange in exchanges:
        tokens = exchange.tokens if by_tokens else None
        if tokens and len(tokens["completion_ids"]) != len(tokens["completion_logprobs"]):
            tokens = None
        prefixes = [b""]
        for message in exchange.prompt:
            if id(message) not in digests:
                digests[id(message)] = _digest(message)
            prefixes.append(hashlib.sha256(prefixes[-1] + digests[id(message)]).digest())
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
    gist = [message["role"], str(message["content"]).strip(), calls]
    return hashlib.sha256(json.dumps(gist, sort_keys=True).encode()).digest()


def _parsed(arguments: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(arguments)
    return arguments
