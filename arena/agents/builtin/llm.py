"""`llm`: a model with no harness around it. It sees its turn, and answers with a move."""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Self

import aiohttp

from arena.agents.builtin.llm_moves import TOOL, move_schema, read_move
from arena.agents.builtin.player import Player
from arena.agents.client import patiently
from arena.agents.context import SeatContext
from arena.apis import CHAT_APIS
from arena.errors import SeatError
from arena.records.events import Json

MAX_HISTORY = 16_000
"""Characters of earlier turns that are kept."""
TRIES = 6


class _Rejected(SeatError):
    """The provider will not take the request as it is."""


@dataclass
class _Turn:
    seen: Json
    replies: list[Json] = field(default_factory=list)
    """The model's answers and ours, in the API's own form, so that its reasoning goes back to it intact."""


class Llm(Player):
    async def connect(self, sandbox: SeatContext, role: str) -> Self:
        self._api = CHAT_APIS[str(sandbox.api)]
        self._history: list[_Turn] = []
        self._use_schema = False
        return await super().connect(sandbox, role)

    async def take(self, turn: Json) -> Json | None:
        events = [event["payload"].get("text") for event in turn["events"]][-20:]
        seen = {"events": events, "observation": turn["observation"], "legal_actions": turn["legal_actions"]}
        self._forget()
        self._history.append(current := _Turn(seen))
        for _ in range(2):
            response = await self._ask(turn)
            try:
                reply = self._api.chat_reply(response)
            except (LookupError, TypeError, AttributeError):
                raise SeatError(f"the model's answer is no {self._api.name} response: {response!s:.200}") from None
            for kind, text in (("agent_thought", self._api.reasoning(response)), ("agent_message", reply["content"])):
                if text:
                    self.context.record({"type": kind, "text": text})
            if (move := read_move(reply)) is None:
                self._use_schema = self._api.has_schemas
                problem = 'That was no move. Answer with one legal action, such as {"verb": "...", "args": {...}}.'
                current.replies += self._api.follow_up(response, problem)
                continue
            answer = await self.send(turn, move)
            current.replies += self._api.follow_up(
                response, "Accepted." if answer["ok"] else f"Refused: {answer['error']}"
            )
            following: Json = answer["next"]
            if answer["ok"] or following["request_id"] != turn["request_id"]:
                return following
        return None

    def _forget(self) -> None:
        """Drop half at a time, so that the start of the prompt, which providers cache, seldom changes."""
        while len(json.dumps(self._messages())) > MAX_HISTORY:
            del self._history[: (len(self._history) + 1) // 2]

    def _messages(self) -> list[Json]:
        said: set[str] = set()

        def once(value: object) -> object:
            """Long text, such as a game's rules, need not be repeated while an earlier turn still shows it."""
            if isinstance(value, dict):
                return {key: once(item) for key, item in value.items()}
            if isinstance(value, str) and len(value) > 200:
                if value in said:
                    return "(as before)"
                said.add(value)
            return value

        return [
            m
            for turn in self._history
            for m in ({"role": "user", "content": json.dumps(once(turn.seen))}, *turn.replies)
        ]

    async def _ask(self, turn: Json) -> Json:
        body = self._api.request(str(self.context.model), self.context.briefing, self._messages(), TOOL)
        if self._use_schema:
            return await self._post(self._api.with_schema(body, move_schema(turn["legal_actions"])))
        try:
            return await self._post(body)
        except _Rejected as error:
            if not (self._api.has_schemas and "tool" in str(error).lower()):
                raise
            self._use_schema = True
            return await self._ask(turn)

    async def _post(self, body: Json) -> Json:
        wiring, patience = self.context.wiring, aiohttp.ClientTimeout()  # the proxy and the deadline bound the call
        url, headers = f"http://127.0.0.1:{wiring.proxy_port}{self._api.route}", self._api.auth(wiring.proxy_token)
        for attempt in range(TRIES):
            response = await patiently(
                self.context.client.http, "POST", url, b"", json=body, headers=headers, timeout=patience
            )
            text = response.body.decode(errors="replace")
            problem = f"the model answered HTTP {response.status}: {text:.300}"
            if response.status == 200:
                try:
                    return dict(json.loads(text))
                except (ValueError, TypeError):
                    break
            if response.status < 500 and response.status not in (408, 429):
                raise _Rejected(problem)
            if attempt < TRIES - 1:
                asked = response.headers.get("retry-after", "")
                await asyncio.sleep(min(int(asked), 60) if asked.isdecimal() else 0.5 * 2**attempt)
        raise SeatError(problem)
