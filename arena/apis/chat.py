"""OpenAI Chat Completions."""

from collections.abc import Iterable, Iterator

from arena.apis.base import ChatApi, Json, Usage, assistant, chat_call, text_of

_WHOLE = ("role", "id", "type", "name", "finish_reason")
"""Strings that a stream repeats rather than continues."""


class ChatCompletions(ChatApi):
    name = "openai-completions"
    route = "/v1/chat/completions"
    has_schemas = True

    def url(self, base: str, path: str) -> str:
        return openai_url(base, path)

    def auth(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def with_effort(self, body: Json, effort: str) -> Json:
        return {**body, "reasoning_effort": effort}

    def with_usage(self, body: Json) -> Json:
        if not body.get("stream"):
            return body
        return {**body, "stream_options": {**(body.get("stream_options") or {}), "include_usage": True}}

    def web_tools(self, body: Json) -> list[str]:
        hosted = [
            tool["type"] for tool in body.get("tools") or [] if tool.get("type") not in ("function", "custom", None)
        ]
        return hosted + [
            key for key in ("web_search_options", "search_parameters", "plugins") if body.get(key) is not None
        ]

    def assemble(self, events: Iterable[Json]) -> Json:
        whole: Json = {}
        choices: dict[int, Json] = {}
        for event in events:
            whole |= {key: value for key, value in event.items() if value is not None}
            for piece in event.get("choices") or []:
                renamed = {"message" if key == "delta" else key: value for key, value in piece.items()}
                _merge(choices.setdefault(piece.get("index", 0), {}), renamed)
        return {**whole, "object": "chat.completion", "choices": list(choices.values())}

    def disassemble(self, response: Json) -> Iterator[Json | str]:
        head = {key: value for key, value in response.items() if key != "usage"} | {"object": "chat.completion.chunk"}
        for choice in response["choices"]:
            delta = dict(choice["message"])
            if calls := delta.get("tool_calls"):
                delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
            rest = {key: value for key, value in choice.items() if key != "message"}
            yield {**head, "choices": [{**rest, "delta": delta, "finish_reason": None}]}
            yield {
                **head,
                "choices": [{"index": choice["index"], "delta": {}, "finish_reason": choice["finish_reason"]}],
            }
        yield {**head, "choices": [], "usage": response.get("usage")}
        yield "[DONE]"

    def usage(self, response: Json) -> Usage | None:
        if not (usage := response.get("usage")):
            return None
        return Usage(
            input=usage["prompt_tokens"],
            output=usage["completion_tokens"],
            cache_read=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            reasoning=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
        )

    def chat_prompt(self, request: Json) -> list[Json]:
        return [_plain(message) for message in request["messages"]]

    def chat_reply(self, response: Json) -> Json:
        return _plain({**response["choices"][0]["message"], "role": "assistant"})

    def chat_tools(self, request: Json) -> list[Json]:
        return [tool for tool in request.get("tools") or [] if "function" in tool]

    def reasoning(self, response: Json) -> str:
        message = response["choices"][0]["message"]
        return text_of(message.get("reasoning_content") or message.get("reasoning"))

    def request(self, model: str, system: str, messages: list[Json], tool: Json) -> Json:
        return {"model": model, "messages": [{"role": "system", "content": system}, *messages], "tools": [tool]}

    def follow_up(self, response: Json, result: str) -> list[Json]:
        message = {key: value for key, value in response["choices"][0]["message"].items() if value}
        answers = [{"role": "tool", "tool_call_id": c["id"], "content": result} for c in message.get("tool_calls", [])]
        return [{"role": "assistant", "content": "", **message}, *(answers or [{"role": "user", "content": result}])]

    def with_schema(self, body: Json, schema: Json) -> Json:
        asked = {"response_format": {"type": "json_schema", "json_schema": {"name": "move", "schema": schema}}}
        return {key: value for key, value in body.items() if key != "tools"} | asked


def openai_url(base: str, path: str) -> str:
    """OpenAI's base URLs end in their version, unless they are a bare host."""
    return base + (path.removeprefix("/v1") if base.count("/") > 2 else path)


def _merge(into: Json, piece: Json) -> None:
    for key, value in piece.items():
        old = into.get(key)
        if key == "tool_calls":
            calls = into[key] = old or []
            for call in value or []:
                known = next((c for c in calls if "index" in call and c.get("index") == call["index"]), None)
                if known is None:
                    calls.append(known := {})
                _merge(known, call)
        elif isinstance(value, dict):
            into[key] = old or {}
            _merge(into[key], value)
        elif isinstance(value, str) and isinstance(old, str):
            into[key] = (value or old) if key in _WHOLE else old + value
        elif isinstance(value, list) and isinstance(old, list):
            into[key] = old + value
        elif value is not None or key not in into:
            into[key] = value


def _plain(message: Json) -> Json:
    role, text = message["role"], text_of(message.get("content"))
    if role == "assistant":
        calls = [c for c in message.get("tool_calls") or [] if "function" in c]
        return assistant(text, [chat_call(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in calls])
    if role == "tool":
        return {"role": role, "tool_call_id": message["tool_call_id"], "content": text}
    return {"role": "system" if role == "developer" else role, "content": text}
