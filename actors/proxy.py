"""The actor that holds the LLM proxy of one seat, or of several on a large floor."""

from arena.actors.outbox import Outbox
from arena.actors.recorder import Recorder
from arena.plan.provider import Provider
from arena.records.seat_files import Record
from arena.services.proxy.server import Endpoint, Proxy


class ProxyActor:
    def __init__(self, recorder: Recorder) -> None:
        self._outbox = Outbox[Record](recorder.record)
        self._proxies: dict[str, Proxy] = {}

    async def open(self, seat: str, provider: Provider, effort: str | None) -> Endpoint:
        proxy = Proxy(provider, effort, lambda row: self._outbox.put(Record(seat, "llm", row)))
        endpoint, self._proxies[seat] = await proxy.open(), proxy
        return endpoint

    async def quiet_for(self, seat: str) -> float:
        return self._proxies[seat].quiet_for()

    async def refuse(self, seat: str, reason: str) -> None:
        if seat in self._proxies:
            self._proxies[seat].refuse(reason)

    async def close(self, seat: str) -> None:
        if seat in self._proxies:
            await self._proxies[seat].close()
        await self._outbox.flush()
