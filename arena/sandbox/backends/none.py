"""`--sandbox none`: a temporary folder and a clean environment, but no isolation."""

import os
from collections.abc import Sequence
from pathlib import Path

from arena.errors import InputError
from arena.sandbox.base import INSIDE, Sandbox, basics
from arena.sandbox.folders import PYTHON, FolderBackend, FolderSandbox
from arena.sandbox.process import Process
from arena.sandbox.spec import IMAGE_WORKDIR, SandboxSpec

_NO_MOUNTS = "--sandbox none cannot put a folder at {}; use --sandbox local or docker"
RELAY_ON_HOST = (str(PYTHON), "-IS", str(INSIDE / "relay.py"), "--adopt")


async def start_on_host() -> Process:
    # Ray kills an actor's own children outright. Behind a shell, the relay lives to clean up.
    return await Process.launch(["/bin/sh", "-c", '"$@"; exit', "sh", *RELAY_ON_HOST])


class NoSandbox(FolderSandbox):
    def __init__(self, spec: SandboxSpec, root: Path) -> None:
        if spec.workdir not in (None, IMAGE_WORKDIR):
            raise InputError(_NO_MOUNTS.format(spec.workdir))
        super().__init__(spec, root)
        self.work, self.home = str(root / "work" / spec.name), str(self.own / "home")
        path = [str(self.own / "bin"), *os.environ.get("PATH", os.defpath).split(":"), str(PYTHON.parent)]
        self.env = basics(path, self.home, str(root / "tmp"), spec.agent_folder, self.installed)

    async def start(self) -> Process:
        return await start_on_host()

    async def _with_empty(self, folders: Sequence[str], as_root: bool) -> Sandbox:
        raise InputError(_NO_MOUNTS.format(", ".join(folders)))


class NoSandboxBackend(FolderBackend):
    def _sandbox(self, spec: SandboxSpec, root: Path) -> FolderSandbox:
        return NoSandbox(spec, root)


BACKEND = NoSandboxBackend
