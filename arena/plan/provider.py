"""Finds where a seat's model is served, in which APIs, and with which key."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from arena.errors import InputError, suggest
from arena.model_apis.catalog import Capabilities, model_table
from arena.model_apis.failures import Failure
from arena.model_apis.prices import Price, find_price

if TYPE_CHECKING:  # a proxy needs `Provider`, and no pydantic
    from arena.config.roster import RosterEntry

CHAT, RESPONSES, MESSAGES, GEMINI = "openai-completions", "openai-responses", "anthropic-messages", "gemini"


@dataclass(frozen=True)
class _Known:
    url: str | None = None
    """None leaves it to LiteLLM, or to the user."""
    apis: tuple[str, ...] = (CHAT,)
    """What passes through. LiteLLM translates the rest."""
    keys: tuple[str, ...] = ()
    """Variables for its key, besides NAME_API_KEY."""
    own_server: bool = False
    """People run it themselves, so it has no address of its own and needs no key."""
    options: dict[str, str] = field(default_factory=dict)
    """LiteLLM's arguments, by the variable that gives each."""
    logins: tuple[str, ...] = ()
    """Variables and files of a cloud's own login, which does in place of a key."""


_AWS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION_NAME")
_KNOWN = {
    "openai": _Known("https://api.openai.com/v1", (CHAT, RESPONSES)),
    "anthropic": _Known("https://api.anthropic.com", (MESSAGES,)),
    "gemini": _Known("https://generativelanguage.googleapis.com", (GEMINI,), ("GOOGLE_API_KEY",)),
    "deepseek": _Known("https://api.deepseek.com/v1"),
    "groq": _Known("https://api.groq.com/openai/v1"),
    "mistral": _Known("https://api.mistral.ai/v1"),
    "openrouter": _Known("https://openrouter.ai/api/v1"),
    "together_ai": _Known("https://api.together.xyz/v1", keys=("TOGETHERAI_API_KEY", "TOGETHER_API_KEY")),
    "xai": _Known("https://api.x.ai/v1"),
    **dict.fromkeys(("hosted_vllm", "vllm", "lm_studio", "litellm_proxy"), _Known(own_server=True)),
    **dict.fromkeys(("ollama", "ollama_chat"), _Known("http://127.0.0.1:11434", own_server=True)),
    "azure": _Known(apis=(), options={"AZURE_API_VERSION": "api_version"}),
    "bedrock": _Known(
        apis=(),
        keys=("AWS_BEARER_TOKEN_BEDROCK",),
        options={name: name.lower() for name in _AWS} | {"AWS_PROFILE": "aws_profile_name"},
        logins=("AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "~/.aws/credentials"),
    ),
    "vertex_ai": _Known(
        apis=(),
        options={f"VERTEXAI_{part.upper()}": f"vertex_{part}" for part in ("credentials", "project", "location")},
        logins=(
            "GOOGLE_APPLICATION_CREDENTIALS",
            "VERTEXAI_CREDENTIALS",
            "~/.config/gcloud/application_default_credentials.json",
        ),
    ),
}
_MAKERS = {"claude": "anthropic", "gemini": "gemini", "gpt": "openai", "deepseek": "deepseek"}


@dataclass(frozen=True)
class Provider:
    """Only a seat's proxy is ever given this."""

    name: str
    model: str
    """As the provider calls it."""
    apis: tuple[str, ...]
    """The APIs in which a call passes through, the provider's main one first."""
    base_url: str
    """Empty where LiteLLM knows it."""
    price: Price | None = None
    key: str = field(default="", repr=False)
    """Empty for a server that needs none."""
    missing_key: str | None = None
    """The variable that should hold a key and does not. A dry run warns of it, and a run refuses."""
    custom: bool = False
    """The user gave its address."""
    guessed: bool = False
    """It may turn out to speak OpenAI chat only."""
    logprobs: bool = False
    options: dict[str, str] = field(default_factory=dict, repr=False)
    key_variable: str = ""
    """Where its key, or its cloud's login, came from or should."""
    can: Capabilities = field(default_factory=Capabilities)
    exact: bool = False
    """The user chose sampling settings, so LiteLLM must refuse one that it cannot send, and not drop it."""

    @property
    def title(self) -> str:
        return f"{self.name} at {urlsplit(self.base_url).netloc}" if self.custom else self.name

    @cached_property
    def key_id(self) -> str:
        """The same for all seats that share a rate limit, and no secret."""
        account = (urlsplit(self.base_url).netloc or self.name, self.key, sorted(self.options.items()))
        return hashlib.sha256(repr(account).encode()).hexdigest()[:32]

    def needs_responses(self, *, tools: bool, effort: object) -> bool:
        return RESPONSES in self.apis and self.can.needs_responses(tools=tools, effort=effort)

    def translates(self, api: str, effort: str | None) -> bool:
        """Whether an agent that speaks this API should expect LiteLLM to carry its calls."""
        return api not in self.apis or (api == CHAT and self.needs_responses(tools=True, effort=effort))

    def explain(self, failure: Failure, error: str) -> str:
        """The cause and the fix of a failure that waiting cannot mend."""
        address = " or its address" if self.custom else ""
        cause, fix = {
            Failure.KEY: ("refused the key", f"Set {self.key_variable} to a key that may use {self.model}"),
            Failure.CREDIT: ("has no credit for this key", f"Add credit, or set {self.key_variable} to another key"),
            Failure.MODEL: (
                f"has no model {self.model}",
                f"If its name{address} is wrong, correct that and start anew",
            ),
            Failure.CERTIFICATE: ("has a certificate that is not trusted", "Name your CA's file in SSL_CERT_FILE"),
        }[failure]
        return f"{self.title} {cause} ({error}). {fix}"

    @property
    def is_on_loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        return host in ("localhost", "::1", "0.0.0.0") or bool(re.fullmatch(r"127(\.\d+)+", host))

    @property
    def secrets(self) -> list[str]:
        """Short placeholders such as `none` are not keys."""
        options = (value for name, value in self.options.items() if "key" in name or "token" in name)
        return [secret for secret in (self.key, *options) if len(secret) >= 8]


def find_provider(entry: "RosterEntry", model: str, agent_api: str) -> Provider:
    """`agent_api` is the API that the agent speaks, or "" if it can speak whichever the provider does."""
    if not model.isprintable() or '"' in model or "\\" in model:  # it is written into agents' settings files
        raise InputError(f"{model!r} is no model's name; remove the quotes, backslashes and control characters")
    name, model, named = _split(model, agent_api, own_server=entry.api_base is not None)
    known, prefix = _KNOWN.get(name, _Known(apis=())), name.upper().removesuffix("_CHAT")
    custom = entry.api_base or os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE")
    if custom:
        _check_url(custom, "api_base" if entry.api_base else f"{prefix}_BASE_URL")
    elif not known.url and (known.own_server or name == "azure"):
        raise InputError(f"{name} has no address; give this entry an api_base, or set {prefix}_API_BASE")
    if name == "vertex_ai" and not (find_spec("google") and find_spec("google.auth")):
        raise InputError("vertex_ai needs Google's login library: pip install 'arena-floor[vertex]'")
    key, variable, missing = _key(entry, known, prefix)
    for bundle in ca_bundles():
        _check_bundle(bundle)
    apis = (entry.api,) if entry.api else known.apis
    if entry.api and not (custom or entry.api in known.apis):
        raise InputError(f"{name} is not known to serve {entry.api}; remove `api`, or add the api_base that does")
    guessed = bool(custom) and not entry.api and (name == "openai" or bool(entry.api_base and not named))
    if entry.logprobs:
        if CHAT not in apis and not guessed:
            raise InputError(f"logprobs come from a server that speaks OpenAI chat, which {name} does not; remove it")
        apis = (CHAT,)
    return Provider(
        name=name,
        model=model,
        apis=apis,
        base_url=(custom or known.url or "").rstrip("/"),
        price=entry.price.per_token() if entry.price else find_price(name, model),
        key=key,
        missing_key=variable if missing else None,
        custom=bool(custom),
        guessed=guessed,
        logprobs=entry.logprobs,
        options={option: os.environ[name] for name, option in known.options.items() if os.environ.get(name)},
        key_variable=variable,
        can=Capabilities.of(name, model),
        exact=bool(entry.params),
    )


def ca_bundles() -> list[str]:
    """A company's own certificates, by the names that Python's `ssl` does not read as it does SSL_CERT_FILE."""
    return [*dict.fromkeys(filter(None, map(os.environ.get, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"))))]


@cache
def _check_bundle(bundle: str) -> None:
    with suppress(OSError):
        if Path(bundle).is_dir() or b"CERTIFICATE-----" in Path(bundle).read_bytes():
            return
    raise InputError(
        f"REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE names {bundle}, which is no file of certificates in PEM form; "
        "correct or unset it"
    )


def _key(entry: "RosterEntry", known: _Known, prefix: str) -> tuple[str, str, bool]:
    """The key, the variable that holds it or should, and whether one is needed and missing."""
    variables = [entry.api_key_env] if entry.api_key_env else [f"{prefix}_API_KEY", *known.keys]
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds characters that no key has; set it again")
            return key, variable, False
    if entry.api_key_env:
        return "", entry.api_key_env, True
    if known.logins:  # with none, the cloud's library would go on to ask a metadata server
        present = (Path(at).expanduser().exists() if at[0] == "~" else os.environ.get(at) for at in known.logins)
        return "", known.logins[0], not any(present)
    return "", variables[0], not (known.own_server or entry.api_base)


def _split(model: str, agent_api: str, own_server: bool) -> tuple[str, str, bool]:
    """The provider, its name for the model, and whether the user named the provider."""
    prefix, _, rest = model.partition("/")
    if rest and prefix.lower() in _KNOWN:
        return prefix.lower(), rest, True
    if rest and not own_server:
        if prefix.lower() not in (providers := {*_KNOWN, *map(_provider_of, model_table())}):
            hint = min(suggest(prefix, providers), suggest(prefix, _KNOWN), key=len)
            raise InputError(f"unknown provider '{prefix}' (for a server of your own, add api_base); {hint}")
        return prefix.lower(), rest, True
    if not (own_server and agent_api):
        # LiteLLM lists Gemini's bare names under Vertex, where most people mean the key in GEMINI_API_KEY.
        listed = "" if model.startswith("gemini") else _provider_of(model)
        if maker := listed or next((name for start, name in _MAKERS.items() if model.startswith(start)), ""):
            return "openai" if own_server and not _KNOWN.get(maker, _Known()).url else maker, model, False
    return {MESSAGES: "anthropic", GEMINI: "gemini"}.get(agent_api, "openai"), model, False


def _provider_of(model: str) -> str:
    listed = str(model_table().get(model, {}).get("litellm_provider", ""))
    return next((cloud for cloud in ("bedrock", "vertex_ai") if listed.startswith(cloud)), listed)


def _check_url(url: str, source: str) -> None:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return
    except ValueError:
        pass
    raise InputError(f"{source} must be a URL such as http://127.0.0.1:8080/v1, with no password in it")
