"""Gets an agent ready before any seat starts: a clean copy of its folder, and the recipe of its install."""

import hashlib
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from arena.config.agent import AgentDefinition
from arena.errors import InputError
from arena.records.folder import EVENTS, PRIVATE
from arena.sandbox import folders
from arena.sandbox.backends import BACKENDS
from arena.sandbox.cache import digest_of
from arena.sandbox.spec import Recipe

MAX_FILES, MAX_BYTES = 50_000, 1 << 30

_NOT_THE_AGENTS = (EVENTS, PRIVATE, "task.md", "task.toml")
"""A folder that holds one of these is a run or a task."""


def copy_agent_folder(source: Path, target: Path, hidden: Collection[Path]) -> None:
    """Without dot-files, run folders, tasks or `hidden`. Links stay links, so they reach nothing outside."""
    files, size, secrets = 0, 0, {path.resolve() for path in (*hidden, target.parent)}

    def left_out(folder: str, names: list[str]) -> list[str]:
        nonlocal files, size
        paths = [Path(folder, name) for name in names]
        kept = [path for path in paths if path not in secrets and _belongs_to_agent(path)]
        files, size = files + len(kept), size + sum(path.lstat().st_size for path in kept)
        if files > MAX_FILES or size > MAX_BYTES:
            raise InputError(f"{source}: over {MAX_FILES} files or 1 GiB; give the manifest a folder of its own")
        return list(set(names) - {path.name for path in kept})

    try:
        shutil.copytree(source.resolve(), target, symlinks=True, ignore=left_out)
    except OSError as error:
        raise InputError(f"{source}: the agent's folder cannot be copied: {error}") from None
    for path in (target, *target.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o222)


def _belongs_to_agent(path: Path) -> bool:
    if path.name.startswith("."):
        return False
    if path.is_symlink() or path.is_file():
        return True
    return path.is_dir() and not any(os.path.exists(path / mark) for mark in _NOT_THE_AGENTS)


def recipe_of(agent: AgentDefinition, folder: Path | None, sandbox: str) -> Recipe | None:
    """None if the agent has nothing to install."""
    if agent.install_cmd.strip() in ("", "true", ":") and not agent.runtime:
        return None
    borrowed = "" if BACKENDS[sandbox].runs_images else agent.needs or folders.PYTHON
    digest = hashlib.sha256(f"{agent.install_cmd}\0{sandbox}\0{agent.runtime or borrowed}".encode())
    if folder and "ARENA_AGENT_DIR" in agent.install_cmd:  # it may read any of its files
        digest.update(digest_of(folder).encode())
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in agent.name)[:60]
    command = agent.shell(agent.install_cmd)
    return Recipe(agent.name, f"{name}-{digest.hexdigest()[:12]}", command, agent.runtime, agent.install_timeout)


def is_installed(agent: AgentDefinition, folder: Path | None) -> bool:
    """For `--sandbox local`."""
    recipe = recipe_of(agent, folder, "local")
    return recipe is None or folders.is_installed(folders.install_folder(recipe))
