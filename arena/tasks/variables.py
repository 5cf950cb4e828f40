"""A task's `${NAME}` and `${NAME:-default}` values, which ask for a variable of the host."""

import os
import re
from collections.abc import Collection, Mapping

from arena.errors import InputError

_ASKED = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}", re.S)


def asked_for(env: Mapping[str, str]) -> set[str]:
    return {found[1] for value in env.values() if (found := _ASKED.fullmatch(value))}


def resolved(env: Mapping[str, str], where: str, allowed: Collection[str] | None = None) -> dict[str, str]:
    """`allowed` are the names that the user lets a verifier have. It is None for variables that a seat gets."""

    def value(name: str, text: str) -> str:
        if not (found := _ASKED.fullmatch(text)):
            return text
        asked, default = found[1], found[2]
        if asked in (allowed or ()) and asked in os.environ:
            return os.environ[asked]
        if default is not None:
            return default
        if allowed is None:
            raise InputError(f"{where}: {name} asks for a variable of the host, and no seat gets one; write its value")
        fix = f"set {asked}" if asked in allowed else f"if you trust the task with it, pass --verifier-env {asked}"
        raise InputError(f"{where}: {name} asks for a variable of the host; {fix}")

    return {name: value(name, text) for name, text in env.items()}
