"""Paths that no file system takes."""

import os
from pathlib import Path

from arena.errors import InputError

MAX_NAME, MAX_PATH = 255, 4095
"""In bytes."""


def path_problem(path: str | os.PathLike[str]) -> str | None:
    try:
        data = os.fsencode(path)
    except UnicodeError:
        return "this path is not valid text"
    if b"\0" in data:
        return "a path cannot hold a NUL character"
    if len(data) > MAX_PATH or any(len(name) > MAX_NAME for name in data.split(b"/")):
        return f"this path is too long; a name has at most {MAX_NAME} bytes, and a whole path {MAX_PATH}"
    return None


def checked_path(path: str | os.PathLike[str]) -> Path:
    if problem := path_problem(path):
        raise InputError(f"{os.fspath(path)!r:.200}: {problem}")
    return Path(path)
