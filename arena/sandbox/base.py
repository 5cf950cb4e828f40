"""The one interface of a sandbox, and of the back end that makes it.

    with BACKENDS[name](say) as backend:        # its sandboxes last until here
        (sandbox,) = await backend.open([spec])
        await sandbox.run("make", {}, timeout=60)

A `Sandbox` is only an address, which may be sent to an actor. Its files last from one command to the next.
"""

import asyncio
import json
import os
import secrets
import tarfile
import tempfile
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, ClassVar, Self

from arena.errors import FloorError, InputError, SeatError
from arena.sandbox.cache import Say
from arena.sandbox.inside.file_ops import MISSING
from arena.sandbox.inside.relay import CHUNK
from arena.sandbox.owner import Leftover, make_folder, remove_folder
from arena.sandbox.places import Places, lower_case_first
from arena.sandbox.process import Finished, Process, read_end
from arena.sandbox.spec import Recipe, SandboxSpec

INSIDE = Path(__file__).with_name("inside")
COPY_LIMIT = 600
MAX_COPIED = 256 << 20

_NETWORK_SETTINGS = ("http_proxy", "https_proxy", "no_proxy", "npm_config_registry")
_INDEXES = ("pip_index_url", "uv_default_index", "uv_index_url")
CERTIFICATES = ("ssl_cert_file", "node_extra_ca_certs", "requests_ca_bundle", "pip_cert")


class Sandbox(ABC):
    spec: SandboxSpec
    work: str
    home: str
    python: str
    env: dict[str, str]
    """PATH, HOME and the like, as they are inside."""
    installed: str | None
    """The folder or the image that holds its agent's install."""

    @abstractmethod
    async def start(self) -> Process: ...

    async def with_folders(self, folders: Mapping[str, Path | None], as_root: bool = False) -> "Sandbox":
        """This sandbox for later commands, such as a verifier: its files, a new HOME, and these folders.

        Each is a copy of a host folder, or empty for None. No earlier command has seen them or put anything there.
        Call it once those commands are closed; in a container it ends any that is not, other seats' too.
        """
        for name in folders:
            path = PurePosixPath(os.path.normpath(name))
            taken = (self.work, "/work", "/tmp", "/arena", "/home")
            if not path.is_absolute() or any(path.is_relative_to(t) or Path(t).is_relative_to(path) for t in taken):
                raise InputError(f"{name} cannot be kept from the seat; use an absolute path outside {self.work}")
        later = await self._with_empty(list(folders), as_root)
        for name, source in folders.items():
            if source:
                await later.put(source, name)
        return later

    @abstractmethod
    async def _with_empty(self, folders: Sequence[str], as_root: bool) -> "Sandbox": ...

    async def entrypoint(self) -> list[str] | None:
        """The image's own command; None if the back end has started that by itself."""
        raise FloorError("this sandbox runs no image")

    async def boot_log(self) -> str:
        """What an entrypoint that the back end started has printed."""
        return ""

    async def run(self, command: str, env: Mapping[str, str], timeout: float, stdin: bytes = b"") -> Finished:
        """Run a shell line to its end, or raise `TimeoutError`."""
        async with self._running(["bash", "-c", command], env, timeout) as process:
            return await process.communicate(stdin)

    async def put(self, source: Path, target: str) -> None:
        """Copy a file to `target`, or a folder's contents into it. Links inside a folder stay links."""
        place = PurePosixPath(self.work, target)
        with tempfile.TemporaryFile() as file:
            await asyncio.to_thread(_pack, source, place.name, file)
            async with self._file_op("unpack", folder=str(place if source.is_dir() else place.parent)) as process:
                complaint = asyncio.ensure_future(read_end(process.stderr))
                with suppress(ConnectionError):
                    while data := file.read(CHUNK):
                        await process.stdio.write(data)
                    process.stdio.write_eof()
                _refuse_failure(f"{source} cannot be copied to {place}", await process.wait(), await complaint)

    async def get(self, source: str, target: Path, limit: int = MAX_COPIED) -> bool:
        """Copy a file or a folder out, as `target`; False if there is none. Links and devices stay behind."""
        with tempfile.TemporaryFile() as file:
            async with self._file_op("pack", path=str(PurePosixPath(self.work, source))) as process:
                complaint = asyncio.ensure_future(read_end(process.stderr))
                while data := await process.stdio.read():
                    if file.tell() + file.write(data) > limit:
                        raise SeatError(f"{source} holds more than {limit} bytes")
                if (status := await process.wait()) == MISSING:
                    return False
                _refuse_failure(f"{source} cannot be copied out", status, await complaint)
            try:
                return await asyncio.to_thread(_unpack, file, target)
            except (tarfile.TarError, OSError) as error:
                raise SeatError(f"{source} cannot be copied to {target}: {error}") from None

    @asynccontextmanager
    async def _file_op(self, name: str, **arguments: Any) -> AsyncIterator[Process]:
        argv = [self.python, "-IS", "-c", (INSIDE / "file_ops.py").read_text(), name, json.dumps(arguments)]
        async with self._running(argv, {}, COPY_LIMIT) as process:
            yield process

    @asynccontextmanager
    async def _running(self, argv: Sequence[str], env: Mapping[str, str], timeout: float) -> AsyncIterator[Process]:
        process = await self.start()
        try:
            async with asyncio.timeout(timeout):
                await process.listen([])
                await process.spawn(argv, {**self.env, **env}, self.work)
                yield process
        finally:
            await process.close()


