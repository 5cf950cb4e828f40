"""Serves the page, and the messages that it draws."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from arena.errors import InputError
from arena.viewer.web.address import listen, secret_for
from arena.viewer.web.library import Library
from arena.viewer.web.messages import DossierMessages, FloorMessages, Messages, encode

STATIC = Path(__file__).with_name("static")
POLL = 0.2

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_UNKNOWN = """\
This is arena's viewer, but not its address.

Open the address that `arena view` printed when it started. The address holds a secret, and an older one may belong to \
another folder or an earlier start. With `--port N`, a folder keeps its address from one start to the next.
"""


class Server:
    def __init__(self, path: Path, port: int = 0) -> None:
        self._library, self._secret = Library(path), secret_for(path, port)
        self._socket = listen(port)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{self._secret}/"
        self._files = {file.relative_to(STATIC).as_posix(): file for file in STATIC.rglob("*") if file.suffix in _TYPES}
        self._stopped = threading.Event()

    def run(self) -> None:
        """Serve until Ctrl-C, or `stop`."""
        try:
            asyncio.run(self._serve())
        finally:
            self._library.close()

    def stop(self) -> None:
        self._stopped.set()

    async def _serve(self) -> None:
        app, root = web.Application(middlewares=[_explain]), f"/{self._secret}"
        app.router.add_get(f"{root}/floors", self._floors)
        app.router.add_post(f"{root}/drop", self._drop)
        app.router.add_get(f"{root}/floor", self._floor)
        app.router.add_get(f"{root}/dossier", self._dossier)
        app.router.add_get(f"{root}/{{name:.*}}", self._static)
        await (
            runner := web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        ).setup()  # a log would tell the secret
        try:
            await web.SockSite(runner, self._socket).start()
            if self._library.only:  # the log is read while its user is still reaching for the browser
                await self._library.only.read_ahead()
            while not self._stopped.is_set():
                await asyncio.sleep(POLL / 2)
        finally:
            await runner.cleanup()

    async def _floors(self, _: web.Request) -> web.Response:
        return web.json_response(body=encode(await asyncio.to_thread(self._library.listing)))

    async def _drop(self, request: web.Request) -> web.Response:
        title = request.query.get("name", "the dropped file")
        try:
            return web.json_response({"floor": await self._library.receive(title, request.content.iter_any())})
        except InputError as error:
            return web.json_response({"error": str(error)})

    async def _floor(self, request: web.Request) -> web.StreamResponse:
        def messages() -> Messages:
            feed = self._library.feed(request.query.get("floor", ""), request.query.get("as", ""))
            return FloorMessages(feed, int(_number(request, "since")), _number(request, "opened"))

        return await _push(request, messages)

    async def _dossier(self, request: web.Request) -> web.StreamResponse:
        def messages() -> Messages:
            feed = self._library.feed(request.query.get("floor", ""), request.query.get("as", ""))
            seat, steps, calls = (int(_number(request, name)) for name in ("seat", "steps", "calls"))
            if not feed.timeline.seats:  # a page that was open before this server started
                feed.poll(1)
            if seat >= len(feed.timeline.seats):
                raise InputError("There is no such seat.")
            return DossierMessages(feed, feed.timeline.seats[seat], steps, calls)

        return await _push(request, messages)

    async def _static(self, request: web.Request) -> web.Response:
        if (file := self._files.get(request.match_info["name"] or "index.html")) is None:
            raise web.HTTPNotFound
        return web.Response(body=file.read_bytes(), headers=_HEADERS, content_type=_TYPES[file.suffix], charset="utf-8")


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPNotFound:
        return web.Response(status=404, text=_UNKNOWN, headers=_HEADERS)


def _number(request: web.Request, name: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(request.query.get(name, 0))) < 1e15:
            return value
    raise InputError(f"`{name}` must be a number from 0.")


async def _push(request: web.Request, begin: Callable[[], Messages]) -> web.StreamResponse:
    """Each page has only a position, and no queue, so one that stops reading holds up nothing but itself."""
    await (page := web.WebSocketResponse(compress=False, timeout=1)).prepare(request)  # on loopback it only costs time
    closed = asyncio.ensure_future(page.receive())
    with suppress(ConnectionError):
        try:
            messages = begin()
            while not closed.done():
                if message := messages.next():
                    await page.send_frame(encode(message), WSMsgType.TEXT)
                    if message["type"] == "replaced":
                        break
                await asyncio.wait([closed], timeout=0 if message else POLL)
        except InputError as error:
            await page.send_json({"type": "error", "text": str(error)})
        finally:
            closed.cancel()
    return page
