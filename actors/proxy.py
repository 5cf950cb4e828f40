"""The actor that holds the LLM proxy of one seat, or of several on a large floor."""

import asyncio

from arena.actors.keeper import Actor
from arena.actors.outbox import Outbox
from arena.actors.recorder import Recorder
from arena.plan.provider import Provider
from arena.plan.seats import SeatPlan
from arena.records.seat_files import Record
from arena.records.usage import Spend
from arena.services.proxy.server import Endpoint, Proxy


class ProxyActor(Actor):
    def __init__(self, recorder: Recorder) -> None:
        self._outbox = Outbox[Record](recorder.record, gather=0)  # a call that was paid for must outlive this actor
        self._proxies: dict[str, Proxy] = {}

    async def open(self, plan: SeatPlan, provider: Provider, endpoint: Endpoint, spend: Spend) -> None:
        seat = plan.id
        proxy = Proxy(provider, plan.effort, lambda row: self._outbox.put(Record(seat, "llm", row)), plan.budget, spend)
        await proxy.expect(plan.api)
        await proxy.open(endpoint)
        self._proxies[seat] = proxy

    async def quiet_for(self, seat: str) -> float:
        return self._proxies[seat].quiet_for() if seat in self._proxies else 0

    async def refuse(self, seat: str, reason: str) -> None:
        if seat in self._proxies:
            self._proxies[seat].refuse(reason)

    async def expire(self, seat: str, seconds: float) -> None:
        """Not a moment, since this node's clock may differ from the supervisor's."""
        if seat in self._proxies:
            asyncio.get_running_loop().call_later(seconds, self._proxies[seat].refuse, "this seat's time is up")

    async def close(self, seat: str) -> None:
        if seat in self._proxies:
            await self._proxies[seat].close()
        await self._outbox.flush()
