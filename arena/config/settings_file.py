"""`--config FILE`: a run's settings, under the names of its flags."""

import os
from pathlib import Path
from typing import Any

from arena.config.files import Document, read_document, read_text
from arena.config.job import JobConfig
from arena.config.roster import Roster
from arena.errors import InputError
from arena.records.paths import path_problem

_RENAMED = {"agents": "roster", "jobs_dir": "out"}
_PATHS = ("roster", "environment_manifest", "tasks_dir", "out")


def read_settings(path: Path) -> dict[str, Any]:
    """The fields that the file sets. Paths in it start from its folder."""
    document = read_document(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}:1: expected `key: value` lines, such as `hands: 50`")
    data: dict[str, Any] = {}
    for key, value in document.data.items():
        name = key.strip().lower().replace("-", "_")
        if (name := _RENAMED.get(name, name)) in data:
            raise InputError(
                f"{document.where(key)}: the key '{key}' is given twice, or under both its names; keep one"
            )
        document.lines.setdefault((name,), document.lines.get((key.lower(),), 1))
        if name in _PATHS and isinstance(value, str):
            value = _beside(document, key, os.path.expanduser(value))
        elif name == "roster" and isinstance(value, list):
            value = Roster._from(Document(path, {"agents": value}, document.lines))
        elif name == "prompt" and isinstance(value, str) and value.startswith("@"):
            value = read_text(_beside(document, key, value[1:]))
        data[name] = value
    document.data = data
    config = document.parse(JobConfig)
    return {name: getattr(config, name) for name in config.model_fields_set}


def _beside(document: Document, key: str, given: str) -> Path:
    if problem := path_problem(path := document.path.parent / given):
        raise InputError(f"{document.where(key)}: {key}: {problem}")
    return path
