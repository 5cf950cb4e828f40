"""The one interface of a sandbox. Back ends differ only in how they start a relay and where folders appear."""

import asyncio
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.sandbox.process import Finished, Process

PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
"""The interpreter behind our virtual environment, so that a seat gets the standard library and nothing of ours."""
RELAY = Path(__file__).with_name("relay.py")


@dataclass(frozen=True)
class SandboxSpec:
    name: str
    commands: Mapping[str, Path] = field(default_factory=dict)
    """Python scripts to put on PATH."""
    programs: Sequence[str] = ()
    """Programs on the host's PATH that must work inside."""
    agent_folder: Path | None = None
    install_folder: Path | None = None
    network: bool = False
    """Whether it can reach whatever the host can."""
    installing: bool = False
    """Gives the network, and lets `install_folder` be written."""
    hidden: Sequence[Path] = ()
    """Host paths that must not show, even if they lie in a system folder."""
    scratch: Path | None = None
    """Where on this node to keep the seat's folders. One that is made again there after a restart finds its files."""


class Sandbox(ABC):
    """Its folders last from one command to the next, until `close`."""

    work: str
    home: str
    env: dict[str, str]
    """PATH, HOME and the like, as they are inside."""

    def __init__(self, spec: SandboxSpec) -> None:
        self.spec = spec
        self.root = spec.scratch or Path(tempfile.mkdtemp(prefix="arena-seat-"))
        shutil.rmtree(self.root / "bin", ignore_errors=True)
        for folder in ("home", "tmp", "bin", f"work/{spec.name}"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        for name, script in spec.commands.items():
            body = script.read_text(encoding="utf-8").partition("\n")[2]
            (self.root / "bin" / name).write_text(f"#!{PYTHON} -S\n{body}", encoding="utf-8")
            (self.root / "bin" / name).chmod(0o755)

    @classmethod  # noqa: B027
    def check(cls) -> None:
        """Raise `InputError`, with the fix, if this back end cannot work here."""

    @abstractmethod
    async def start(self) -> Process: ...

    async def run(self, command: str, env: Mapping[str, str], timeout: float, stdin: bytes = b"") -> Finished:
        """Run a shell line to its end, or raise `TimeoutError`."""
        process = await self.start()
        try:
            async with asyncio.timeout(timeout):
                await process.listen([])
                await process.spawn(["bash", "-c", command], {**self.env, **env}, self.work)
                return await process.communicate(stdin)
        finally:
            await process.close()

    async def close(self) -> None:
        if not self.spec.scratch:
            await asyncio.to_thread(shutil.rmtree, self.root, ignore_errors=True)

    @staticmethod
    def _variables(path: Sequence[str], home: str, tmp: str, agent: object, install: object) -> dict[str, str]:
        folders = {"ARENA_AGENT_DIR": agent, "ARENA_INSTALL_DIR": install}
        basics = {
            "PATH": ":".join(dict.fromkeys(path)),
            "HOME": home,
            "TMPDIR": tmp,
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        return basics | {name: str(folder) for name, folder in folders.items() if folder}
