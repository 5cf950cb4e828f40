"""Waits out a provider's trouble for one seat, and says so, so that the floor can stop that seat's clocks."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from aiohttp import web

from arena.clock import now
from arena.model_apis.failures import Failure
from arena.plan.provider import Provider
from arena.records.events import Json
from arena.services.proxy.pacing import SharedLimits, backoff

UNNOTICED = 0.1
"""Seconds in the queue of a shared key that are not worth an event."""


class Attempt(NamedTuple):
    response: web.StreamResponse
    failure: Failure | None
    error: str
    retry_after: float | None


@dataclass(eq=False)
class _Call:
    clear_since: float
    """When its latest attempt was sent."""


class ProviderWait:
    def __init__(self, provider: Provider, limit: float, limits: SharedLimits, report: Callable[[Json], None]) -> None:
        """`report` gets `{reason, lost}` when a wait begins, `{seconds}` when it ends, and `{error}` if it is in vain.

        `lost` is the time that had gone by before the trouble showed, as it does only at the end of a hung call.
        """
        self._provider, self._limit, self._limits, self._report = provider, limit, limits, report
        self._waiting: set[_Call] = set()
        self._since = 0.0
        self._unbroken = 0.0
        """Seconds of trouble since the provider last answered, over calls that the agent gave up on too."""
        self.is_waiting = asyncio.Event()
        self.waits = 0
        self.streams_break = False
        """A stream that the agent has begun to read cannot be tried again, so after one such, the next is held back."""

    async def through_trouble(self, send: Callable[[], Awaitable[Attempt]]) -> web.StreamResponse:
        """The first response that is not the provider's trouble. If there can be none, this never returns."""
        call, failures, paced, troubled = _Call(now()), 0, False, 0.0
        try:
            while True:
                began = now()
                ticket = await self._admitted(call) if paced or self._provider.key_id in self._limits.limited else None
                call.clear_since = now()
                if not failures:
                    self._end(call)
                response, failure, error, retry_after = await send()
                if failure is None or not failure.is_providers:
                    self._unbroken, self.streams_break = 0, False
                    return response
                self._begin(call, error, lost=now() - call.clear_since)
                call.clear_since, failures = now(), failures + 1
                if not failure.passes:
                    await self._give_up(self._provider.explain(failure, error))
                lost = call.clear_since - began
                troubled = max(troubled, self._unbroken) + lost
                if troubled + (retry_after or 0) >= self._limit:
                    await self._give_up(self._outlasted(error, troubled, retry_after))
                if paced := failure is Failure.RATE_LIMIT:
                    await self._limits.pacer.slow_down(self._provider.key_id, ticket, retry_after)
                pause = 0 if paced else retry_after or backoff(failures) * random.uniform(0.7, 1)
                self._unbroken = troubled = troubled + (pause := min(pause, self._limit - troubled))
                if response.prepared:
                    self.streams_break = True
                    return response
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            call.clear_since = now()
            raise
        finally:
            self._end(call)

    async def _admitted(self, call: _Call) -> int | None:
        admission = asyncio.ensure_future(self._limits.pacer.admit(self._provider.key_id))
        try:
            if not (await asyncio.wait([admission], timeout=UNNOTICED))[0]:
                self._begin(call, "the rate limit of its key", lost=UNNOTICED)
            return await admission
        finally:
            admission.cancel()

    def _begin(self, call: _Call, reason: str, lost: float) -> None:
        if not self._waiting:
            self._since, self.waits = now() - lost, self.waits + 1
            self._report({"reason": f"{self._provider.title}: {reason:.200}", "lost": round(lost, 3)})
            self.is_waiting.set()
        self._waiting.add(call)

    def _end(self, call: _Call) -> None:
        if self._waiting == {call}:
            self._report({"seconds": round(max(0, call.clear_since - self._since), 3)})
            self.is_waiting.clear()
        self._waiting.discard(call)

    def _outlasted(self, error: str, troubled: float, retry_after: float | None) -> str:
        what = f"failed for {troubled:.0f} s" if troubled >= self._limit else f"asks for a wait of {retry_after:.0f} s"
        return (
            f"{self._provider.title} {what}, and --provider-wait is {self._limit:g} s ({error}). "
            "Resume once it has recovered"
        )

    async def _give_up(self, error: str) -> NoReturn:
        """The agent hears nothing, so it can do nothing that would count against it before the floor has stopped."""
        self._report({"error": error})
        while True:
            await asyncio.Event().wait()
