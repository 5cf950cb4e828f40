"""Finds where a seat's model is served, and with which key."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from arena.apis.prices import Price, find_price, model_table
from arena.config.roster import RosterEntry
from arena.errors import InputError, suggest

CHAT, MESSAGES = "openai-completions", "anthropic-messages"


@dataclass(frozen=True)
class _Known:
    url: str | None
    """None for servers that people run themselves."""
    apis: tuple[str, ...] = (CHAT,)


_KNOWN = {
    "openai": _Known("https://api.openai.com/v1"),
    "anthropic": _Known("https://api.anthropic.com", (MESSAGES,)),
    "deepseek": _Known("https://api.deepseek.com/v1"),
    "groq": _Known("https://api.groq.com/openai/v1"),
    "mistral": _Known("https://api.mistral.ai/v1"),
    "openrouter": _Known("https://openrouter.ai/api/v1"),
    "xai": _Known("https://api.x.ai/v1"),
    "hosted_vllm": _Known(None),
    "vllm": _Known(None),
}


@dataclass(frozen=True)
class Provider:
    """Only a seat's proxy is ever given this."""

    name: str
    model: str
    """As the provider calls it."""
    api: str
    base_url: str
    price: Price | None
    key: str = field(repr=False)
    """Empty for a server that needs none."""
    missing_key: str | None
    """The variable that should hold a key and does not. A dry run warns of it, and a run refuses."""


def find_provider(entry: RosterEntry, model: str, agent_api: str) -> Provider:
    """`agent_api` is the API that the agent speaks, or "" if it can speak whichever the provider does."""
    name, model = _split(model, agent_api, own_server=entry.api_base is not None)
    known, prefix = _KNOWN[name], name.upper()
    api = agent_api or known.apis[0]
    if api not in known.apis:
        raise InputError(f"this agent speaks {api}, which {name} does not serve; choose a model of another provider")
    custom = entry.api_base or os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE")
    if not (base := custom or known.url):
        raise InputError(f"{name} has no address; give this entry an api_base, or set {prefix}_API_BASE")
    _check_url(base, "api_base" if entry.api_base else f"{prefix}_BASE_URL")
    variable = entry.api_key_env or f"{prefix}_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has; set it again")
    missing = variable if not key and (entry.api_key_env or (known.url and not entry.api_base)) else None
    return Provider(name, model, api, base.rstrip("/"), find_price(name, model), key, missing)


def _split(model: str, agent_api: str, own_server: bool) -> tuple[str, str]:
    prefix, _, rest = model.partition("/")
    if rest and prefix.lower() in _KNOWN:
        return prefix.lower(), rest
    if rest and not own_server:
        raise InputError(
            f"unknown provider '{prefix}' (for a server of your own, add api_base); {suggest(prefix, _KNOWN)}"
        )
    listed = model_table().get(model, {}).get("litellm_provider")
    if listed in _KNOWN and not (own_server and agent_api):
        return listed, model
    return "anthropic" if agent_api == MESSAGES or (not agent_api and model.startswith("claude")) else "openai", model


def _check_url(url: str, source: str) -> None:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return
    except ValueError:
        pass
    raise InputError(f"{source} must be a URL such as http://127.0.0.1:8080/v1, with no password in it")
