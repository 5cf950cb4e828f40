"""The relay: a sandbox's only way out, on any back end.

Run as a script inside the sandbox, it starts one command and carries that command's stdio, and every connection to
its own loopback ports, as frames on its own stdin and stdout. The host may connect to a port inside in the same way.
When its stdin ends, it kills all that it started.
The host speaks the same `Link`. This file is copied into sandboxes, so it uses the standard library alone.
"""

from __future__ import annotations

import sys

if __name__ == "__main__":
    sys.modules["ssl"] = None  # type: ignore[assignment]  # asyncio does without, which saves each seat 1 MiB

import asyncio
import contextlib
import functools
import itertools
import json
import os
import signal
import struct
import subprocess
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

HEADER = struct.Struct(">BII")  # kind, channel, length
CONTROL, OPEN, DATA, CREDIT, EOF, CLOSE = range(6)
STDIO, STDERR = 0, 1
CHUNK = 64 << 10
WINDOW = 4 * CHUNK
"""Bytes that a channel may send ahead of its reader. So one that is never read blocks no other, and fills no memory."""
MAX_CHANNELS = 256
MAX_BACKLOG = 2 * WINDOW * MAX_CHANNELS


class LinkError(Exception):
    """The other end broke the protocol."""


class Channel:
    def __init__(self, link: Link, number: int) -> None:
        self._link, self.number = link, number
        self._chunks: deque[bytes] = deque()
        self._unpaid = 0  # received, and not yet credited back
        self._read = 0  # the part of that which the reader has taken
        self._credit = WINDOW
        self._ended = False
        self._readable, self._writable, self.closed = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def read(self) -> bytes:
        """The next bytes, or b"" at the end."""
        while not self._chunks and not self._ended:
            self._readable.clear()
            await self._readable.wait()
        data = self._chunks.popleft() if self._chunks else b""
        self._read += len(data)
        if self._read >= CHUNK:
            self._link.send(CREDIT, self.number, self._read.to_bytes(4, "big"))
            self._unpaid, self._read = self._unpaid - self._read, 0
        return data

    async def write(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            if self.closed.is_set():
                raise ConnectionResetError("the channel is closed")
            if size := min(len(view), CHUNK, self._credit):
                self._credit -= size
                self._link.send(DATA, self.number, bytes(view[:size]))
                view = view[size:]
            else:
                self._writable.clear()
                await self._writable.wait()

    def write_eof(self) -> None:
        self._link.send(EOF, self.number)

    def close(self) -> None:
        if not self.closed.is_set():
            self._link.send(CLOSE, self.number)
            self.receive(CLOSE, b"")

    def receive(self, kind: int, data: bytes) -> None:
        if kind == DATA and data:
            self._unpaid += len(data)
            if self._unpaid > WINDOW:
                raise LinkError("a channel sent more than its window")
            self._chunks.append(data)
        elif kind == CREDIT:
            self._credit = min(WINDOW, self._credit + int.from_bytes(data, "big"))
        elif kind in (EOF, CLOSE):
            self._ended = True
        if kind == CLOSE:
            self.closed.set()
            self._link.channels.pop(self.number, None)
        self._readable.set()
        self._writable.set()


class Link:
    """Channels and control messages over one pair of streams."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, max_frame: int, first: int = 2
    ) -> None:
        """The two ends number their channels in steps of two, one from an even `first` and one from an odd."""
        self._reader, self._writer, self._max_frame = reader, writer, max_frame
        self.channels = {number: Channel(self, number) for number in (STDIO, STDERR)}
        self._numbers = itertools.count(first, 2)

    def send(self, kind: int, channel: int, data: bytes = b"") -> None:
        if not self._writer.is_closing():
            self._writer.write(HEADER.pack(kind, channel, len(data)) + data)

    def tell(self, **message: Any) -> None:
        self.send(CONTROL, 0, json.dumps(message).encode())

    def open(self, target: int) -> Channel:
        channel = Channel(self, next(self._numbers))
        self.channels[channel.number] = channel
        self.send(OPEN, channel.number, target.to_bytes(2, "big"))
        return channel

    async def run(self, on_control: Callable[[Any], None], on_open: Callable[[Channel, int], None]) -> None:
        """Deliver frames until the other end goes away."""
        try:
            while True:
                kind, number, size = HEADER.unpack(await self._reader.readexactly(HEADER.size))
                if kind > CLOSE or size > self._max_frame:
                    raise LinkError(f"a frame has kind {kind} and {size} bytes")
                data = await self._reader.readexactly(size)
                if kind == CONTROL:
                    on_control(json.loads(data))
                elif kind == OPEN:
                    if number in self.channels or size != 2 or len(self.channels) > 2 * MAX_CHANNELS:
                        raise LinkError("a channel cannot be opened")
                    self.channels[number] = Channel(self, number)
                    on_open(self.channels[number], int.from_bytes(data, "big"))
                elif number in self.channels:
                    self.channels[number].receive(kind, data)
                if not self._writer.is_closing() and self._writer.transport.get_write_buffer_size() > MAX_BACKLOG:
                    raise LinkError("it sends frames and reads none")
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        except (ValueError, RecursionError) as error:
            raise LinkError(f"a control message is not JSON: {error}") from None
        finally:
            for channel in list(self.channels.values()):
                channel.receive(CLOSE, b"")


async def pump_in(reader: asyncio.StreamReader, channel: Channel) -> None:
    while data := await reader.read(CHUNK):
        await channel.write(data)
    channel.write_eof()


async def pump_out(channel: Channel, writer: asyncio.StreamWriter) -> None:
    while (data := await channel.read()) and not writer.is_closing():
        writer.write(data)
        await writer.drain()
    if not writer.is_closing():
        writer.write_eof()


async def splice(channel: Channel, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Join a channel to a socket, until both directions have ended or either end is gone."""

    async def inward() -> None:
        with contextlib.suppress(OSError):
            await pump_in(reader, channel)
            return
        channel.close()

    tasks = [asyncio.ensure_future(inward()), asyncio.ensure_future(channel.closed.wait())]
    try:
        with contextlib.suppress(OSError):
            await pump_out(channel, writer)
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        channel.close()
        writer.close()


async def _reader_of(pipe: IO[bytes]) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
    return reader


async def _writer_of(pipe: IO[bytes]) -> asyncio.StreamWriter:
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), pipe
    )
    return asyncio.StreamWriter(transport, protocol, None, loop)


