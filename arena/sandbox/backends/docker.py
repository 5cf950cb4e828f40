"""`--sandbox docker`, through Docker's SDK. The engine is the one that the `docker` command would use."""

import asyncio
import os
import socket
import struct
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from arena.errors import FloorError, InputError
from arena.sandbox.cache import make_once
from arena.sandbox.container import ContainerBackend
from arena.sandbox.engine import OWNER_LABEL, RUN_LABEL, SEAT_LABEL, Container, ContainerCommand, ContainerSpec, Engine

if TYPE_CHECKING:
    from docker import APIClient

T = TypeVar("T")

CALL_LIMIT, COPY_LIMIT = 120, 1800
_FRAME = struct.Struct(">BxxxI")  # 1 for stdout or 2 for stderr, and a length
_ROOT_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"]
"""Only root's commands, which are arena's own and a verifier, have these. A seat has none, and cannot gain any."""


class DockerEngine(Engine):
    def check(self) -> None:
        try:
            with closing(_client(10)) as api:
                address, system = api.base_url, api.version()["Os"]
        except Exception as error:  # the SDK's own, or those of requests or of an SSH client
            denied = "Permission denied" in str(error)
            fix = (
                "join the group `docker` and log in again" if denied else "install and start Docker, or set DOCKER_HOST"
            )
            where = os.environ.get("DOCKER_HOST") or "its usual socket"
            raise InputError(f"no Docker engine answers at {where}; {fix}") from None
        if address.startswith(("https:", "http+docker://ssh")):
            raise InputError(
                "arena needs a Docker engine on a unix socket, not over TLS or SSH; forward a remote one with "
                "`ssh -NL /tmp/docker.sock:/var/run/docker.sock HOST`, and set DOCKER_HOST=unix:///tmp/docker.sock"
            )
        if system != "linux":
            raise InputError("Docker runs Windows containers; switch it to Linux containers")

    async def find(self, name: str) -> str | None:
        def find(api: "APIClient") -> str | None:
            from docker.errors import NotFound

            with suppress(NotFound):
                return str(_inspect(api, name)["Id"])
            return None

        return await _call(f"look for the image {name}", find)

    async def pull(self, reference: str, timeout: float) -> None:
        def pull(api: "APIClient") -> None:
            _follow(api.pull(reference, stream=True, decode=True), timeout)

        await _call(f"pull the image {reference}", pull, timeout)

    async def build(self, context: Path, name: str, timeout: float) -> None:
        def build(api: "APIClient") -> None:
            _follow(api.build(str(context), tag=name, rm=True, forcerm=True, decode=True), timeout)

        await _call(f"build {context / 'Dockerfile'}", build, timeout)

    async def snapshot(self, container: str, name: str) -> None:
        unlabelled = {"Labels": dict.fromkeys((RUN_LABEL, SEAT_LABEL, OWNER_LABEL), "")}
        await _call(f"save the image {name}", lambda api: api.commit(container, name, conf=unlabelled), COPY_LIMIT)

    async def entrypoint(self, image: str) -> list[str]:
        config = (await _call("read the image", lambda api: _inspect(api, image)))["Config"] or {}
        return [*(config.get("Entrypoint") or ()), *(config.get("Cmd") or ())]

    async def create(self, shape: ContainerSpec) -> Container:
        network = "none"
        if shape.network:
            await _make_network(network := "arena-seats" if shape.confined else "arena-services")
        return await _call("start a container", lambda api: _create(api, shape, network))

    async def connect(self, container: str, argv: Sequence[str]) -> ContainerCommand:
        def start(api: "APIClient") -> socket.socket:
            made = api.exec_create(container, list(argv), stdin=True, user="0:0")
            return _taken(api.exec_start(made["Id"], socket=True))

        return _Exec(*await asyncio.open_connection(sock=await _call("start a command", start)))

    async def unpack(self, container: str, archive: Path) -> None:
        with archive.open("rb") as file:
            await _call("copy files in", lambda api: api.put_archive(container, "/", file), COPY_LIMIT)

    async def remove(self, container: str) -> None:
        def remove(api: "APIClient") -> None:
            from docker.errors import APIError, NotFound

            with suppress(NotFound):
                try:
                    api.remove_container(container, force=True, v=True)
                except APIError as error:
                    if error.status_code != 409:
                        raise
                    api.wait(container, timeout=CALL_LIMIT, condition="removed")  # it is removing itself

        await _call("remove a container", remove)

    async def labelled(self) -> dict[str, Mapping[str, str]]:
        found = await _call("list containers", lambda api: api.containers(all=True, filters={"label": OWNER_LABEL}))
        return {container["Id"]: container["Labels"] for container in found}


