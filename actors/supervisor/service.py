"""Starts the service actor, restarts it if it dies, and makes the supervisor's calls to it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from arena.actors.base import ACTOR_LIMIT, Restartable, restarted, within
from arena.actors.launcher import ActorLost, Launcher
from arena.actors.outbox import Outbox
from arena.actors.recorder import Recorder
from arena.actors.service import Opening, ServiceActor, ServiceAddress
from arena.actors.stack_probe import StackProbe
from arena.clock import now
from arena.errors import FloorError
from arena.plan.floor import FloorPlan
from arena.records.events import Draft
from arena.records.results import ErrorCategory, Outcome, State
from arena.sandbox.base import Sandbox
from arena.services.http import reserve_port
from arena.services.turn_server.server import secret_path

T = TypeVar("T")

MAX_RESTARTS = 10
SILENCE_LIMIT = 120
"""A service actor that answers no ping for this many seconds is taken for lost."""
WORLD_LIMIT, WORLD_LIMIT_WHEN_STOPPING = 60, 10
"""Seconds for which a world's code may keep the service from answering. A restart would only meet the same loop."""
SAMPLES = 4
"""Of its stack, a second apart. They must all find it in the world, or it may only be busy."""


class ServiceSupervisor:
    """Every call here is safe to repeat, and is repeated on the next actor if this one is lost."""

    def __init__(
        self,
        launcher: Launcher,
        plan: FloorPlan,
        folder: Path,
        sandbox: Sandbox | None,
        resumed: Draft | None,
        host: str,
        recorder: Recorder,
        cut_short: asyncio.Event,
    ) -> None:
        self._plan, self._launcher = plan, launcher
        self._probe, self._cut_short = StackProbe(), cut_short
        self.stuck: str | None = None
        """Where its world was stuck, if the service was killed for that. Its log then has no last event."""
        self._reservation = reserve_port(host)
        paths = {seat.id: secret_path() for seat in plan.seats}
        self.address = ServiceAddress(host, self._reservation.getsockname()[1], paths, secret_path())
        self.notes = Outbox[Draft](lambda drafts: self._call(lambda service: service.note(drafts)))
        self._service = Restartable(
            launcher, lambda: launcher.start(ServiceActor, replace(plan, providers={}), folder, sandbox, recorder)
        )
        self._state = Opening(self.address, [resumed] if resumed else [])
        self._restarts = 0
        self._opening = self._open()
        self._watching = asyncio.create_task(self._watch_world())

    async def opened(self) -> None:
        await self._call(lambda service: service.ping())

    async def start_clocks(self) -> None:
        await self.notes.flush()
        await self._call(lambda service: service.start_clocks())
        self._state = replace(self._state, clocks=True)

    async def ending(self, seat: str) -> Outcome | None:
        return await self._call(lambda service: service.ending(seat))

    async def until_out_of_time(self, seat: str) -> None:
        await self._call(lambda service: service.until_out_of_time(seat))

    async def dismiss(self, seat: str, reason: Outcome) -> Outcome:
        return await self._call(lambda service: service.dismiss(seat, reason))

    async def halt(self) -> None:
        self._state = replace(self._state, halted=True)
        with suppress(ActorLost):  # the next one opens halted
            await self._service.actor.halt()

    async def failure(self) -> str:
        """Returns only if the service fails for good."""
        pinging = asyncio.create_task(self._keep_pinging())
        try:
            return await self._call(lambda service: service.failure())
        except FloorError as error:
            return str(error)
        finally:
            pinging.cancel()

    async def close(self, state: State, error: str | None, category: ErrorCategory) -> None:
        try:
            with suppress(FloorError):
                await self.notes.flush()
            await self._call(lambda service: service.close(state, error, category), even_unopened=True)
        finally:
            self._reservation.close()
            self._watching.cancel()
            self._probe.close()

    def _open(self) -> asyncio.Task[None]:
        outside = self._plan.outside
        limit = ACTOR_LIMIT + (outside.ready_timeout * len(outside.services) if outside else 0)

        async def open_watched(service: ServiceActor, state: Opening) -> None:
            self._probe.close()
            await service.ping()
            await self._probe.attach(service.dump_stacks_to)
            await service.open(state)

        async def open_in_time(service: ServiceActor, state: Opening) -> None:
            try:
                await within(limit, "the service", open_watched(service, state))
            except TimeoutError as error:
                raise FloorError(str(error)) from None
            self._state = replace(self._state, notes=[])

        opening = asyncio.create_task(open_in_time(self._service.actor, self._state))
        opening.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        return opening

    async def _call(self, call: Callable[[ServiceActor], Awaitable[T]], even_unopened: bool = False) -> T:
        while True:
            service, opening = self._service.actor, self._opening
            try:
                await asyncio.wait([opening])
                if not even_unopened:
                    opening.result()
                return await call(service)
            except ActorLost as loss:
                if self.stuck:
                    raise FloorError(self.stuck) from None
                if service is not self._service.actor:
                    continue
                if self._plan.outside:
                    raise FloorError(f"{loss}, and an outside service has no journal to come back from") from None
                if self._restarts == MAX_RESTARTS:
                    raise FloorError(f"{loss}, after {MAX_RESTARTS} restarts") from None
                self._restarts += 1
                self._state = replace(
                    self._state, notes=[*self._state.notes, restarted("service", "", self._restarts, loss)]
                )
                self._service.replace(service)
                self._opening = self._open()

    async def _keep_pinging(self) -> None:
        async def ping(service: ServiceActor) -> None:
            try:
                await within(SILENCE_LIMIT, "the service", service.ping())
            except TimeoutError as error:
                raise ActorLost(str(error)) from None

        with suppress(FloorError):
            while True:
                await self._call(ping)
                await asyncio.sleep(5)

    async def _watch_world(self) -> None:
        while self._plan.shared.world:
            ping, since, found = asyncio.ensure_future(self._service.actor.ping()), now(), 0
            ping.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
            while not (await asyncio.wait([ping], timeout=1))[0]:
                limit = WORLD_LIMIT_WHEN_STOPPING if self._cut_short.is_set() else WORLD_LIMIT
                line = await self._probe.sample() if now() - since >= limit - SAMPLES else None
                if (found := found + 1 if line else 0) > SAMPLES and not ping.done():
                    self.stuck = (
                        f"the world {self._plan.name} is stuck at {line}, and has not answered for "
                        f"{now() - since:.0f} s; make that method return"
                    )
                    return self._launcher.kill(self._service.actor)
            await asyncio.sleep(5)
        return None
