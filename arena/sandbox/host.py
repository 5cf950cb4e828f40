"""`--sandbox none`: a temporary folder and a clean environment, but no walls."""

import os

from arena.sandbox.base import PYTHON, RELAY, Sandbox, SandboxSpec
from arena.sandbox.process import Process


async def start_on_host() -> Process:
    # Ray kills an actor's own children outright. Behind a shell, the relay lives to clean up.
    return await Process.launch(["/bin/sh", "-c", '"$@"; exit', "sh", str(PYTHON), "-IS", str(RELAY), "--adopt"])


class NoSandbox(Sandbox):
    def __init__(self, spec: SandboxSpec) -> None:
        super().__init__(spec)
        self.work, self.home = str(self.root / "work" / spec.name), str(self.root / "home")
        path = [str(self.root / "bin"), *os.environ.get("PATH", os.defpath).split(":"), str(PYTHON.parent)]
        self.env = self._variables(path, self.home, str(self.root / "tmp"), spec.agent_folder, spec.install_folder)

    async def start(self) -> Process:
        return await start_on_host()
