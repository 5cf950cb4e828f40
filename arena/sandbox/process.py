"""The host's end of a relay: one command in a sandbox."""

import asyncio
import os
import signal
import socket
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

from arena.clock import now
from arena.errors import SeatError
from arena.sandbox.inside.relay import CHUNK, STDERR, STDIO, Channel, Link, LinkError, accept, splice

MAX_OUTPUT = 16 << 20
DIAL_LIMIT = 120


class Finished(NamedTuple):
    return_code: int
    stdout: str
    stderr: str


class Process:
    """Call `listen`, then `spawn`, and `close` in any case. The relay runs as the agent, so it is not trusted."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        ended: Awaitable[str],
        kill: Callable[[], object],
        patience: float = 3,
    ) -> None:
        """`ended` gives the relay's stderr once all is gone; `kill` is for one that outlasts `patience` seconds."""
        self._pipe, self._ended, self._kill, self._patience = writer, asyncio.ensure_future(ended), kill, patience
        self._link = Link(reader, writer, max_frame=CHUNK, first=3)
        self.stdio, self.stderr = self._link.channels[STDIO], self._link.channels[STDERR]
        self.problem: str | None = None
        """Why the command could not be started, or why its relay was cut off."""
        self.routed = True
        """Whether the sandbox has a route beyond loopback, once it listens."""
        self._targets: Sequence[int] = ()
        self._ports: asyncio.Future[list[int] | None] = asyncio.get_running_loop().create_future()
        self._status: int | None = None
        self._dialled: set[asyncio.Task[None]] = set()
        self._linked = asyncio.create_task(self._run())

    @classmethod
    async def launch(cls, argv: Sequence[str]) -> Self:
        """`argv` starts a relay. It gets no variable of ours, since a sandbox can read its own /proc/1/environ."""
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            *argv, stdin=pipe, stdout=pipe, stderr=pipe, env={"LANG": "C.UTF-8"}, cwd="/", start_new_session=True
        )
        assert child.stdin and child.stdout and child.stderr

        async def ended(stderr: asyncio.StreamReader) -> str:
            said = await stderr.read(2000)
            await child.wait()
            return said.decode(errors="replace")

        return cls(child.stdout, child.stdin, ended(child.stderr), partial(os.killpg, child.pid, signal.SIGKILL))

    async def listen(self, targets: Sequence[int]) -> list[int]:
        """Open a port inside the sandbox for each of these loopback ports of the host."""
        self._targets = targets
        self._link.tell(listen=len(targets))
        if (ports := await asyncio.shield(self._ports)) is None:
            await self.close()
            raise SeatError(f"the sandbox did not start: {self.problem or 'it said nothing'}")
        return ports

    async def connect(self, port: int) -> socket.socket:
        """A connection to this port inside the sandbox. It uses no port of the host, which others could call."""
        ours, theirs = socket.socketpair()
        self._keep(accept(self._link, port, *await asyncio.open_connection(sock=theirs)))
        return ours

    async def spawn(self, argv: Sequence[str], env: Mapping[str, str], cwd: str, files: Mapping[str, str] = {}) -> None:
        """Write `files` and start the command. All of it travels as frames, so no secret is on a command line."""
        self._link.tell(argv=list(argv), env=dict(env), cwd=cwd, files=dict(files))

    async def wait(self) -> int | None:
        """The command's exit status; None if the relay ended first."""
        await asyncio.shield(self._linked)
        return self._status

    async def communicate(self, stdin: bytes = b"") -> Finished:
        async def feed() -> None:
            with suppress(ConnectionError):
                await self.stdio.write(stdin)
                self.stdio.write_eof()

        _, out, err = await asyncio.gather(feed(), read_end(self.stdio), read_end(self.stderr))
        status = await self.wait()
        return Finished(-1 if status is None else status, out, err + (self.problem or ""))

    async def close(self) -> None:
        """End the command and all that it started."""
        self._pipe.close()
        for _ in range(2):
            if (await asyncio.wait([self._ended], timeout=self._patience))[0]:
                break
            with suppress(ProcessLookupError):
                self._kill()
        self._note_why()
        for task in self._dialled:
            task.cancel()

    async def _run(self) -> None:
        try:
            await self._link.run(self._on_control, self._on_open)
        except LinkError as error:
            self.problem = f"its relay broke the protocol: {error}"
        finally:
            self._pipe.close()
            self._note_why()
            if not self._ports.done():
                self._ports.set_result(None)

    def _note_why(self) -> None:
        if self._status is None and self._ended.done() and not self._ended.cancelled():
            self.problem = self.problem or self._ended.result().strip() or None

    def _on_control(self, message: Any) -> None:
        match message:
            case {"ports": list(ports)} if not self._ports.done():
                self.routed = message.get("routed") is not False
                self._ports.set_result(ports)
            case {"exit": int(status)}:
                self._status, self.problem = status, message.get("error") and str(message["error"])
                self._pipe.close()
            case _:
                raise LinkError("an unknown control message")

    def _on_open(self, channel: Channel, target: int) -> None:
        if target >= len(self._targets):
            raise LinkError("a connection to a port that it was not given")
        self._keep(self._dial(channel, self._targets[target]))

    def _keep(self, connection: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(connection)
        self._dialled.add(task)
        task.add_done_callback(self._dialled.discard)

    @staticmethod
    async def _dial(channel: Channel, port: int) -> None:
        """A port that refuses is a server on its way back, so the agent is made to wait and not to fail."""
        give_up = now() + DIAL_LIMIT
        while not channel.closed.is_set() and now() < give_up:
            try:
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
            except OSError:
                await asyncio.sleep(0.2)
            else:
                await splice(channel, reader, writer)
        channel.close()


async def read_end(channel: Channel) -> str:
    """The end of the output, where errors are, if there is too much."""
    kept = bytearray()
    while data := await channel.read():
        kept += data
        del kept[:-MAX_OUTPUT]
    return kept.decode(errors="replace")
