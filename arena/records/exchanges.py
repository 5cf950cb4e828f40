"""A seat's model calls as a trainer takes them: chat messages.

Each call repeats the conversation so far, so whoever reads many must not keep them.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from arena.model_apis import api_for
from arena.records.events import Json
from arena.records.side_calls import is_side_call


@dataclass(frozen=True)
class Exchange:
    index: int
    """Its row in llm_trajectory.jsonl, from 0."""
    request: Json
    prompt: list[Json]
    reply: Json
    tools: dict[str, Json]
    """By name."""
    response: Json
    tokens: Json | None
    """Ids and log-probabilities, if the seat asked for them."""
    started: float
    side: bool
    """Whether the agent made it for its own housekeeping, such as a title or a summary."""


class _Candidate(NamedTuple):
    row: int
    request_digest: bytes
    call_ids: set[str]


def purpose(side: bool) -> Json:
    return {"call_purpose": "side" if side else "agent"}


def read_exchanges(rows: Iterable[Json]) -> Iterator[Exchange]:
    """Every call that the model answered in full."""
    return (exchange for index, row in enumerate(rows) if (exchange := read_exchange(index, row)))


def started_at(row: Json) -> float:
    return datetime.fromisoformat(row["request"]["timestamp"]).timestamp()


def select_rows(exchanges: Iterable[Exchange]) -> set[int]:
    """By the rules of BenchFlow's validator: of equal requests one counts, and a tool call must have been used."""
    candidates, last_answer = list[_Candidate](), dict[str, int]()
    for exchange in exchanges:
        answered = (message["tool_call_id"] for message in exchange.prompt if message["role"] == "tool")
        last_answer |= dict.fromkeys(last_answer.keys() & answered, exchange.index)
        call_ids = {call["id"] for call in exchange.reply.get("tool_calls", [])}
        last_answer |= dict.fromkeys(call_ids - last_answer.keys(), -1)
        digest = hashlib.sha256(json.dumps(exchange.request, sort_keys=True).encode()).digest()
        candidates.append(_Candidate(exchange.index, digest, call_ids))

    def used(candidate: _Candidate) -> bool:
        return any(last_answer[call] > candidate.row for call in candidate.call_ids)

    chosen: dict[bytes, _Candidate] = {}
    for candidate in candidates:
        rival = chosen.get(candidate.request_digest)
        if rival is None or used(candidate) or not used(rival):
            chosen[candidate.request_digest] = candidate
    return {one.row for one in chosen.values() if not one.call_ids or used(one) or one is candidates[-1]}


def read_exchange(index: int, row: Json) -> Exchange | None:
    request, response, facts = row["request"]["body"], row["response"]["body"], row["metadata"]
    api = api_for(row["request"]["path"])
    if api is None or facts.get("error") or facts.get("aborted") or facts["call_type"] != "completion":
        return None
    try:
        prompt, reply = api.chat_prompt(request), api.chat_reply(response)
        tools = {str(tool["function"].get("name")): tool for tool in api.chat_tools(request)}
    except (LookupError, TypeError, AttributeError):  # the agent and the provider may send any JSON
        return None
    tokens, side = _masked(facts.get("tokens")), is_side_call(row, prompt)
    # Trainers allow a system message in first place only.
    prompt = [{**m, "role": "user"} if n and m["role"] == "system" else m for n, m in enumerate(prompt)]
    return Exchange(index, request, prompt, reply, tools, response, tokens, started_at(row), side)


def _masked(tokens: Json | None) -> Json | None:
    """With the masks that trainers expect: they learn from the completion only."""
    if not tokens or tokens["prompt_ids"] is None or tokens["completion_ids"] is None:
        return None
    return tokens | {
        "prompt_mask": [0] * len(tokens["prompt_ids"]),
        "completion_mask": [1] * len(tokens["completion_ids"]),
    }
