"""The actor that holds the LLM proxy of one seat, or of several on a large floor."""

import asyncio
import sys

from arena.actors.base import Actor
from arena.actors.outbox import Outbox
from arena.actors.recorder import CallActivity, Recorder
from arena.errors import FloorError
from arena.plan.provider import Provider
from arena.plan.seats import SeatPlan
from arena.records.events import Json
from arena.records.seat_files import Record
from arena.records.usage import Spend
from arena.services.proxy.pacing import SharedLimits
from arena.services.proxy.server import Endpoint, Proxy
from arena.services.proxy.waiting import ProviderWait


class ProxyActor(Actor):
    def __init__(self, recorder: Recorder, provider_wait: float, call_timeout: float) -> None:
        self._outbox = Outbox[Record](recorder.record, gather=0)  # a call that was paid for must outlive this actor
        self._recorder = recorder
        self._provider_wait, self._call_timeout = provider_wait, call_timeout
        self._limits = SharedLimits(recorder)
        self._following: asyncio.Task[None] | None = None
        self._proxies: dict[str, Proxy] = {}

    async def open(self, plan: SeatPlan, provider: Provider, endpoint: Endpoint, spend: Spend) -> None:
        seat, put = plan.id, self._outbox.put
        wait = ProviderWait(
            provider, self._provider_wait, self._limits, lambda change: put(Record(seat, "wait", change))
        )
        proxy = Proxy(
            provider,
            plan.effort,
            lambda row: put(Record(seat, "llm", row)),
            plan.budget,
            spend,
            wait,
            self._call_timeout,
            lambda row: self._announce(seat, row),
        )
        await proxy.expect(str(plan.api))
        await proxy.open(endpoint)
        self._proxies[seat] = proxy
        self._following = self._following or asyncio.create_task(self._limits.follow())

    async def activity(self, seat: str) -> CallActivity:
        proxy = self._proxies.get(seat)
        return CallActivity(proxy.quiet_for(), proxy.wait.waits) if proxy and proxy.wait else CallActivity()

    async def settle(self, seat: str, only_long: bool) -> None:
        if seat in self._proxies:
            await self._proxies[seat].settle(only_long)
        await self._outbox.flush()

    async def refuse(self, seat: str, reason: str) -> None:
        if seat in self._proxies:
            self._proxies[seat].refuse(reason)

    async def close(self, seat: str) -> None:
        self.reusable = "litellm" not in sys.modules  # it caches clients, with their keys
        if proxy := self._proxies.pop(seat, None):
            await proxy.close()
        if self._following and not self._proxies:
            self._following.cancel()
            self._following = None
        await self._outbox.flush()

    async def _announce(self, seat: str, lost_row: Json) -> None:
        try:
            await self._recorder.begin_call(seat, lost_row)
        except FloorError:  # the floor is failing, and an agent that hears nothing does nothing that counts against it
            await self.wait_forever()
