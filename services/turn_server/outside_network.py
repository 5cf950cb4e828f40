"""Keeps an outside service off the host's loopback, where a seat with the host's network could call it."""

import asyncio
import os
import shlex
import shutil
import signal
from collections.abc import Awaitable, Callable
from functools import partial
from socket import socket
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from arena.sandbox.backends.none import RELAY_ON_HOST
from arena.sandbox.process import Process


class RelayConnector(aiohttp.BaseConnector):
    """Sends each request to its URL's port on the far side of a relay."""

    def __init__(self, connect: Callable[[int], Awaitable[socket]], **options: Any) -> None:
        super().__init__(**options)
        self._connect = connect

    async def _create_connection(self, req: aiohttp.ClientRequest, traces: Any, timeout: Any) -> ResponseHandler:
        loop = asyncio.get_running_loop()
        end = await self._connect(req.port or 80)
        return (await loop.create_connection(partial(ResponseHandler, loop), sock=end))[1]


async def relays_in_own_network(count: int) -> list[Process]:
    """They see the host's files and share one loopback, but have no other network."""
    pipes = [(os.pipe(), os.pipe(), os.pipe()) for _ in range(count)]
    far = [(stdin[0], stdout[1], stderr[1]) for stdin, stdout, stderr in pipes]
    passed = [end for ends in far for end in ends]
    closing = " ".join(f"{end}>&-" for end in passed)  # or one relay would hold another's pipes open
    script = " ".join(f"{shlex.join(RELAY_ON_HOST)} <&{a} >&{b} 2>&{c} {closing} &" for a, b, c in far)
    try:
        launcher = await asyncio.create_subprocess_exec(
            *(shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/", "--unshare-net", "bash", "-c", script),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=far[0][2],
            pass_fds=passed,
            env={"LANG": "C.UTF-8", "PATH": os.environ.get("PATH", os.defpath)},
            cwd="/",
            start_new_session=True,
        )
    finally:
        for end in passed:
            os.close(end)
    await launcher.wait()
    kill = partial(os.killpg, launcher.pid, signal.SIGKILL)
    return [Process(await _reader(out[0]), await _writer(to[1]), _said(err[0]), kill) for to, out, err in pipes]


async def _reader(end: int) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        partial(asyncio.StreamReaderProtocol, reader), os.fdopen(end, "rb", 0)
    )
    return reader


async def _writer(end: int) -> asyncio.StreamWriter:
    loop = asyncio.get_running_loop()
    made = partial(asyncio.StreamReaderProtocol, asyncio.StreamReader())
    return asyncio.StreamWriter(*await loop.connect_write_pipe(made, os.fdopen(end, "wb", 0)), None, loop)


async def _said(stderr: int) -> str:
    return (await (await _reader(stderr)).read())[:2000].decode(errors="replace")
