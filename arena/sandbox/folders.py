"""What `local` and `none` share: a sandbox is some folders on this node, and an install is a folder in the cache."""

import asyncio
import shutil
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import FloorError, InputError
from arena.sandbox.base import Backend, Sandbox, as_command, network_settings, run_install
from arena.sandbox.cache import cache_folder, make_once
from arena.sandbox.owner import remove_folder
from arena.sandbox.runtime import install_runtime
from arena.sandbox.spec import Recipe, SandboxSpec

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
"""The interpreter behind our virtual environment, so that a seat gets the standard library and nothing of ours."""


def install_folder(recipe: Recipe) -> Path:
    return cache_folder() / "agents" / recipe.key


def is_installed(target: Path) -> bool:
    return target.exists() and target.with_name(f"{target.name}.ok").exists()


class FolderSandbox(Sandbox):
    def __init__(self, spec: SandboxSpec, root: Path) -> None:
        """`root` holds what the seats of one sandbox share, and a folder of its own for each."""
        self.spec, self.root, self.own = spec, root, root / "own" / spec.name
        self.python = str(PYTHON)
        self.installed = str(install_folder(spec.recipe)) if spec.recipe else None
        for folder in (self.own / "home", self.own / "bin", root / "tmp", root / "work" / spec.name):
            folder.mkdir(parents=True, exist_ok=True)
        for name, script in spec.commands.items():
            (self.own / "bin" / name).write_text(as_command(script, self.python), encoding="utf-8")
            (self.own / "bin" / name).chmod(0o755)


class FolderBackend(Backend):
    @abstractmethod
    def _sandbox(self, spec: SandboxSpec, root: Path) -> FolderSandbox: ...

    async def open(self, specs: Sequence[SandboxSpec]) -> list[Sandbox]:
        for spec in specs:
            if missing := [program for program in spec.programs if not shutil.which(program)]:
                raise InputError(f"{spec.name} needs the program {missing[0]}; install it, and put it on PATH")
            if spec.recipe:
                await self._install_once(spec, spec.recipe)
        root = Path(tempfile.mkdtemp(prefix="sandbox-", dir=self.folder))
        return [self._sandbox(spec, root) for spec in specs]

    async def _install_once(self, spec: SandboxSpec, recipe: Recipe) -> None:
        target = install_folder(recipe)
        finished = target.with_name(f"{target.name}.ok")

        async def exists() -> bool:
            return is_installed(target)

        async def install() -> None:
            finished.unlink(missing_ok=True)
            remove_folder(target)
            target.mkdir(parents=True)
            root = Path(tempfile.mkdtemp(prefix="install-", dir=self.folder))
            box = self._sandbox(replace(spec, name="install", role="install", network=True, workdir=None), root)
            if recipe.runtime:
                await install_runtime(recipe.runtime, target / "runtime", Path(box.env["ARENA_INSTALL_DIR"], "runtime"))
            await run_install(box, recipe, network_settings())
            await asyncio.to_thread(remove_folder, root)
            finished.touch()

        try:
            await make_once(recipe.key, exists, install, f"installing {recipe.agent} into {target}", self.say)
        except OSError as error:
            raise FloorError(
                f"{error.filename}: {error.strerror}; set ARENA_CACHE_DIR to a folder that can be written"
            ) from None
