"""The supervisor's care of one seat, from its start to its outcome."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from arena.actors.proxy import ProxyActor
from arena.actors.seat import SeatActor, SeatOrder
from arena.actors.service import Doors, ServiceActor
from arena.agents.context import Wiring
from arena.agents.install import AgentFiles
from arena.config.floor import FloorConfig
from arena.errors import ArenaError, SeatError
from arena.plan.provider import Provider
from arena.plan.seats import SeatPlan
from arena.records.events import Draft
from arena.records.results import Outcome
from arena.records.usage import Spend

T = TypeVar("T")

ACTOR_LIMIT = 300
"""Seconds for an actor's process to come up."""
START_LIMIT = (20, 120)
"""An agent gets its deadline or its idle limit to start in, but within these bounds."""
STOP_LIMIT = 30


@dataclass
class Steward:
    plan: SeatPlan
    provider: Provider | None
    files: AgentFiles
    seed: str
    config: FloorConfig
    actor: SeatActor
    proxy: ProxyActor | None
    service: ServiceActor
    note: Callable[[Draft], None]
    spend: Spend = field(default_factory=Spend)
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once the seat is ready or has failed."""
    _ending: tuple[Outcome, str | None] | None = None
    _ended: asyncio.Event = field(default_factory=asyncio.Event)

    def end(self, outcome: Outcome, error: str | None = None) -> None:
        """The first reason given is the one that counts."""
        self._ending = self._ending or (outcome, error)
        self._ended.set()

    async def run(self, doors: Doors, opened: asyncio.Event) -> None:
        self._status("starting", "is starting")
        living = asyncio.create_task(self._live(doors, opened))
        await self._ended.wait()
        self.settled.set()
        assert self._ending
        outcome, error = await self._dismiss(*self._ending)
        counts = {"prompts": 0, "nudges": 0} | (await _quietly(self.actor.stop(self.plan.id)) or {})
        living.cancel()
        if self.proxy:
            await _quietly(self.proxy.close(self.plan.id))
        if outcome in ("idle", "error") and self.spend.calls and self.spend.failures == self.spend.calls:
            outcome, error = "error", f"every model call failed; the last: {self.spend.last_error}"
        error = error and error[:2000]
        self._status("ended", f"has ended: {error or outcome}", outcome=outcome, error=error, **counts)

    async def _live(self, doors: Doors, opened: asyncio.Event) -> None:
        try:
            await self._start(doors)
            self._status("ready", "is ready")
            self.settled.set()
            await opened.wait()
            self._status("playing", "is playing", ends_at=round(time.time() + self.config.deadline, 3))
            clock = asyncio.get_running_loop().call_later(self.config.deadline, self.end, "timeout")
            self.end(await self.actor.play(self.plan.id))
            clock.cancel()
        except Exception as error:
            self.end("error", str(error) if isinstance(error, ArenaError) else f"{type(error).__name__}: {error}")

    async def _start(self, doors: Doors) -> None:
        seat, wiring = self.plan.id, Wiring(doors.port, doors.paths[self.plan.id])
        await _within(ACTOR_LIMIT, "its actor", self.actor.ping())
        if self.proxy and self.provider:
            endpoint = await _within(ACTOR_LIMIT, "its proxy", self.proxy.open(seat, self.provider, self.plan.effort))
            wiring = Wiring(doors.port, doors.paths[seat], endpoint.port, endpoint.token)
        model = self.provider.model if self.provider else self.plan.model
        order = SeatOrder(self.plan, model, self.files, self.seed, wiring, self.proxy)
        limit = max(
            START_LIMIT[0], min(START_LIMIT[1], self.config.deadline, self.config.agent_idle_timeout or START_LIMIT[1])
        )
        await _within(limit, "the agent", self.actor.start(order))

    async def _dismiss(self, outcome: Outcome, error: str | None) -> tuple[Outcome, str | None]:
        """The service and the proxy refuse the seat first, whatever its process goes on to do."""
        seat = self.plan.id
        refusals = [self.proxy.refuse(seat, f"this seat's play is over ({outcome})")] if self.proxy else []
        ending, *_ = await asyncio.gather(_quietly(self.service.dismiss(seat, outcome)), *map(_quietly, refusals))
        if ending == "sat_out" and outcome != "error":
            return "idle", None
        if ending == "halted" or (ending is None and outcome == "finished"):
            return "interrupted", None
        if ending == "finished" and outcome in ("timeout", "interrupted", "idle"):
            return "finished", None  # it had played to the end, and was only slow to say so
        return outcome, error

    def _status(self, status: str, text: str, **fields: Any) -> None:
        self.note(Draft("seat_status", self.plan.id, {"text": f"{self.plan.id} {text}", "status": status, **fields}))


async def _within(seconds: float, what: str, call: Awaitable[T]) -> T:
    task = asyncio.ensure_future(call)
    task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
    if not (await asyncio.wait([task], timeout=seconds))[0]:
        raise SeatError(f"{what} was not ready in {seconds:g} s")
    return task.result()


async def _quietly(call: Awaitable[T]) -> T | None:
    """For teardown, which goes on past an actor that is lost or stuck."""
    with suppress(ArenaError):
        return await _within(STOP_LIMIT, "an actor", call)
    return None
