"""What arena needs to know about a model API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

Json = dict[str, Any]


@dataclass(frozen=True)
class Usage:
    input: int
    """Every prompt token, the cached ones too."""
    output: int
    """Every generated token, reasoning too."""
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


class Api(ABC):
    name: ClassVar[str]
    """As in a manifest's `api_protocol`."""
    route: ClassVar[str]
    count_route: ClassVar[str | None] = None
    efforts: ClassVar[tuple[str, ...]] = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

    def serves(self, path: str) -> bool:
        return path in (self.route, self.count_route)

    def counts_tokens(self, path: str) -> bool:
        return path == self.count_route

    def model_of(self, path: str, body: Json) -> object:
        return body.get("model")

    def with_model(self, path: str, body: Json, model: str) -> tuple[str, Json]:
        return path, {**body, "model": model}

    def streams(self, path: str, body: Json) -> bool:
        return bool(body.get("stream"))

    @abstractmethod
    def url(self, base: str, path: str) -> str:
        """Where a call to our `path` goes, for a base URL as that provider's users write it."""

    @abstractmethod
    def auth(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def with_effort(self, body: Json, effort: str) -> Json: ...

    def with_usage(self, body: Json) -> Json:
        """The request, changed if need be so that the answer reports its usage."""
        return body

    @abstractmethod
    def web_tools(self, body: Json) -> list[str]:
        """What in the request would have the provider reach the web on the agent's behalf."""

    @abstractmethod
    def assemble(self, events: Iterable[Json]) -> Json:
        """The response that a stream adds up to, so far."""

    @abstractmethod
    def disassemble(self, response: Json) -> Iterator[Json | str]:
        """The events of a stream that adds up to this response."""

    @abstractmethod
    def usage(self, response: Json) -> Usage | None: ...

    @abstractmethod
    def chat_prompt(self, request: Json) -> list[Json]:
        """The conversation as OpenAI chat messages, without reasoning: the form that trainers read."""

    @abstractmethod
    def chat_reply(self, response: Json) -> Json: ...

    @abstractmethod
    def chat_tools(self, request: Json) -> list[Json]: ...

    @abstractmethod
    def reasoning(self, response: Json) -> str: ...


class ChatApi(Api):
    """An API in which the `llm` agent can hold a conversation."""

    has_schemas: ClassVar[bool] = False

    @abstractmethod
    def request(self, model: str, system: str, messages: list[Json], tool: Json) -> Json: ...

    @abstractmethod
    def follow_up(self, response: Json, result: str) -> list[Json]:
        """The messages that carry the model's reply and our answer to it."""

    def with_schema(self, body: Json, schema: Json) -> Json:
        """The request, asking for JSON in place of a tool call. Only if `has_schemas`."""
        return body


def text_of(content: Any) -> str:
    """The text of a message's content, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if isinstance(block, dict) and block.get("text"))
    return content if isinstance(content, str) else ""


def chat_call(call_id: str, name: str, arguments: Any) -> Json:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": encoded or "{}"}}


def chat_tool(name: str, description: str, parameters: Json | None) -> Json:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters or {}}}


def assistant(text: str, calls: list[Json]) -> Json:
    return {"role": "assistant", "content": text, **({"tool_calls": calls} if calls else {})}
