"""A seat's side of the turn contract, for the drives and for the agents that run no command."""

from typing import Any

import aiohttp

from arena.errors import SeatError
from arena.records.events import Json

_WAIT = 30


class TurnClient:
    def __init__(self, http: aiohttp.ClientSession, url: str) -> None:
        self.http, self._url = http, url

    async def observe(self, wait: float = 0) -> Json:
        return await self._call("GET", f"/observe?wait={wait}")

    async def next_turn(self) -> Json:
        """Wait until it is this seat's turn, or its play is over."""
        while (turn := await self.observe(_WAIT))["status"] not in ("your_turn", "done"):
            pass
        return turn

    async def act(self, request_id: object, action: object) -> Json:
        """The gate's answer, whether or not it took the move."""
        return await self._call("POST", "/act", json={"request_id": request_id, "action": action})

    async def _call(self, method: str, route: str, **request: Any) -> Json:
        try:
            timeout = aiohttp.ClientTimeout(total=_WAIT + 60)
            async with self.http.request(method, self._url + route, timeout=timeout, **request) as response:
                answer: Json = await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SeatError(f"the service cannot be reached ({type(error).__name__})") from None
        if response.status not in (200, 409, 422):
            raise SeatError(f"the service answered HTTP {response.status}: {answer.get('error')}")
        return answer
