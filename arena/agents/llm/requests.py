"""How a model is asked for a move, and what is done about a server that will not be asked so."""

import re

from arena.agents.llm.schemas import MoveTool, move_schema
from arena.agents.llm.settings import LlmSettings
from arena.model_apis import CHAT, GEMINI, MESSAGES, RESPONSES
from arena.model_apis.base import Api, Json
from arena.model_apis.failures import Failure


class Requests:
    def __init__(self, api: Api, model: str, effort: str | None, system: str, settings: LlmSettings) -> None:
        self.api, self.tool = api, MoveTool()
        self.path = api.with_model(api.route, {}, model)[0]
        self._model, self._effort, self.system, self._settings = model, effort, system, settings
        first = "tools" if settings.can.calls_tools else "json"
        self.protocol = first if settings.protocol == "auto" else settings.protocol
        self.concessions: list[str] = [] if settings.takes_schemas else ["json_object"]
        """What its server has made it give up. docs/llm.md lists them."""

    def how_to_answer(self, legal_actions: list[Json]) -> str:
        has_args = any(own.get("args") for own in legal_actions)
        move = '{"verb": "...", "args": {...}}' if has_args else '{"verb": "..."}'
        return {
            "tools": "Answer each turn with one call of the tool move.",
            "json": f'Answer with JSON only: {{"action": {move}}}',
            "text": f'Choose one. End your answer with "Final answer:" and that action{" with its args" * has_args}.',
        }[self.protocol]

    def body(self, messages: list[Json], legal_actions: list[Json]) -> Json:
        api, system = self.api, self.system
        if "no_system_role" in self.concessions:
            messages, system = [api.message("user", f"{system}\n\n{messages[0]['content']}"), *messages[1:]], ""
        if self._settings.marks_cache:
            marked = {"type": "text", "text": messages[-1]["content"], "cache_control": {"type": "ephemeral"}}
            messages = [*messages[:-1], {**messages[-1], "content": [marked]}]
        body = api.request(self._model, system, messages, self.tool.to_json() if self.protocol == "tools" else None)
        if self.protocol == "json" and api is CHAT and "json_object" in self.concessions:
            body["response_format"] = {"type": "json_object"}
        elif self.protocol == "json":
            body = api.with_schema(body, move_schema(legal_actions))
        return api.with_params(body | self._for_the_model(body), self._settings.params)

    def follow_up(self, response: Json | None, said: str, text: str) -> list[Json]:
        """The model's reply and our answer. `response` is given if the reply is a tool call that held a move.

        The next turn is that call's result, since many templates take no user's message after a tool's.
        """
        if response and "no_tool_role" not in self.concessions:
            return self.api.follow_up(response, text)
        return [self.api.message("assistant", said or "(no move)"), self.api.message("user", text)]

    def give_up_tools(self) -> bool:
        """False if they are not in use, or the roster asked for them."""
        if can := self._settings.protocol == "auto" and self.protocol == "tools":
            self.protocol = "json"
        return can

    def concede(self, failure: Failure, error: str, messages: list[Json]) -> bool:
        """Ask for less after this refusal. False if there is nothing to give up that it could be about."""
        of_tools, of_json = (re.search(words, error, re.I) for words in ("tool|function", "response.?format|schema"))
        if self.api is CHAT:
            answered_a_call = any(message["role"] == "tool" for message in messages)
            for concession, helps in (
                ("no_tool_role", answered_a_call and (failure is Failure.TEMPLATE or of_tools)),
                (
                    "no_system_role",
                    failure is Failure.TEMPLATE and re.search("system|alternate|developer", error, re.I),
                ),
                ("json_object", self.protocol == "json" and of_json),
            ):
                if helps and concession not in self.concessions:
                    self.concessions.append(concession)
                    return True
        if self._settings.protocol == "auto" and self.protocol == "json" and of_json:
            self.protocol = "text"
            return True
        return bool(of_tools) and self.give_up_tools()

    def _for_the_model(self, body: Json) -> Json:
        """The proxy sets the effort itself."""
        can = self._settings.can
        if self.api is MESSAGES:
            thinking = {"thinking": {"type": "adaptive"}} if self._effort and can.thinks_only_if_asked else {}
            return {"max_tokens": min(body["max_tokens"], can.max_output_tokens or body["max_tokens"]), **thinking}
        if self.api is RESPONSES and can.reasons:  # since nothing is stored at the provider
            return {"include": ["reasoning.encrypted_content"]}
        if self.api is GEMINI and self._effort:
            level = {"thinkingLevel": self._effort} if can.thinks_in_levels else {}
            thoughts = {"includeThoughts": self._effort != "none"}
            return GEMINI.with_params(body, {"thinkingConfig": {**level, **thoughts}})
        return {}
