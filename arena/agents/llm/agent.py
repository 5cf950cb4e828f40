"""The `llm` agent's loop: show the turn, ask the model, play its move."""

import hashlib
import json
from typing import Self

import aiohttp

from arena.agents.builtin.player import Player
from arena.agents.client import patiently
from arena.agents.context import SeatContext
from arena.agents.llm.conversation import TRIES, Conversation, Reply, leaves_no_choice
from arena.agents.llm.memory import Memory
from arena.agents.llm.requests import Requests
from arena.agents.llm.settings import LlmSettings
from arena.errors import SeatError
from arena.model_apis import APIS
from arena.model_apis.base import Json
from arena.model_apis.failures import Failure, classify, error_in, status_of
from arena.world.base import World

TRIES_OF_TOOLS = 3
"""Under `auto`, a model whose first replies are all unreadable cannot call tools, and is asked for JSON."""


class Llm(Player):
    records_prompts = False

    async def connect(self, sandbox: SeatContext, role: str) -> Self:
        self._settings = settings = sandbox.llm or LlmSettings()
        self._requests = Requests(
            APIS[str(sandbox.api)], str(sandbox.model), sandbox.effort, sandbox.briefing, settings
        )
        self._memory = Memory(sandbox.alias, sandbox.briefing, settings.memory_tokens)
        brief = (sandbox.world.load() if sandbox.world else World).brief_prompt if settings.is_brief else None
        self._talk = Conversation(self._requests, self._memory, brief)
        self._readable = self._unreadable = 0
        await super().connect(sandbox, role)
        self._record_setup()
        return self

    async def take(self, turn: Json) -> Json | None:
        asked, talk = turn["request_id"], self._talk
        if (turn := await self._listen())["request_id"] != asked:
            return turn
        if leaves_no_choice(turn["legal_actions"], all_listed=self.context.world is not None):
            answer = await self.send(turn, turn["legal_actions"][0], forced=True)
            self.context.save("count", {"forced_moves": int(answer["ok"])})
            return self._after(turn, answer)
        for attempt in range(TRIES):
            if attempt and (turn := await self._listen())["request_id"] != asked:
                return turn
            talk.reply = reply = await self._ask(turn)
            if reply.move is None:
                self._note_unreadable()
                continue
            self._readable += 1
            answer = await self.send(turn, reply.move)
            if following := self._after(turn, answer):
                talk.turn_ended(in_time=answer["ok"])
                return following
            talk.refused(answer["error"])
        talk.messages = []  # a model copies its own failures
        return None

    async def _listen(self) -> Json:
        """A fresh observation with all that it has not heard, since others may have moved while it held its turn."""
        seen = await self.context.client.observe(since=self._memory.seq)
        self._memory.hear(seen["events"], seen.get("missed_events", 0))
        return seen

    def _note_unreadable(self) -> None:
        self.context.save("count", {"unreadable_replies": 1})
        self._unreadable += 1
        if not self._readable and self._unreadable >= TRIES_OF_TOOLS and self._requests.give_up_tools():
            self._start_over()
        self._talk.unreadable()

    async def _ask(self, turn: Json) -> Reply:
        requests, talk, legal_actions = self._requests, self._talk, turn["legal_actions"]
        while True:
            self.context.record({"type": "user_message", "text": talk.add_turn(turn)})
            body = requests.body(talk.messages, legal_actions)
            status, response = await self._post(body)
            if status == 200:
                return self._read(response, legal_actions)
            if (failure := classify(status, error := json.dumps(response), body)) is Failure.GARBLED:
                return Reply()
            if failure is Failure.TOO_LONG and not self._memory.shrink():
                raise SeatError(f"the rules and one turn are too long for the model: HTTP {status}: {error:.300}")
            if failure is not Failure.TOO_LONG and not requests.concede(failure, error, talk.messages):
                raise SeatError(f"the model answered HTTP {status}: {error:.300}")
            self._start_over()

    def _read(self, response: Json, legal_actions: list[Json]) -> Reply:
        api = self._requests.api
        reply = api.chat_reply(response)
        for kind, text in (("agent_thought", api.reasoning(response)), ("agent_message", reply["content"])):
            if text:
                self.context.record({"type": kind, "text": text})
        return self._talk.read(reply, legal_actions, api.was_cut(response), self.context.world is not None, response)

    async def _post(self, body: Json) -> tuple[int, Json]:
        """The proxy waits out the provider's trouble, so an error that gets here is about the request."""
        wiring, api = self.context.wiring, self._requests.api
        url, headers = f"http://127.0.0.1:{wiring.proxy_port}{self._requests.path}", api.auth(wiring.proxy_token)
        answer = await patiently(
            self.context.client.http, "POST", url, b"", json=body, headers=headers, timeout=aiohttp.ClientTimeout()
        )
        try:
            response = dict(json.loads(answer.body))
        except (ValueError, TypeError):
            return max(answer.status, 400), {"error": answer.body.decode(errors="replace")}
        error = error_in(response) if answer.status == 200 else None
        return (status_of(error), {"error": error}) if error else (answer.status, response)

    def _start_over(self) -> None:
        self._talk.messages = []
        self._record_setup()

    def _record_setup(self) -> None:
        setup = {
            "move_protocol": self._requests.protocol,
            "params": self._settings.params,
            "prompt_sha256": hashlib.sha256(self.context.briefing.encode()).hexdigest(),
            "memory_tokens": self._memory.tokens,
            **({"style": "brief"} if self._settings.is_brief else {}),
            "concessions": list(self._requests.concessions),
        }
        text = f"{self.context.seat} asks by {setup['move_protocol']}, and remembers {self._memory.tokens:,} tokens"
        self.context.save("setup", {"text": text, **setup})
