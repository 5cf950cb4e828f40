"""From an `llm` entry and its provider to that seat's API and settings."""

from arena.agents.llm.settings import MEMORY_TOKENS, LlmSettings
from arena.config.files import read_text
from arena.config.roster import RosterEntry
from arena.errors import InputError
from arena.model_apis.formats.chat import TRANSLATED_PARAMS
from arena.plan.provider import CHAT, RESPONSES, Provider

LLM_KEYS = ("protocol", "params", "system", "memory_tokens", "style")
_NOT_WITH_BRIEF = ("protocol", "system", "instructions", "memory_tokens")


def llm_api(provider: Provider, effort: str | None) -> str:
    """The provider's own, so that nothing is lost in translation; else chat."""
    return RESPONSES if provider.needs_responses(tools=True, effort=effort) else next(iter(provider.apis), CHAT)


def llm_settings(entry: RosterEntry, provider: Provider, api: str, usual_memory: int | None) -> LlmSettings:
    if api not in provider.apis and (lost := [name for name in entry.params if name not in TRANSLATED_PARAMS]):
        raise InputError(
            f"params: '{lost[0]}' cannot be carried to {provider.name}; choose from: {', '.join(TRANSLATED_PARAMS)}"
        )
    system = read_text(entry.system) if entry.system else None
    if system is not None and not system.strip():
        raise InputError(f"{entry.system} is empty; write the system prompt in it, or remove `system`")
    relayed = provider.name in ("openrouter", "litellm_proxy") or not provider.apis
    if entry.style == "brief" and (stray := [key for key in _NOT_WITH_BRIEF if getattr(entry, key) is not None]):
        raise InputError(f"`style: brief` has its own short prompt, and no past; remove '{stray[0]}'")
    settings = LlmSettings(
        protocol=entry.protocol or "auto",
        params=entry.params,
        system=system,
        memory_tokens=(usual_memory or MEMORY_TOKENS) if entry.memory_tokens is None else entry.memory_tokens,
        can=provider.can,
        takes_schemas=provider.name != "deepseek",  # whatever LiteLLM's table says
        marks_cache=api == CHAT and relayed and "claude" in provider.model,
    )
    return settings.brief() if entry.style == "brief" else settings