class Backend(ABC):
    """Owns the sandboxes of one floor. Should its process be killed, they end by themselves."""

    runs_images: ClassVar[bool] = False
    """Whether it honours a spec's `image`, `cpus` and `memory_mb`."""

    def __init__(self, say: Say = lambda _: None) -> None:
        self.say, self.run_id = say, secrets.token_hex(6)
        self.folder = make_folder()
        """For the floor's temporary files on this node."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod  # noqa: B027
    def check(cls) -> None:
        """Raise `InputError`, with the fix, if this back end cannot work here."""

    @classmethod
    async def leftovers(cls) -> list[Leftover]:
        """The sandboxes of this user's dead runs."""
        return []

    @abstractmethod
    async def open(self, specs: Sequence[SandboxSpec]) -> list[Sandbox]:
        """Make one sandbox, with a place for each spec and its agent installed. They agree on image and network."""

    def close(self) -> None:
        remove_folder(self.folder)


def basics(path: Sequence[str], home: str, tmp: str, agent: object, install: object) -> dict[str, str]:
    """The variables that every sandbox has."""
    folders = {"ARENA_AGENT_DIR": agent, "ARENA_INSTALL_DIR": install}
    fixed = {"PATH": ":".join(dict.fromkeys(path)), "HOME": home, "TMPDIR": tmp, "LANG": "C.UTF-8"}
    return fixed | {"SHELL": "/bin/bash"} | {name: str(folder) for name, folder in folders.items() if folder}


def as_command(script: Path, python: str) -> str:
    return f"#!{python} -S\n" + script.read_text(encoding="utf-8").partition("\n")[2]


def network_settings() -> dict[str, str]:
    """The host's variables that an install needs to reach its registries."""
    wanted = (*_NETWORK_SETTINGS, *_INDEXES, *CERTIFICATES)
    return {name: value for name, value in os.environ.items() if name.lower() in wanted}


async def run_install(sandbox: Sandbox, recipe: Recipe, env: Mapping[str, str]) -> None:
    try:
        done = await sandbox.run(f"exec 2>&1\n{recipe.command}", env, recipe.timeout)
    except TimeoutError:
        raise FloorError(f"installing {recipe.agent} took over {recipe.timeout:g} s; raise install_timeout") from None
    if done.return_code:
        tail = (done.stdout + done.stderr).strip()[-1500:]
        raise FloorError(f"the install_cmd of {recipe.agent} ended with status {done.return_code}:\n{tail}")


def _refuse_failure(what: str, status: int | None, said: str) -> None:
    if status != 0:
        raise SeatError(f"{what}: {said.strip().rpartition(chr(10))[2] or 'its sandbox is gone'}")


def _pack(source: Path, name: str, file: IO[bytes]) -> None:
    with tarfile.open(fileobj=file, mode="w") as archive:
        for path in sorted(source.iterdir()) if source.is_dir() else ():
            archive.add(path, path.name)
        if not source.is_dir():
            archive.add(source.resolve(), name)
    file.seek(0)


def _unpack(file: IO[bytes], target: Path) -> bool:
    """The archive is the sandbox's word, so nothing is taken from it but names beneath `target`, and bytes."""
    file.seek(0)
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            parts = PurePosixPath(member.name).parts
            if parts[:1] != ("packed",) or ".." in parts or member.issparse():
                raise tarfile.TarError(f"the sandbox sent {member.name!r:.100}")
        places = Places(target)
        members = [member for member in archive.getmembers() if member.isdir() or member.isreg()]
        for member in sorted(members, key=lambda member: lower_case_first(member.name)):
            path = places.of(PurePosixPath(member.name).parts[1:])
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            elif content := archive.extractfile(member):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())
                path.chmod(0o755 if member.mode & 0o100 else 0o644)
    return bool(members)
