"""What a roster entry, and its provider, decide about an `llm` seat."""

from dataclasses import dataclass, field, replace
from typing import Self

from arena.model_apis.base import Json
from arena.model_apis.catalog import Capabilities

MEMORY_TOKENS = 4000


@dataclass(frozen=True)
class LlmSettings:
    protocol: str = "auto"
    params: Json = field(default_factory=dict)
    system: str | None = None
    """The template that replaces the benchmark's."""
    memory_tokens: int = MEMORY_TOKENS
    is_brief: bool = False
    """Whether each turn is a conversation of its own, in the world's few words if it has any."""
    can: Capabilities = field(default_factory=Capabilities)
    takes_schemas: bool = True
    """If not, the protocol `json` asks for any JSON object."""
    marks_cache: bool = False
    """Whether caching must be asked for on a chat message, as it must for Claude behind a gateway or a cloud."""

    def brief(self) -> Self:
        return replace(self, is_brief=True, protocol="text", memory_tokens=0)
