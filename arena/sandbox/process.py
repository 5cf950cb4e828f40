"""The host's end of a relay: one command in a sandbox."""

import asyncio
import os
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

from arena.errors import SeatError
from arena.sandbox.relay import CHUNK, STDERR, STDIO, Channel, Link, LinkError, splice

MAX_OUTPUT = 16 << 20
DIAL_LIMIT = 120


class Finished(NamedTuple):
    return_code: int
    stdout: str
    stderr: str


class Process:
    """Call `listen`, then `spawn`, and `close` in any case. The relay runs as the agent, so it is not trusted."""

    def __init__(self, launcher: asyncio.subprocess.Process) -> None:
        assert launcher.stdin and launcher.stdout
        self._launcher, self._pipe = launcher, launcher.stdin
        self._link = Link(launcher.stdout, launcher.stdin, max_frame=CHUNK)
        self.stdio, self.stderr = self._link.channels[STDIO], self._link.channels[STDERR]
        self.problem: str | None = None
        """Why the command could not be started, or why its relay was cut off."""
        self._targets: Sequence[int] = ()
        self._ports: asyncio.Future[list[int] | None] = asyncio.get_running_loop().create_future()
        self._status: int | None = None
        self._dialled: set[asyncio.Task[None]] = set()
        self._linked = asyncio.create_task(self._run())

    @classmethod
    async def launch(cls, argv: Sequence[str]) -> Self:
        """`argv` starts a relay. It gets no variable of ours, since a sandbox can read its own /proc/1/environ."""
        pipe = asyncio.subprocess.PIPE
        return cls(
            await asyncio.create_subprocess_exec(
                *argv, stdin=pipe, stdout=pipe, stderr=pipe, env={"LANG": "C.UTF-8"}, cwd="/", start_new_session=True
            )
        )

    async def listen(self, targets: Sequence[int]) -> list[int]:
        """Open a port inside the sandbox for each of these loopback ports of the host."""
        self._targets = targets
        self._link.tell(listen=len(targets))
        if (ports := await asyncio.shield(self._ports)) is None:
            assert self._launcher.stderr
            said = (await self._launcher.stderr.read(2000)).decode(errors="replace").strip()
            raise SeatError(f"the sandbox did not start: {said or self.problem or 'it said nothing'}")
        return ports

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

        _, out, err = await asyncio.gather(feed(), _read_all(self.stdio), _read_all(self.stderr))
        status = await self.wait()
        return Finished(-1 if status is None else status, out, err + (self.problem or ""))

    async def close(self) -> None:
        """End the command and all that it started."""
        self._pipe.close()
        for _ in range(2):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._launcher.wait(), 3)
                break
            with suppress(ProcessLookupError):
                os.killpg(self._launcher.pid, signal.SIGKILL)
        for task in self._dialled:
            task.cancel()

    async def _run(self) -> None:
        try:
            await self._link.run(self._on_control, self._on_open)
        except LinkError as error:
            self.problem = f"its relay broke the protocol: {error}"
        finally:
            self._pipe.close()
            if not self._ports.done():
                self._ports.set_result(None)

    def _on_control(self, message: Any) -> None:
        match message:
            case {"ports": list(ports)} if not self._ports.done():
                self._ports.set_result(ports)
            case {"exit": int(status)}:
                self._status, self.problem = status, message.get("error") and str(message["error"])
                self._pipe.close()
            case _:
                raise LinkError("an unknown control message")

    def _on_open(self, channel: Channel, target: int) -> None:
        if target >= len(self._targets):
            raise LinkError("a connection to a port that it was not given")
        task = asyncio.create_task(self._dial(channel, self._targets[target]))
        self._dialled.add(task)
        task.add_done_callback(self._dialled.discard)

    @staticmethod
    async def _dial(channel: Channel, port: int) -> None:
        """A port that refuses is a server on its way back, so the agent is made to wait and not to fail."""
        give_up = time.monotonic() + DIAL_LIMIT
        while not channel.closed.is_set() and time.monotonic() < give_up:
            try:
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
            except OSError:
                await asyncio.sleep(0.2)
            else:
                await splice(channel, reader, writer)
        channel.close()


async def _read_all(channel: Channel) -> str:
    """The end of the output, where errors are, if there is too much."""
    kept = bytearray()
    while data := await channel.read():
        kept += data
        del kept[:-MAX_OUTPUT]
    return kept.decode(errors="replace")
