"""The supervisor's care of one seat, from its start to its outcome."""

import asyncio
import math
import secrets
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from arena.actors.crew import Crew
from arena.actors.keeper import ACTOR_LIMIT, Keeper, describe, restarted, within
from arena.actors.launcher import ActorLost
from arena.actors.outpost import Lodging
from arena.actors.proxy import ProxyActor
from arena.actors.seat import SeatActor, SeatOrder
from arena.actors.service_keeper import ServiceKeeper
from arena.agents.context import Wiring
from arena.config.floor import FloorConfig
from arena.errors import AgentGone, ArenaError
from arena.plan.provider import Provider
from arena.plan.seats import SeatPlan
from arena.records.events import Draft
from arena.records.results import Outcome
from arena.records.usage import Spend
from arena.services.proxy.server import Endpoint

T = TypeVar("T")

START_LIMIT = (20, 120)
"""An agent gets its deadline or its idle limit to start in, but within these bounds."""
STOP_LIMIT = 20
SEAT_RESTARTS = 3
PROXY_RESTARTS = 10


@dataclass
class Steward:
    plan: SeatPlan
    provider: Provider | None
    seed: str
    config: FloorConfig
    crew: Crew
    service: ServiceKeeper
    time_left: float
    spend: Spend
    counts: Counter[str]
    """Its prompts and nudges, and its commands that had a route out of their sandbox or had none."""
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once the seat is ready or has failed."""
    _ending: tuple[Outcome, str | None] | None = None
    _ended: asyncio.Event = field(default_factory=asyncio.Event)
    _token: str = field(default_factory=lambda: f"arena-{secrets.token_hex(20)}", repr=False)
    _proxied: asyncio.Event = field(default_factory=asyncio.Event)
    _ends_at: float | None = None
    _session: str | None = None

    @property
    def seats(self) -> Keeper[SeatActor]:
        return self.crew.seats

    @property
    def proxies(self) -> Keeper[ProxyActor] | None:
        return self.crew.proxies if self.plan.api else None

    @property
    def has_begun(self) -> bool:
        return self._ends_at is not None

    def end(self, outcome: Outcome, error: str | None = None) -> None:
        """The first reason given is the one that counts."""
        self._ending = self._ending or (outcome, error)
        self._ended.set()

    async def run(self, opened: asyncio.Event) -> None:
        seat = self.plan.id
        self._status("starting", "is starting")
        if self.plan.budget.exhausted_by(self.spend):
            self.end("budget")
        duties = [asyncio.create_task(self._minding(duty)) for duty in (self._keep_agent(opened), self._keep_proxy())]
        await self._ended.wait()
        self.settled.set()
        assert self._ending
        # The service and the proxy refuse the seat first, whatever its process goes on to do.
        if self.proxies:
            await self._quietly("its proxy", self.proxies.actor.refuse(seat, "this seat's play is over"))
        outcome, error = await self._dismiss(*self._ending)
        for duty in duties:
            duty.cancel()
        await self._quietly("its agent", self.seats.actor.stop(seat))
        if self.proxies:
            await self._quietly("its proxy", self.proxies.actor.close(seat))
        if outcome in ("idle", "error") and self.plan.budget.exhausted_by(self.spend):
            outcome, error = "budget", None  # the proxy's refusal reached the agent before its record reached us
        elif outcome != "interrupted" and self.spend.failures and not self.spend.answers:
            outcome, error = "error", f"every model call failed; the last: {self.spend.last_error}"
        error, counts = error and error[:2000], {name: self.counts[name] for name in ("prompts", "nudges")}
        routed = bool(self.counts["routed"]) if self.counts["routed"] or self.counts["unrouted"] else None
        self._status("ended", f"has ended: {error or outcome}", outcome=outcome, error=error, routed=routed, **counts)

    async def model_quiet_for(self) -> float:
        try:
            return await self.proxies.actor.quiet_for(self.plan.id) if self.proxies else math.inf
        except ActorLost:
            return 0

    async def _minding(self, duty: Awaitable[None]) -> None:
        try:
            await duty
        except Exception as error:
            self.end("error", describe(error))

    async def _keep_agent(self, opened: asyncio.Event) -> None:
        seat, restarts, moves = self.plan.id, 0, 0
        while not (ending := await self.service.ending(seat)):
            lodging, actor = await self.crew.lodging(), self.seats.actor
            if self.crew.moves > moves:
                self._session, moves, new = None, self.crew.moves, self.crew.place.node.address
                self.service.notes.put(restarted("node", seat, moves, f"it was lost; {new} takes over"))
            try:
                await self._start(actor, lodging)
                self.settled.set()
                await opened.wait()
                await self._begin()
                return self.end(await actor.play(seat))
            except (ActorLost, AgentGone) as loss:
                if isinstance(loss, ActorLost):
                    self.seats.replace(actor)
                if self._ending or await self.service.ending(seat):
                    break
                await self._quietly("its agent", self.seats.actor.reset(seat))
                if self.crew.moves > moves:  # its whole node was lost, which does not count against it
                    continue
                if (restarts := restarts + 1) > SEAT_RESTARTS:
                    raise
                role = "seat actor" if isinstance(loss, ActorLost) else "agent"
                self.service.notes.put(restarted(role, seat, restarts, loss))
        return self.end(ending or "finished")

    async def _start(self, actor: SeatActor, lodging: Lodging) -> None:
        seat, doors, note = self.plan.id, self.service.doors, self.service.notes.put
        await within(ACTOR_LIMIT, f"the actor of {seat}", actor.ping(), note)
        wiring = Wiring(doors.port, doors.paths[seat])
        if self.proxies:
            await within(ACTOR_LIMIT, f"the proxy of {seat}", self._proxied.wait(), note)
            wiring = Wiring(doors.port, doors.paths[seat], lodging.proxy_ports[seat], self._token)
        model = self.provider.model if self.provider else self.plan.model
        sandbox = lodging.sandboxes.get(seat)
        order = SeatOrder(self.plan, model, sandbox, self.seed, lodging.world, doors.url, wiring, self._session)
        patience = min(START_LIMIT[1], self.config.deadline, self.config.agent_idle_timeout or math.inf)
        limit = max(START_LIMIT[0], patience)
        async with self.crew.starting if sandbox else nullcontext():
            self._session = await within(limit, f"the agent of {seat} to start", actor.start(order), note)
        if not self.settled.is_set():
            self._status("ready", "is ready", **{"node": self.crew.place.node.address} if self.config.address else {})

    async def _begin(self) -> None:
        """Start the seat's time, once. The service and the proxy are told when it ends, and keep to it themselves."""
        if self._ends_at is None:
            self._ends_at = round(time.time() + self.time_left, 3)
            asyncio.get_running_loop().call_later(self.time_left, self.end, "timeout")
            self._status("playing", "is playing", ends_at=self._ends_at)
            await self.service.notes.flush()
            if self.proxies:
                await self._quietly("its proxy", self.proxies.actor.expire(self.plan.id, self._ends_at - time.time()))

    async def _keep_proxy(self) -> None:
        if not (self.proxies and self.provider):
            return
        seat, restarts = self.plan.id, 0
        while not self._ending:
            endpoint = Endpoint((await self.crew.lodging()).proxy_ports[seat], self._token)
            proxy, moves = self.proxies.actor, self.crew.moves
            try:
                await proxy.open(self.plan, self.provider, endpoint, self.spend)
                if self._ends_at:
                    await proxy.expire(seat, self._ends_at - time.time())
                self._proxied.set()
                await proxy.vigil()
            except ActorLost as loss:
                self.proxies.replace(proxy)
                if self.crew.moves > moves:
                    continue
                if (restarts := restarts + 1) > PROXY_RESTARTS:
                    raise
                self.service.notes.put(restarted("proxy", seat, restarts, loss))

    async def _dismiss(self, outcome: Outcome, error: str | None) -> tuple[Outcome, str | None]:
        """The service knows best how play ended: an agent may be slow to notice, or stopped just after."""
        try:
            ending = await self.service.dismiss(self.plan.id, outcome)
        except ArenaError:
            ending = "interrupted"
        return (outcome, error) if outcome == "error" and ending in ("finished", "idle", "error") else (ending, None)

    async def _quietly(self, what: str, call: Awaitable[T]) -> None:
        """For calls after which the seat must go on, even if an actor is lost or stuck."""
        with suppress(Exception):
            await within(STOP_LIMIT, f"{self.plan.id}: {what} to answer", call, self.service.notes.put)

    def _status(self, status: str, text: str, **fields: Any) -> None:
        payload = {"text": f"{self.plan.id} {text}", "status": status, **fields}
        self.service.notes.put(Draft("seat_status", self.plan.id, payload))
