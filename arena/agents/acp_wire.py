"""ACP's lines over a sandboxed process, for the SDK's connection."""

import asyncio
import json
from collections.abc import Callable

from arena.records.events import Json
from arena.sandbox.process import Process

MAX_LINE = 32 << 20


class Wire:
    """Bounds a line's length, and saves what is not ACP: stderr, and banners on stdout."""

    def __init__(
        self, process: Process, save: Callable[[str, bytes], None], on_message: Callable[[Json], None]
    ) -> None:
        self._process, self._save, self._on_message = process, save, on_message
        self._buffer = bytearray()
        self._sending = asyncio.Lock()
        self._stderr_tail = b""
        self._problem: str | None = None
        self._stderr = asyncio.create_task(self._drain_stderr())

    async def send(self, message: Json) -> None:
        async with self._sending:
            await self._process.stdio.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        while (line := await self._line()) is not None:
            try:
                message = json.loads(line, parse_constant=lambda _: None)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict) and ("method" in message or "id" in message):
                self._on_message(message)  # here, since the SDK runs handlers as tasks, which can finish out of order
                return message
            if line.strip():
                self._save("stdout", line + b"\n")
        return None

    async def close(self) -> None:
        await self._process.close()
        await asyncio.wait([self._stderr], timeout=1)

    async def why_gone(self) -> str:
        if self._problem:
            return self._problem
        try:
            status = await asyncio.wait_for(self._process.wait(), 2)
        except TimeoutError:
            return "the agent closed its output"
        await asyncio.wait([self._stderr], timeout=1)
        said = self._process.problem or self._stderr_tail.decode(errors="replace").strip()
        ending = "was killed" if status is None else f"ended with exit status {status}"
        return f"the agent {ending}: {said}" if said else f"the agent {ending}"

    async def _line(self) -> bytes | None:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > MAX_LINE:
                self._problem = f"the agent sent an ACP line of more than {MAX_LINE >> 20} MiB"
                return None
            if not (data := await self._process.stdio.read()) and not self._buffer:
                return None
            self._buffer += data or b"\n"
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line

    async def _drain_stderr(self) -> None:
        while data := await self._process.stderr.read():
            self._stderr_tail = (self._stderr_tail + data)[-400:]
            self._save("stderr", data)
