"""Starts an outside service, on the host or in a sandbox of its own, and waits until it is healthy."""

import asyncio
import os
import shlex
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import aiohttp

from arena.errors import ArenaError, FloorError, SeatError
from arena.plan.service import OutsidePlan, Probe, Program
from arena.records.seat_files import MAX_LOG_BYTES
from arena.sandbox.backends.none import start_on_host
from arena.sandbox.base import Sandbox
from arena.sandbox.process import Process
from arena.services.turn_server.outside_network import RelayConnector, relays_in_own_network

_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ")
_NOT_FOUND = 127
_NO_NETWORK = " (it has no network, since a seat plays on your login; set that seat's key to give it one)"
PROBE_LIMIT = 20


class OutsideProcesses:
    def __init__(
        self,
        plan: OutsidePlan,
        env: dict[str, str],
        sandbox: Sandbox | None,
        log: Path,
        on_exit: Callable[[str], object],
        own_network: bool,
    ) -> None:
        """`own_network` keeps a service that runs on the host off the host's network."""
        self._own_network = own_network and not sandbox
        self._plan, self._sandbox, self._log, self._on_exit = plan, sandbox, log, on_exit
        inherited = sandbox.env if sandbox else {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._env = inherited | env
        self._running: list[Process] = []
        self._watchers: list[asyncio.Task[None]] = []
        self._unused: list[Process] = []
        self._tail, self._logged = b"", 0
        self._booted = False
        """Whether the back end started the service, and so has its log."""

    def connector(self) -> aiohttp.BaseConnector:
        # A new connection for each call: a move must not be lost to one that the service closed while it was idle.
        if self._sandbox or self._own_network:
            return RelayConnector(lambda port: self._running[0].connect(port), force_close=True, limit=4)
        return aiohttp.TCPConnector(force_close=True, limit=4)

    async def start(self, http: aiohttp.ClientSession) -> str:
        """Returns the address of the service that is played."""
        try:
            if self._own_network:
                self._unused = await relays_in_own_network(1 + len(self._plan.services))
            if self._sandbox or self._own_network:
                await self._relay()  # the only way to its ports
            for program in self._plan.services:
                await self._start(program, http)
        except SeatError as error:
            raise FloorError(f"the service {self._plan.name}: {error}") from None
        return self._url(self._plan.port)

    async def stop(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await self._fetch_boot_log()
        await asyncio.gather(*(process.close() for process in (*self._running, *self._unused)))

    def _url(self, port: int) -> str:
        return f"http://127.0.0.1:{port}"

    async def _relay(self) -> Process:
        if self._unused:
            process = self._unused.pop(0)
        else:
            process = await (self._sandbox.start() if self._sandbox else start_on_host())
        self._running.append(process)
        await process.listen([])
        return process

    async def _start(self, program: Program, http: aiohttp.ClientSession) -> None:
        sandbox, command, port = self._sandbox, program.command, program.probes[0].port
        if not (sandbox or self._own_network):
            # Otherwise the floor would play against whatever listens there, such as another run's service.
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    raise FloorError(f"port {port} of the service {program.name} is in use; free it or change it")
        elif sandbox and command is None and (argv := await sandbox.entrypoint()) is not None:
            if not argv:
                raise FloorError(f"the image {self._plan.image} has no ENTRYPOINT or CMD that could start a service")
            command = f"exec {shlex.join(argv)}"
        if command is None:
            self._booted = True
            return await self._until_healthy(program, http, lambda: False)
        process = await self._relay()
        folder = sandbox.work if sandbox else str(self._plan.folder)
        await process.spawn(["bash", "-c", f"exec 2>&1\n{command}"], self._env, folder)
        self._watchers.append(watcher := asyncio.create_task(self._watch(program, process)))
        await self._until_healthy(program, http, watcher.done)
        if watcher.done() and not self._is_absent(program, await process.wait()):
            raise FloorError(self._explained(f"the service {program.name} ended before it was healthy"))
        return None

    def _is_absent(self, program: Program, status: int | None) -> bool:
        """One manifest may serve several images, each of which holds only some of its services."""
        spare = program.command is not None and program.probes[0].port != self._plan.port
        return self._sandbox is not None and spare and status == _NOT_FOUND

    def _explained(self, problem: str) -> str:
        problem += _NO_NETWORK if self._own_network else ""
        tail = self._tail.decode(errors="replace").strip()
        return f"{problem}. The end of its log:\n{tail}" if tail else f"{problem}, and printed nothing"

    async def _watch(self, program: Program, process: Process) -> None:
        while data := await process.stdio.read():
            self._save(data)
        if not self._is_absent(program, status := await process.wait()):
            how = f"ended with exit status {status}" if status is not None else "lost its sandbox"
            self._on_exit(self._explained(f"the service {program.name} {how}"))

    def _save(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-1500:]
        self._logged += len(data)
        if self._logged <= MAX_LOG_BYTES:
            with self._log.open("ab") as file:
                file.write(data)

    async def _fetch_boot_log(self) -> None:
        if self._sandbox and self._booted:
            self._booted = False
            with suppress(ArenaError, OSError):
                self._save((await self._sandbox.boot_log()).encode()[-MAX_LOG_BYTES:])

    async def _until_healthy(self, program: Program, http: aiohttp.ClientSession, ended: Callable[[], bool]) -> None:
        waiting, limit = list(program.probes), self._plan.ready_timeout
        try:
            async with asyncio.timeout(limit):
                while waiting and not ended():
                    if await self._answers(waiting[0], http):
                        del waiting[0]
                    else:
                        await asyncio.sleep(0.1)
        except TimeoutError:
            await self._fetch_boot_log()
            port, path = waiting[0].port, waiting[0].path
            where = f"http://127.0.0.1:{port}{path}" if path else f"port {port}"
            raise FloorError(
                self._explained(f"the service {program.name} was not healthy at {where} in {limit:g} s")
            ) from None

    async def _answers(self, probe: Probe, http: aiohttp.ClientSession) -> bool:
        with suppress(aiohttp.ClientError, TimeoutError):
            if probe.path is None:
                assert self._sandbox  # a relayed port always accepts, so this is asked inside
                knock = await self._sandbox.run(f"exec 3<>/dev/tcp/localhost/{probe.port}", {}, PROBE_LIMIT)
                return knock.return_code == 0
            async with http.get(self._url(probe.port) + probe.path) as response:
                return 200 <= response.status < 300
        return False