class _Exec:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def write(self, data: bytes) -> None:
        self._writer.write(data)
        await self._writer.drain()

    async def write_eof(self) -> None:
        if not self._writer.is_closing():
            self._writer.write_eof()

    async def output(self) -> AsyncIterator[tuple[bool, bytes]]:
        with suppress(asyncio.IncompleteReadError, ConnectionResetError, BrokenPipeError):
            while True:
                stream, size = _FRAME.unpack(await self._reader.readexactly(_FRAME.size))
                yield stream != 1, await self._reader.readexactly(size)

    async def close(self) -> None:
        self._writer.close()


def _inspect(api: Any, image: str) -> Any:
    return api.inspect_image(image)


def _create(api: "APIClient", shape: ContainerSpec, network: str) -> Container:
    """Its one command waits on a socket that we hold. When that closes, for any reason, Docker removes it."""
    limits: dict[str, Any] = {"mem_limit": f"{shape.memory_mb}m", "memswap_limit": f"{shape.memory_mb}m"}
    if shape.cpus:
        limits["nano_cpus"] = int(min(shape.cpus, api.info()["NCPU"]) * 1e9)
    if shape.confined:
        limits |= {"cap_drop": ["ALL"], "cap_add": _ROOT_CAPABILITIES, "security_opt": ["no-new-privileges"]}
    host = api.create_host_config(
        auto_remove=True, init=True, network_mode=network, pids_limit=shape.processes, **limits
    )
    container: str = api.create_container(
        shape.image,
        entrypoint=["/bin/sh", "-c"],
        command=["read never"],
        user="0:0",  # or no later command would have the powers; a seat's are started as its own user
        stdin_open=True,
        healthcheck={"test": ["NONE"]},
        labels=dict(shape.labels),
        host_config=host,
        use_config_proxy=False,  # the user's proxy settings may hold a password
    )["Id"]
    try:
        lifeline = _taken(api.attach_socket(container, params={"stdin": 1, "stream": 1}))
        api.start(container)
    except Exception:
        with suppress(Exception):
            api.remove_container(container, force=True, v=True)
        raise
    return Container(container, lifeline.close)


async def _make_network(name: str) -> None:
    """A bridge whose containers can reach out, but not each other. It is made once, and kept.

    Before version 25, Docker lets two callers make it at the same moment, and then starts no container on either.
    """
    doing = f"set up the network {name}"

    def find(api: "APIClient") -> list[dict[str, Any]]:
        return [network for network in api.networks(names=[name]) if network["Name"] == name]

    def make(api: "APIClient") -> None:
        from docker.errors import APIError

        try:
            api.create_network(name, options={"com.docker.network.bridge.enable_icc": "false"}, check_duplicate=True)
        except APIError:
            if not find(api):
                raise
        for twin in sorted(find(api), key=lambda network: network["Created"])[1:]:
            api.remove_network(twin["Id"])

    async def is_made() -> bool:
        return len(await _call(doing, find)) == 1

    await make_once(name, is_made, lambda: _call(doing, make), doing, lambda _: None)


def _taken(stream: Any) -> socket.socket:
    """The socket under a response, as our own. The SDK has no public way to it."""
    with closing(stream), closing(stream._response):
        taken: socket.socket = stream._sock.dup()
    return taken


def _follow(progress: Iterable[Mapping[str, Any]], timeout: float) -> None:
    """Hanging up is what stops the engine's work, so this does so once its caller has given up."""
    log: deque[str] = deque(maxlen=30)
    deadline = time.monotonic() + timeout + 1
    for line in progress:
        if time.monotonic() > deadline:
            return
        log.append(line.get("stream", ""))
        if "error" in line:
            raise FloorError(f"{line['error']}\n{''.join(log)[-1500:]}".strip())


def _client(timeout: float) -> "APIClient":
    from docker import DockerClient

    connect = DockerClient.from_env if os.environ.get("DOCKER_HOST") else DockerClient.from_context
    api: APIClient = connect(timeout=int(timeout) + 1).api
    return api


async def _call(doing: str, work: Callable[["APIClient"], T], limit: float = CALL_LIMIT) -> T:
    """The SDK blocks, so each call has a thread, which nothing waits for once the call is given up."""
    result: Future[T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                with closing(_client(limit)) as api:
                    result.set_result(work(api))
            except Exception as error:
                result.set_exception(FloorError(getattr(error, "explanation", None) or error))

    threading.Thread(target=run, name="arena-docker", daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(result), limit)
    except TimeoutError:
        raise FloorError(f"Docker did not {doing} in {limit:g} s") from None
    except FloorError as error:
        raise FloorError(f"Docker could not {doing}: {error}") from None


class Docker(ContainerBackend):
    engine = DockerEngine()


BACKEND = Docker
