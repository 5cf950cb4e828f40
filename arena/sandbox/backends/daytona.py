"""`--sandbox daytona`, through Daytona's SDK. Only the host calls it, so neither its key nor a provider's goes in."""

import asyncio
import base64
import hashlib
import itertools
import os
import secrets
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import FloorError, InputError
from arena.sandbox.container import ContainerBackend
from arena.sandbox.daytona_retry import asked_pause, retried, submitted
from arena.sandbox.engine import OWNER_LABEL, Container, ContainerCommand, ContainerSpec, Engine
from arena.sandbox.inside import numbered_input
from arena.sandbox.process import Process

if TYPE_CHECKING:
    from daytona import AsyncDaytonaV2Client
    from daytona.v2 import AsyncProcessHandle, AsyncSandbox, Image

KEY = "DAYTONA_API_KEY"
CALL_LIMIT, CREATE_LIMIT, COPY_LIMIT = 120, 300, 1800
LIFETIME, RENEW_EVERY = 600, 120
"""Daytona deletes a sandbox this many seconds after its run last renewed it."""
QUIET_LIMIT = 45
"""A stream that is silent this long may be dead, so it is opened again."""
RESUME_LIMIT = 120
"""Seconds for which a stream that is cut is tried again."""
_OURS = {"arena": "1"}
"""A search needs a whole label, not only its name."""
_NUMBERED_INPUT = ("-IS", "-c", Path(numbered_input.__file__).read_text(encoding="utf-8"))
_FIXES: dict[object, str] = {
    401: f"; check {KEY}",
    403: f"; {KEY} needs the permissions write:sandboxes, delete:sandboxes and write:images",
    "LIMIT_EXCEEDED": "; run fewer seats at once, try `arena doctor --clean`, or have Daytona raise the limit",
}


class DaytonaEngine(Engine):
    def check(self) -> None:
        if not os.environ.get(KEY, "").strip():
            raise InputError(f"--sandbox daytona needs a key; make one in Daytona's dashboard, and set {KEY}")

    async def find(self, name: str) -> str | None:
        from daytona.v2 import NotFoundError

        async with _calling(f"look for the image {name}", COPY_LIMIT) as client:
            try:
                image = await _image(client, name, COPY_LIMIT)  # another host may be at it
            except NotFoundError:
                return None
            if image.status == "ready":
                return image.id
            with suppress(NotFoundError):  # it failed, and would keep its name from the next try
                await retried(partial(client.images.delete, image.id))
            return None

    def pulled_as(self, reference: str) -> str:
        return f"arena-pull-{hashlib.sha256(reference.encode()).hexdigest()[:20]}"

    async def pull(self, reference: str, timeout: float) -> None:
        async with _calling(f"pull the image {reference}", timeout) as client:
            name = self.pulled_as(reference)
            await submitted(partial(client.images.pull, reference, name=name))

    async def build(self, context: Path, name: str, timeout: float) -> None:
        async with _calling(f"build {context / 'Dockerfile'}", timeout) as client:
            await submitted(partial(client.images.build_from_context, context, name=name))
            await _until_ready(client, name, timeout)

    async def snapshot(self, container: str, name: str) -> None:
        async with _calling(f"save the image {name}", COPY_LIMIT) as client:
            await submitted(partial((await _sandbox(client, container)).capture_image, name=name))
            await _until_ready(client, name, COPY_LIMIT)

    async def entrypoint(self, image: str) -> None:
        return None

    async def boot_log(self, container: str) -> str:
        async with _calling("read a sandbox's log") as client:
            return await retried((await _sandbox(client, container)).entrypoint_logs)

    async def create(self, shape: ContainerSpec) -> Container:
        from daytona.v2 import Resources

        async with _calling("start a sandbox", CREATE_LIMIT) as client:
            create = partial(
                client.create,
                shape.image,
                idempotency_key=secrets.token_hex(16),
                env=shape.boot_env,
                labels={**_OURS, **shape.labels},
                user="root",
                resources=Resources(cpu_max=shape.cpus, memory_max_mib=shape.memory_mb),
                lifecycle_policy={"timeout_seconds": LIFETIME, "on_timeout": "delete"},
                network_policy={"block_all": not shape.network},
            )
            if (sandbox := await retried(create)).state != "started":
                await sandbox.wait(timeout=CREATE_LIMIT)
        done = threading.Event()
        threading.Thread(target=_keep_alive, args=(sandbox.id, done), name="arena-daytona", daemon=True).start()
        return Container(sandbox.id, done.set)

    async def connect(self, container: str, argv: Sequence[str]) -> ContainerCommand:
        async with AsyncExitStack() as held:
            client, tag = await held.enter_async_context(_client()), secrets.token_hex(8)
            async with _bounded("start a command"):
                sandbox = await _sandbox(client, container)
                # One that a failed try has started all the same waits for input, and goes with the sandbox.
                handle = await retried(partial(sandbox.process.start, argv=argv, user="root", stdin="open", tag=tag))
            return _Command(sandbox, handle, tag, held.pop_all(), numbered=_NUMBERED_INPUT[-1] in argv)

    async def relay(self, container: str, argv: Sequence[str]) -> Process:
        python = argv[0]
        return await super().relay(container, [python, *_NUMBERED_INPUT, *argv])

    async def unpack(self, container: str, archive: Path) -> None:
        inside = f"/tmp/{archive.name}"
        async with _calling("copy files in", COPY_LIMIT) as client:
            await retried(partial((await _sandbox(client, container)).fs.upload_file, archive, inside))
        await self.call(container, "/bin/sh", "-c", 'tar -xf "$0" -C / && rm "$0"', inside)

    async def remove(self, container: str) -> None:
        from daytona.v2 import NotFoundError

        async with _calling("delete a sandbox") as client:
            with suppress(NotFoundError):
                await retried((await _sandbox(client, container)).delete)

    async def labelled(self) -> dict[str, Mapping[str, str]]:
        async with _calling("list sandboxes") as client:

            async def search() -> list["AsyncSandbox"]:
                return [sandbox async for sandbox in client.search_iter(labels=_OURS) if sandbox.state != "destroyed"]

            found = await retried(search)
        return {sandbox.id: sandbox.labels for sandbox in found if sandbox.labels and OWNER_LABEL in sandbox.labels}