async def accept(link: Link, target: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    if len(link.channels) < MAX_CHANNELS:
        await splice(link.open(target), reader, writer)
    writer.close()


async def _dial(channel: Channel, port: int) -> None:
    try:
        await splice(channel, *await asyncio.open_connection("localhost", port))
    except OSError:
        channel.close()


def _wait_for(child: int) -> int:
    """Also reaps the orphans that fall to us."""
    while True:
        pid, status = os.wait()
        if pid == child:
            return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)


def _has_a_route() -> bool:
    """Whether anything but loopback can be reached. It is asked before the agent starts."""
    try:
        return any(line.split()[0] != "lo" for line in Path("/proc/net/route").read_text().splitlines()[1:])
    except OSError:
        return True


async def _serve(link: Link, orders: asyncio.Queue[Any], started: list[subprocess.Popen[bytes]]) -> None:
    targets = range((await orders.get())["listen"])
    servers = [await asyncio.start_server(functools.partial(accept, link, n), "127.0.0.1", 0) for n in targets]
    link.tell(ports=[server.sockets[0].getsockname()[1] for server in servers], routed=_has_a_route())
    order = await orders.get()
    for name, text in order["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        order["argv"], env=order["env"], cwd=order["cwd"], stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    )
    started.append(child)
    assert child.stdin and child.stdout and child.stderr
    stdio, stderr = link.channels[STDIO], link.channels[STDERR]
    feeding = asyncio.ensure_future(pump_out(stdio, await _writer_of(child.stdin)))
    output = [
        asyncio.ensure_future(pump_in(await _reader_of(child.stdout), stdio)),
        asyncio.ensure_future(pump_in(await _reader_of(child.stderr), stderr)),
    ]
    status = await asyncio.get_running_loop().run_in_executor(None, _wait_for, child.pid)
    _kill_all(child.pid)  # what it left behind would hold its pipes open
    await asyncio.wait(output, timeout=5)
    feeding.cancel()
    link.tell(exit=status)


def _kill_all(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    kill_children()


def kill_children() -> None:
    """A reaper's descendants become its children as their parents die, so this ends those that left their group too."""
    while os.path.isdir("/proc/self"):
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
        children = [int(name) for name in os.listdir("/proc") if name.isdigit() and _parent_of(name) == os.getpid()]
        for pid in children:
            with contextlib.suppress(OSError):
                if (group := os.getpgid(pid)) != os.getpgid(0):  # all at once, or one that forks could stay ahead
                    os.killpg(group, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        for pid in children:
            with contextlib.suppress(OSError):
                os.waitpid(pid, 0)


def _parent_of(pid: str) -> int | None:
    try:
        return int(Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None


async def _main() -> None:
    writer = await _writer_of(sys.stdout.buffer)
    link = Link(await _reader_of(sys.stdin.buffer), writer, max_frame=64 << 20)
    orders: asyncio.Queue[Any] = asyncio.Queue()
    started: list[subprocess.Popen[bytes]] = []
    dialled: set[asyncio.Future[None]] = set()

    def dial(channel: Channel, port: int) -> None:
        task = asyncio.ensure_future(_dial(channel, port))
        dialled.add(task)
        task.add_done_callback(dialled.discard)

    linked = asyncio.ensure_future(link.run(orders.put_nowait, dial))
    serving = asyncio.ensure_future(_serve(link, orders, started))
    await asyncio.wait([linked, serving], return_when=asyncio.FIRST_COMPLETED)
    if serving.done() and serving.exception():
        link.tell(exit=127, error=str(serving.exception()))
    await linked  # the host hangs up once it has read the exit status
    for child in started:
        _kill_all(child.pid)
    os._exit(0)


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # Ray's workers block signals, and children inherit that
    if sys.platform == "linux" and "--adopt" in sys.argv:
        import ctypes

        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
    asyncio.run(_main())
