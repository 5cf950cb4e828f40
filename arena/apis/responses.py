"""OpenAI Responses."""

from collections.abc import Iterable, Iterator

from arena.apis.base import Api, Json, Usage, assistant, chat_call, chat_tool, text_of
from arena.apis.chat import openai_url

_CALLS = ("function_call", "custom_tool_call")
_WEB_TOOLS = ("web_search", "mcp", "code_interpreter")
FREE_FORM = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
"""The parameters of a `custom` tool, whose input is free text, when it must be written as a function."""


class Responses(Api):
    name = "openai-responses"
    route = "/v1/responses"
    count_route = "/v1/responses/input_tokens"

    def url(self, base: str, path: str) -> str:
        return openai_url(base, path)

    def auth(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def with_effort(self, body: Json, effort: str) -> Json:
        return {**body, "reasoning": {**(body.get("reasoning") or {}), "effort": effort}}

    def web_tools(self, body: Json) -> list[str]:
        hosted = (tool for tool in tools_of(body) if (tool.get("environment") or {}).get("type", "local") != "local")
        return [t["type"] for t in tools_of(body) if str(t.get("type")).startswith(_WEB_TOOLS)] + [
            t["type"] for t in hosted
        ]

    def assemble(self, events: Iterable[Json]) -> Json:
        whole: Json = {}
        items: dict[int, Json] = {}
        for event in events:
            kind, index = str(event.get("type")), event.get("output_index", 0)
            if isinstance(event.get("response"), dict):
                whole = event["response"]
            elif kind in ("response.output_item.added", "response.output_item.done"):
                items[index] = dict(event["item"])
            elif kind == "response.output_text.delta":
                item = items.setdefault(index, {"type": "message", "role": "assistant"})
                item["content"] = [{"type": "output_text", "text": text_of(item.get("content")) + event["delta"]}]
            elif kind == "response.function_call_arguments.delta" and index in items:
                items[index]["arguments"] = items[index].get("arguments", "") + event["delta"]
            elif kind == "error":
                whole = {**whole, "error": event.get("error") or event}
        return {**whole, "output": whole.get("output") or list(items.values())}

    def disassemble(self, response: Json) -> Iterator[Json | str]:
        def events() -> Iterator[Json]:
            yield {
                "type": "response.created",
                "response": {**response, "status": "in_progress", "output": [], "usage": None},
            }
            for index, item in enumerate(response["output"]):
                yield from ({**event, "output_index": index} for event in _item_events(item))
            yield {"type": f"response.{response.get('status') or 'completed'}", "response": response}

        return ({**event, "sequence_number": number} for number, event in enumerate(events()))

    def usage(self, response: Json) -> Usage | None:
        if not (usage := response.get("usage")):
            return None
        return Usage(
            input=usage["input_tokens"],
            output=usage["output_tokens"],
            cache_read=(usage.get("input_tokens_details") or {}).get("cached_tokens") or 0,
            reasoning=(usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
        )

    def chat_prompt(self, request: Json) -> list[Json]:
        system = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
        given = request["input"]
        return system + ([{"role": "user", "content": given}] if isinstance(given, str) else _as_chat(given))

    def chat_reply(self, response: Json) -> Json:
        return next(iter(_as_chat(response["output"])), assistant("", []))

    def chat_tools(self, request: Json) -> list[Json]:
        return [
            chat_tool(
                tool["name"],
                tool.get("description") or "",
                FREE_FORM if tool["type"] == "custom" else tool.get("parameters"),
            )
            for tool in tools_of(request)
            if tool.get("type") in ("function", "custom")
        ]

    def reasoning(self, response: Json) -> str:
        thoughts = [item for item in response["output"] if item.get("type") == "reasoning"]
        return "\n".join(text_of(item.get("summary") or item.get("content")) for item in thoughts)


def tools_of(request: Json) -> Iterator[Json]:
    """Tools may also stand in the input, and in namespaces."""
    given = request.get("input")
    for holder in (request, *(given if isinstance(given, list) else ())):
        for tool in holder.get("tools") or []:
            yield from tool["tools"] if tool.get("type") == "namespace" else [tool]


def _item_events(item: Json) -> Iterator[Json]:
    about = {"item_id": item.get("id")}
    empty = {key: type(item[key])() for key in ("content", "arguments", "input") if item.get(key) is not None}
    yield {"type": "response.output_item.added", "item": {**item, **empty}}
    if item["type"] == "function_call":
        yield {"type": "response.function_call_arguments.delta", **about, "delta": item["arguments"]}
        yield {"type": "response.function_call_arguments.done", **about, "arguments": item["arguments"]}
    for index, part in enumerate(item["content"] if item["type"] == "message" else []):
        place, text = {**about, "content_index": index}, part.get("text") or ""
        yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
        yield {"type": "response.output_text.delta", **place, "delta": text}
        yield {"type": "response.output_text.done", **place, "text": text}
        yield {"type": "response.content_part.done", **place, "part": part}
    yield {"type": "response.output_item.done", "item": item}


def _as_chat(items: list[Json]) -> list[Json]:
    messages: list[Json] = []
    for item in items:
        kind = item.get("type", "message")
        if kind in _CALLS:
            if not messages or messages[-1]["role"] != "assistant":
                messages.append(assistant("", []))
            arguments = item["arguments"] if kind == "function_call" else {"input": item["input"]}
            messages[-1].setdefault("tool_calls", []).append(chat_call(item["call_id"], item["name"], arguments))
        elif kind.removesuffix("_output") in _CALLS:
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": text_of(item["output"])})
        elif kind == "message":
            messages.append({"role": item["role"].replace("developer", "system"), "content": text_of(item["content"])})
    return messages
