"""ACP's lines over a sandboxed process, for the SDK's connection."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable

from arena.errors import AgentGone, SeatError
from arena.records.encoding import to_json
from arena.records.events import Json
from arena.records.seat_files import MAX_LOG_BYTES
from arena.sandbox.process import Process

MAX_LINE = 32 << 20
MAX_UNREAD = 1000
"""Messages that may wait for an agent that does not read its input."""


class Wire:
    """Bounds a line's length, and saves what is not ACP: stderr, and banners on stdout."""

    def __init__(
        self, process: Process, save: Callable[[str, bytes], None], on_message: Callable[[Json], None]
    ) -> None:
        self._process, self._save, self._on_message = process, save, on_message
        self._buffer = bytearray()
        self._sending = asyncio.Lock()
        self._stderr_tail = b""
        self._unread = 0
        self._logged: Counter[str] = Counter()
        self._problem: str | None = None
        self._stderr = asyncio.create_task(self._drain_stderr())

    async def send(self, message: Json) -> None:
        self._unread += 1
        try:
            async with self._sending:
                await self._process.stdio.write(to_json(message).encode() + b"\n")
        finally:
            self._unread -= 1

    async def receive(self) -> Json | None:
        while (line := await self._line()) is not None:
            await asyncio.sleep(0)  # an agent that floods must not starve the seats that share this actor
            if self._unread > MAX_UNREAD:
                self._problem = f"the agent has left {MAX_UNREAD} answers unread, and keeps asking"
                return None
            try:
                message = json.loads(line, parse_constant=lambda _: None)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict) and ("method" in message or "id" in message):
                self._on_message(message)  # here, since the SDK runs handlers as tasks, which can finish out of order
                return message
            if line.strip():
                await self._log("stdout", line + b"\n")
        return None

    async def close(self) -> None:
        await self._process.close()
        await asyncio.wait([self._stderr], timeout=1)

    async def why_gone(self) -> SeatError:
        if self._problem:
            return SeatError(self._problem)
        try:
            status = await asyncio.wait_for(self._process.wait(), 2)
        except TimeoutError:
            return AgentGone("the agent closed its output")
        await asyncio.wait([self._stderr], timeout=1)
        said = self._process.problem or self._stderr_tail.decode(errors="replace").strip()
        ending = "was killed" if status is None else f"ended with exit status {status}"
        return AgentGone(f"the agent {ending}: {said}" if said else f"the agent {ending}")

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
            await self._log("stderr", data)

    async def _log(self, stream: str, data: bytes) -> None:
        """What passes the limit is dropped, and slowly, so that an endless stream costs no CPU."""
        if self._logged[stream] <= MAX_LOG_BYTES:
            self._logged[stream] += len(data)
            self._save(stream, data)
        else:
            await asyncio.sleep(len(data) / MAX_LOG_BYTES)
