"""Starts one seat, restarts its agent and proxy if they die, and records how it ended."""

import asyncio
import math
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from arena.actors.base import ACTOR_LIMIT, Restartable, restarted, within
from arena.actors.launcher import ActorLost
from arena.actors.node import GroupResources
from arena.actors.proxy import ProxyActor
from arena.actors.recorder import CallActivity
from arena.actors.seat.actor import SeatActor, SeatAssignment
from arena.actors.supervisor.group import SeatGroup
from arena.actors.supervisor.service import ServiceSupervisor
from arena.actors.supervisor.steps import SeatSteps
from arena.agents.context import Wiring
from arena.clock import now
from arena.config.floor import FloorConfig
from arena.errors import AgentGone, ArenaError, describe
from arena.plan.provider import Provider
from arena.plan.seats import SeatPlan
from arena.records.events import Draft, Json
from arena.records.results import Outcome
from arena.records.tally import COUNTS
from arena.records.usage import Spend
from arena.services.proxy.server import Endpoint

T = TypeVar("T")

START_LIMIT = (20, 120)
"""An agent gets its deadline or its idle limit to start in, but within these bounds."""
STOP_LIMIT = 20
SEAT_RESTARTS = 3
PROXY_RESTARTS = 10


@dataclass
class SeatSupervisor:
    plan: SeatPlan
    provider: Provider | None
    seed: str
    alias: str
    config: FloorConfig
    group: SeatGroup
    service: ServiceSupervisor
    record_lost_calls: Callable[[str], None]
    time_left: float | None
    spend: Spend
    counts: Counter[str]
    """Its prompts and nudges, the `COUNTS`, and its commands that had a route out of their sandbox or had none."""
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once the seat is ready or has failed."""
    steps: SeatSteps | None = None
    _ending: tuple[Outcome, str | None] | None = None
    _ended: asyncio.Event = field(default_factory=asyncio.Event)
    _token: str = field(default_factory=lambda: f"arena-{secrets.token_hex(20)}", repr=False)
    _proxied: asyncio.Event = field(default_factory=asyncio.Event)
    _begun: asyncio.Event = field(default_factory=asyncio.Event)
    _waiting_since: float | None = None
    _session: str | None = None

    @property
    def seats(self) -> Restartable[SeatActor]:
        return self.group.seats

    @property
    def proxies(self) -> Restartable[ProxyActor] | None:
        return self.group.proxies if self.plan.api else None

    @property
    def has_begun(self) -> bool:
        return self._begun.is_set()

    def end(self, outcome: Outcome, error: str | None = None) -> None:
        """The first reason given is the one that counts."""
        self._ending = self._ending or (outcome, error)
        self._ended.set()

    async def run(self, opened: asyncio.Event) -> None:
        seat = self.plan.id
        self._status("starting", "is starting")
        if self.plan.budget.exhausted_by(self.spend):
            self.end("budget")
        work = (self._supervise_agent(opened), self._supervise_proxy(), self._await_deadline())
        tasks = [asyncio.create_task(self._ending_on_error(task)) for task in work]
        await self._ended.wait()
        self.settled.set()
        assert self._ending
        # The service and the proxy refuse the seat first, whatever its process goes on to do.
        if self.proxies:
            await self._try("its proxy", self.proxies.actor.refuse(seat, "this seat's play is over"))
        outcome, error = await self._dismiss(*self._ending)
        for task in tasks:
            task.cancel()
        await self._try("its agent", self.seats.actor.stop(seat))
        if self.proxies:
            await self._try("its proxy", self.proxies.actor.close(seat))
        self._stop_waiting()
        if self.counts["forced_moves"]:
            self.note_counts()
        if outcome in ("idle", "error") and self.plan.budget.exhausted_by(self.spend):
            outcome, error = "budget", None  # the proxy's refusal reached the agent before its record reached us
        elif outcome != "interrupted" and self.spend.failures and not self.spend.answers:
            outcome, error = "error", f"every model call failed; the last: {self.spend.last_error}"
        error, counts = error and error[:2000], {name: self.counts[name] for name in ("prompts", "nudges")}
        routed = bool(self.counts["routed"]) if self.counts["routed"] or self.counts["unrouted"] else None
        self._status("ended", f"has ended: {error or outcome}", outcome=outcome, error=error, routed=routed, **counts)

    async def call_activity(self) -> CallActivity:
        with suppress(ActorLost):
            return await self.proxies.actor.activity(self.plan.id) if self.proxies else CallActivity(math.inf)
        return CallActivity()

    async def settle_calls(self, only_long: bool) -> None:
        if self.proxies:
            with suppress(ActorLost, TimeoutError):
                settled = self.proxies.actor.settle(self.plan.id, only_long)
                await within(self.config.call_timeout + STOP_LIMIT, "its calls", settled)

    def note_counts(self) -> None:
        self.service.notes.put(Draft("seat_counts", self.plan.id, {name: self.counts[name] for name in COUNTS}))

    def note_wait(self, change: Json) -> None:
        """From its proxy: a wait for the provider begins, with a `reason`, or has taken so many `seconds`."""
        seat, waiting = self.plan.id, "reason" in change
        self._waiting_since = now() - change["lost"] if waiting else None
        text = f"{seat} waits for {change['reason']}" if waiting else f"{seat} waited {change['seconds']:.1f} s"
        self.service.notes.put(Draft("seat_provider_wait", seat, {"text": text, "waiting": waiting, **change}))

    def _stop_waiting(self) -> None:
        """For a proxy that was lost in mid-wait, or the seat's clocks would stand still for ever."""
        if self._waiting_since is not None:
            self.note_wait({"seconds": round(now() - self._waiting_since, 3)})

    async def _ending_on_error(self, task: Awaitable[None]) -> None:
        try:
            await task
        except Exception as error:
            self.end("error", describe(error))

    async def _supervise_agent(self, opened: asyncio.Event) -> None:
        seat, restarts, moves = self.plan.id, 0, 0
        while not (ending := await self.service.ending(seat)):
            resources, actor = await self.group.resources(), self.seats.actor
            if self.group.moves > moves:
                self._session, moves, new = None, self.group.moves, self.group.place.node.address
                self.service.notes.put(restarted("node", seat, moves, f"it was lost; {new} takes over"))
            try:
                await self._start(actor, resources)
                self.settled.set()
                await opened.wait()
                await self._begin()
                if not self.steps:
                    return self.end(await actor.play(seat))
                if outcome := await self.steps.play(actor, lambda: self._waiting_since is not None):
                    return self.end(outcome)
                self._session = None
            except (ActorLost, AgentGone) as loss:
                if isinstance(loss, ActorLost):
                    self.seats.replace(actor)
                if self._ending or await self.service.ending(seat):
                    break
                await self._try("its agent", self.seats.actor.reset(seat))
                if self.group.moves > moves:  # its whole node was lost, which does not count against it
                    continue
                if (restarts := restarts + 1) > SEAT_RESTARTS:
                    raise
                role = "seat actor" if isinstance(loss, ActorLost) else "agent"
                self.service.notes.put(restarted(role, seat, restarts, loss))
        return self.end(ending or "finished")

    async def _start(self, actor: SeatActor, resources: GroupResources) -> None:
        seat, address, note = self.plan.id, self.service.address, self.service.notes.put
        await within(ACTOR_LIMIT, f"the actor of {seat}", actor.ping(), note)
        wiring = Wiring(address.port, address.paths[seat])
        if self.proxies:
            await within(ACTOR_LIMIT, f"the proxy of {seat}", self._proxied.wait(), note)
            wiring = Wiring(address.port, address.paths[seat], resources.proxy_ports[seat], self._token)
        model = self.provider.model if self.provider else self.plan.model
        sandbox = resources.sandboxes.get(seat)
        order = SeatAssignment(self.plan, model, sandbox, self.seed, self.alias, address.url, wiring, self._session)
        if self.steps and (step := self.steps.step):
            order = replace(order, sandbox=step.sandbox, prompt=step.prompt)
        patience = min(START_LIMIT[1], self.config.deadline, self.config.agent_idle_timeout or math.inf)
        limit = max(START_LIMIT[0], patience)
        async with self.group.starting if sandbox else nullcontext():
            self._session = await within(limit, f"the agent of {seat} to start", actor.start(order), note)
        if not self.settled.is_set():
            self._status("ready", "is ready", **{"node": self.group.place.node.address} if self.config.address else {})

    async def _begin(self) -> None:
        """Start the seat's time, once. The service keeps it, since only that knows who has a turn."""
        if not self.has_begun:
            self._status("playing", "is playing", time_left=self.time_left)
            self._begun.set()
            await self.service.notes.flush()

    async def _await_deadline(self) -> None:
        await self._begun.wait()
        with suppress(ArenaError):  # a service that has failed ends the floor
            await self.service.until_out_of_time(self.plan.id)
            self.end("timeout")

    async def _supervise_proxy(self) -> None:
        if not (self.proxies and self.provider):
            return
        seat, restarts = self.plan.id, 0
        while not self._ending:
            endpoint = Endpoint((await self.group.resources()).proxy_ports[seat], self._token)
            proxy, moves = self.proxies.actor, self.group.moves
            try:
                await proxy.open(self.plan, self.provider, endpoint, self.spend)
                self._proxied.set()
                await proxy.wait_forever()
            except ActorLost as loss:
                self.proxies.replace(proxy)
                self.record_lost_calls(seat)
                self._stop_waiting()
                if self.group.moves > moves:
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

    async def _try(self, what: str, call: Awaitable[T]) -> None:
        """For calls after which the seat must go on, even if an actor is lost or stuck."""
        with suppress(Exception):
            await within(STOP_LIMIT, f"{self.plan.id}: {what} to answer", call, self.service.notes.put)

    def _status(self, status: str, text: str, **fields: Any) -> None:
        payload = {"text": f"{self.plan.id} {text}", "status": status, **fields}
        self.service.notes.put(Draft("seat_status", self.plan.id, payload))
