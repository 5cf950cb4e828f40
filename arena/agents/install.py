"""Gets an agent ready before any seat starts: a clean copy of its folder, and its install in a cache."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from arena.agents.runtime import install_runtime
from arena.config.agent import AgentDefinition
from arena.errors import FloorError, InputError
from arena.records.folder import EVENTS, PRIVATE
from arena.sandbox.backends import BACKENDS
from arena.sandbox.base import PYTHON, SandboxSpec

MAX_FILES, MAX_BYTES = 50_000, 1 << 30
PROGRESS_EVERY = 10

_NOT_THE_AGENTS = (EVENTS, PRIVATE, "task.md", "task.toml")
"""A folder that holds one of these is a run or a task."""
_NETWORK_SETTINGS = (
    *("http_proxy", "https_proxy", "no_proxy", "ssl_cert_file", "node_extra_ca_certs", "requests_ca_bundle"),
    *("npm_config_registry", "pip_index_url", "pip_cert", "uv_default_index", "uv_index_url"),
)


@dataclass(frozen=True)
class AgentFiles:
    folder: Path | None = None
    install: Path | None = None


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "arena"
    return Path(os.environ.get("ARENA_CACHE_DIR") or default).absolute()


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


def install_folder(agent: AgentDefinition, folder: Path | None, sandbox: str) -> Path | None:
    """Where the agent's install is or would be; None if it has nothing to install."""
    if agent.install_cmd.strip() in ("", "true", ":") and not agent.runtime:
        return None
    return cache_folder() / "agents" / _cache_name(agent, folder, sandbox)


def is_installed(target: Path) -> bool:
    return target.exists() and target.with_name(f"{target.name}.ok").exists()


async def install(agent: AgentDefinition, folder: Path | None, sandbox: str, say: Callable[[str], None]) -> Path | None:
    """Run `install_cmd` once, confined but with network, and return the folder that holds what it installed."""
    if missing := [program for program in agent.needs if not shutil.which(program)]:
        raise InputError(f"{agent.name} needs the program {missing[0]}; install it, and put it on PATH")
    if (target := install_folder(agent, folder, sandbox)) is None:
        return None
    finished = target.with_name(f"{target.name}.ok")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_name(f"{target.name}.lock").open("w") as lock:
            while not is_installed(target):
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:  # another run is installing it
                    await asyncio.sleep(0.2)
                    continue
                if not is_installed(target):
                    say(f"Installing {agent.name} into {target}")
                    finished.unlink(missing_ok=True)
                    progress = asyncio.create_task(_report(agent.name, say))
                    try:
                        await _run_install(agent, folder, target, sandbox)
                    finally:
                        progress.cancel()
                    finished.touch()
    except OSError as error:
        raise FloorError(
            f"{error.filename}: {error.strerror}; set ARENA_CACHE_DIR to a folder that can be written"
        ) from None
    return target


async def _report(name: str, say: Callable[[str], None]) -> None:
    started = time.monotonic()
    while True:
        await asyncio.sleep(PROGRESS_EVERY)
        say(f"Still installing {name} ({time.monotonic() - started:.0f} s)")


async def _run_install(agent: AgentDefinition, folder: Path | None, target: Path, sandbox: str) -> None:
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    box = BACKENDS[sandbox](
        SandboxSpec("install", programs=agent.needs, agent_folder=folder, install_folder=target, installing=True)
    )
    env = {name: value for name, value in os.environ.items() if name.lower() in _NETWORK_SETTINGS}
    try:
        if agent.runtime:
            inside = Path(box.env["ARENA_INSTALL_DIR"], "runtime")
            async with asyncio.timeout(agent.install_timeout):
                await install_runtime(agent.runtime, target / "runtime", inside, cache_folder() / "conda")
        done = await box.run(agent.shell(f"exec 2>&1\n{agent.install_cmd}"), env, agent.install_timeout)
    except TimeoutError:
        raise FloorError(
            f"installing {agent.name} took over {agent.install_timeout} s; raise install_timeout"
        ) from None
    finally:
        await box.close()
    if done.return_code:
        tail = (done.stdout + done.stderr).strip()[-1500:]
        raise FloorError(f"the install_cmd of {agent.name} ended with status {done.return_code}:\n{tail}")


def _cache_name(agent: AgentDefinition, folder: Path | None, sandbox: str) -> str:
    digest = hashlib.sha256(f"{agent.install_cmd}\0{sandbox}\0{agent.runtime or agent.needs or PYTHON}".encode())
    if folder and "ARENA_AGENT_DIR" in agent.install_cmd:  # it may read any of these
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            digest.update(bytes(path.relative_to(folder)) + b"\0" + path.read_bytes())
    return f"{''.join(c if c.isalnum() else '-' for c in agent.name)[:60]}-{digest.hexdigest()[:12]}"
