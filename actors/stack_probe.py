"""Finds the line of a world at which a service is stuck, from another process on its node.

The service need not help: it may be in a loop that catches everything, or in a call that holds Python's lock.
"""

import asyncio
import faulthandler
import inspect
import os
import re
import signal
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from arena.world.base import World

_SIGNAL = signal.SIGUSR2
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')


class Subject(NamedTuple):
    pid: int
    world_files: dict[str, str]
    """By their names in a dump, which has only ASCII."""


class Frame(NamedTuple):
    file: str
    line: str
    function: str

    def __str__(self) -> str:
        return f"{Path(self.file).name}:{self.line}, in {self.function}()"


def dump_stacks_to(path: str, prober: int, world: type[World]) -> Subject | None:
    """In the service. From now on, a `StackProbe` in that other process can make it write its stacks to the file."""
    if prober == os.getpid():
        return None
    faulthandler.register(_SIGNAL, open(path, "ab"))  # noqa: SIM115
    runtime = Path(inspect.getfile(World)).parent
    files = {method.__code__.co_filename for _, method in inspect.getmembers_static(world, inspect.isfunction)}
    own = (file for file in files if Path(file).parent != runtime)
    return Subject(os.getpid(), {file.encode("ascii", "backslashreplace").decode(): file for file in own})


class StackProbe:
    """In the supervisor. Its file soon loses its name, so that no kill leaves it behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._subject: Subject | None = None

    async def attach(self, dump_stacks_to: Callable[[str, int], Awaitable[Subject | None]]) -> None:
        self.close()
        with tempfile.NamedTemporaryFile(prefix="arena-stacks-") as named:
            self._file = open(named.name, "r+b", buffering=0)  # noqa: SIM115
            self._subject = await dump_stacks_to(named.name, os.getpid())

    async def sample(self) -> Frame | None:
        """The last line of the world's own that is running, unless the service replays its log, which takes long."""
        if not (self._subject and (file := self._file)):
            return None
        pid, world_files = self._subject
        file.truncate(0)
        with suppress(ProcessLookupError):
            os.kill(pid, _SIGNAL)
        await asyncio.sleep(0.2)
        dump = b"" if file.closed else os.pread(file.fileno(), 1 << 20, 0)
        frames = [Frame(*parts) for parts in _FRAME.findall(dump.decode())]
        if any(frame.file.endswith("world/replay.py") for frame in frames):
            return None
        return next(
            (frame._replace(file=world_files[frame.file]) for frame in frames if frame.file in world_files), None
        )

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = self._subject = None