class _Command:
    def __init__(
        self, sandbox: "AsyncSandbox", handle: "AsyncProcessHandle", tag: str, held: AsyncExitStack, numbered: bool
    ) -> None:
        self._sandbox, self._handle, self._tag, self._held = sandbox, handle, tag, held
        self._numbers = itertools.count(1) if numbered else None
        self._ended = False

    async def write(self, data: bytes) -> None:
        """It may arrive twice. A relay's input is numbered for that, and `call` sends only a line to wait for."""
        if self._numbers:
            data = numbered_input.HEADER.pack(next(self._numbers), len(data)) + data
        async with _bounded("write to a command"):
            await submitted(partial(self._handle.write_stdin, data))

    async def write_eof(self) -> None:
        async with _bounded("end a command's input"):
            await submitted(self._handle.close_stdin)

    async def output(self) -> AsyncIterator[tuple[bool, bytes]]:
        """A stream that is cut goes on from its last cursor, so nothing is lost or repeated."""
        from daytona import DaytonaError

        clock, cursor = asyncio.get_running_loop().time, None
        heard = clock()
        while not self._ended:
            events, opened = self._handle.stream_logs(cursor=cursor, encoding="base64"), clock()
            try:
                while not self._ended:
                    async with asyncio.timeout(QUIET_LIMIT):
                        event = await anext(events)
                    cursor, heard, self._ended = event.cursor, clock(), event.type == "eof"
                    if event.type == "warning":
                        raise FloorError(f"Daytona dropped some of a command's output: {event.message}")
                    if event.type == "log":
                        yield event.frame.channel == "stderr", base64.b64decode(event.frame.data)
            except (TimeoutError, DaytonaError) as error:
                refused = (status := getattr(error, "status_code", None)) and status < 500 and status not in (408, 429)
                was_only_quiet = clock() - opened > QUIET_LIMIT / 10 and not refused and await self._answers()
                if was_only_quiet:
                    heard = clock()
                elif refused or clock() - heard > RESUME_LIMIT:
                    raise FloorError(f"Daytona lost a command: {str(error) or 'it does not answer'}") from None
                await asyncio.sleep(min(asked_pause(error), QUIET_LIMIT) or (0.05 if clock() - heard < 1 else 1))
            finally:
                await events.aclose()  # type: ignore[attr-defined]

    async def _answers(self) -> bool:
        with suppress(FloorError):
            async with _bounded("find a command", 10):
                await retried(self._handle.get)
                return True
        return False

    async def close(self) -> None:
        async with self._held:
            with suppress(FloorError):
                if not self._ended:
                    async with _bounded("end a command", 15):
                        await retried(partial(self._sandbox.process.kill_all, tag=self._tag))


def _keep_alive(container: str, done: threading.Event) -> None:
    async def renew() -> None:
        async with _calling("renew a sandbox") as client:
            update = (await _sandbox(client, container)).update_lifecycle_policy
            await retried(partial(update, timeout_seconds=LIFETIME, on_timeout="delete"))

    while not done.wait(RENEW_EVERY):
        with suppress(FloorError):  # there are several tries in a lifetime
            asyncio.run(renew())


async def _sandbox(client: "AsyncDaytonaV2Client", container: str) -> "AsyncSandbox":
    return await retried(partial(client.get, container))


async def _image(client: "AsyncDaytonaV2Client", name: str, timeout: float) -> "Image":
    return await retried(partial(client.images.get, name, wait="ready", timeout=timeout))


async def _until_ready(client: "AsyncDaytonaV2Client", name: str, timeout: float) -> None:
    if (image := await _image(client, name, timeout)).status != "ready":
        raise FloorError(f"Daytona could not make the image {image.name}: {image.error or image.status}")


@asynccontextmanager
async def _client() -> AsyncIterator["AsyncDaytonaV2Client"]:
    from daytona import AsyncDaytona, DaytonaConfig

    DaytonaEngine().check()
    async with AsyncDaytona(DaytonaConfig(api_key=os.environ[KEY].strip())) as daytona:
        yield daytona.v2


@asynccontextmanager
async def _bounded(doing: str, limit: float | None = None) -> AsyncIterator[None]:
    from daytona import DaytonaError

    try:
        async with asyncio.timeout(limit := limit or CALL_LIMIT):
            yield
    except TimeoutError:
        raise FloorError(f"Daytona did not {doing} in {limit:g} s") from None
    except DaytonaError as error:
        fix = _FIXES.get(getattr(error, "code", None)) or _FIXES.get(error.status_code, "")
        raise FloorError(f"Daytona could not {doing}: {error}{fix}") from None


@asynccontextmanager
async def _calling(doing: str, limit: float | None = None) -> AsyncIterator["AsyncDaytonaV2Client"]:
    async with _bounded(doing, limit), _client() as client:
        yield client


class Daytona(ContainerBackend):
    engine = DaytonaEngine()


BACKEND = Daytona
