"""Finds the login of a paid plan that an agent can play on, in place of a key."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from arena.config.agent import Subscription
from arena.records.events import Json

_MIN_SECRET = 20


@dataclass(frozen=True)
class Login:
    """Only the seat that plays on it is ever given this."""

    env: dict[str, str] = field(repr=False)
    home_files: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)

    def scrub(self, data: Json | bytes) -> Json | bytes:
        """The agent can read its own login, and what it prints is recorded."""
        raw = data if isinstance(data, bytes) else json.dumps(data).encode()
        for secret in self.secrets:
            raw = raw.replace(json.dumps(secret)[1:-1].encode(), b"[login]")
        return raw if isinstance(data, bytes) else dict(json.loads(raw))


def find_login(plan: Subscription, provider: str, custom_url: str | None) -> Login | None:
    """A file that holds an API key, or nothing that can be read, is no login."""
    if provider != plan.provider or (custom_url and not plan.base_url_env):
        return None
    env = {plan.base_url_env: custom_url} if custom_url and plan.base_url_env else {}
    if plan.token_env and (token := os.environ.get(plan.token_env, "").strip()):
        return Login(env | {plan.token_env: token}, {}, [token])
    folder = Path(os.environ.get(plan.folder_env or "") or Path.home() / plan.folder)
    try:
        stored = dict(json.loads((folder / plan.file).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    if not stored.get(plan.proof):
        return None
    kept = {key: stored[key] for key in (plan.proof, *plan.also_keep) if key in stored}
    return Login(env, {f"{plan.folder}/{plan.file}": json.dumps(kept)}, list(_tokens(kept)))


def _tokens(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _tokens(item, key)
    elif isinstance(value, str) and (len(value) >= _MIN_SECRET or (name.lower().endswith("token") and len(value) >= 8)):
        yield value
