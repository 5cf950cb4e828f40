"""A seat's side of the turn contract, for the drives and for the agents that run no command."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import aiohttp

from arena.agents.turn_http import TurnHttp
from arena.clock import now
from arena.errors import SeatError
from arena.records.encoding import from_json
from arena.records.events import Json

T = TypeVar("T")

_WAIT = 30
_OUTAGE = 600
_LONGEST_WAIT = 360


class TurnClient:
    def __init__(self, http: aiohttp.ClientSession, url: str, on_illegal: Callable[[], None] = lambda: None) -> None:
        self.http, self._turns, self._on_illegal = http, TurnHttp(url), on_illegal

    async def observe(self, wait: float = 0, since: int | None = None) -> Json:
        return await self._call("GET", f"/observe?wait={wait}" + ("" if since is None else f"&since={since}"))

    async def next_turn(self, since: int | None = None) -> Json:
        """Wait until it is this seat's turn, or its play is over."""
        route = f"/observe?wait={_WAIT}&until=turn" + ("" if since is None else f"&since={since}")
        while (turn := await self._call("GET", route))["status"] not in ("your_turn", "done"):
            pass
        return turn

    async def act(self, request_id: object, action: object) -> Json:
        """The turn server's answer, whether or not it took the move."""
        return await self._call("POST", "/act", {"request_id": request_id, "action": action})

    async def carry(self, method: str, route: str, body: bytes) -> tuple[int, bytes]:
        """The turn server's status and body, unread."""

        async def attempt() -> tuple[int, bytes]:
            async with asyncio.timeout(_LONGEST_WAIT):
                return await self._turns.ask(method, route, body)

        status, answer = await _through_outages(attempt)
        if status in (413, 422):
            self._on_illegal()
        return status, answer

    async def _call(self, method: str, route: str, body: Json | None = None) -> Json:
        status, raw = await self.carry(method, route, json.dumps(body).encode() if body else b"")
        answer: Json = from_json(raw)
        if status not in (200, 409, 413, 422):
            raise SeatError(f"the service answered HTTP {status}: {answer.get('error')}")
        return answer if "next" in answer or status == 200 else {**answer, "next": await self.observe()}


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str]


async def patiently(http: aiohttp.ClientSession, method: str, url: str, body: bytes, **options: Any) -> Reply:
    options = {"timeout": aiohttp.ClientTimeout(total=_LONGEST_WAIT), **options}

    async def attempt() -> Reply:
        async with http.request(method, url, data=body or None, **options) as response:
            return Reply(response.status, await response.read(), response.headers)

    return await _through_outages(attempt)


async def _through_outages(attempt: Callable[[], Awaitable[T]]) -> T:
    """Ask the turn server or the proxy again for as long as its actor may take to come back."""
    give_up = None
    while True:
        try:
            return await attempt()
        except (aiohttp.ClientError, OSError) as error:
            if now() > (give_up := give_up or now() + _OUTAGE):
                raise SeatError(f"the floor cannot be reached ({type(error).__name__})") from None
        await asyncio.sleep(0.2)
