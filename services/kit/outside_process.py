"""Starts an outside service's commands on the host, and waits until they are healthy."""

import asyncio
import os
import socket
from collections.abc import Callable
from pathlib import Path

import aiohttp

from arena.config.environment import ServiceEntry
from arena.errors import FloorError
from arena.plan.service import OutsidePlan
from arena.records.seat_files import MAX_LOG_BYTES
from arena.sandbox.host import start_on_host
from arena.sandbox.process import Process
from arena.sandbox.relay import Channel

_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "TZ")


class OutsideProcesses:
    def __init__(self, plan: OutsidePlan, env: dict[str, str], log: Path, on_exit: Callable[[str], object]) -> None:
        self._plan, self._log, self._on_exit = plan, log, on_exit
        self._env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | env | plan.env
        self._running: list[Process] = []
        self._watchers: list[asyncio.Task[None]] = []
        self._tail, self._logged = b"", 0

    async def start(self, http: aiohttp.ClientSession) -> None:
        for service in self._plan.services:
            # Otherwise the floor would play against whatever listens there, such as another run's service.
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", service.port)) == 0:
                    raise FloorError(
                        f"port {service.port} of the service {service.name} is in use; free it or change it"
                    )
            self._running.append(process := await start_on_host())
            await process.listen([])
            await process.spawn(["bash", "-c", f"exec 2>&1\n{service.command}"], self._env, str(self._plan.folder))
            self._watchers.append(watcher := asyncio.create_task(self._watch(service, process)))
            await self._until_healthy(service, http, watcher)

    async def stop(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*(process.close() for process in self._running))

    def _explained(self, problem: str) -> str:
        tail = self._tail.decode(errors="replace").strip()
        return f"{problem}. The end of its log:\n{tail}" if tail else f"{problem}, and printed nothing"

    async def _watch(self, service: ServiceEntry, process: Process) -> None:
        await self._save(process.stdio)
        self._on_exit(self._explained(f"the service {service.name} ended with exit status {await process.wait()}"))

    async def _save(self, output: Channel) -> None:
        while data := await output.read():
            self._tail = (self._tail + data)[-1500:]
            self._logged += len(data)
            if self._logged <= MAX_LOG_BYTES:
                with self._log.open("ab") as file:
                    file.write(data)

    async def _until_healthy(
        self, service: ServiceEntry, http: aiohttp.ClientSession, watcher: asyncio.Task[None]
    ) -> None:
        url, limit = f"http://127.0.0.1:{service.port}{service.health_path}", self._plan.ready_timeout
        try:
            async with asyncio.timeout(limit):
                while not watcher.done():
                    try:
                        async with http.get(url) as response:
                            if 200 <= response.status < 300:
                                return
                    except aiohttp.ClientError:
                        pass
                    await asyncio.sleep(0.1)
        except TimeoutError:
            raise FloorError(
                self._explained(f"the service {service.name} was not healthy at {url} in {limit:g} s")
            ) from None
        raise FloorError(self._explained(f"the service {service.name} ended before it was healthy"))
