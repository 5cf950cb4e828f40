"""Plays one floor: prepares its agents and its folder, starts its supervisor, waits, and writes the summaries."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from arena.actors.base import within
from arena.actors.cluster.connect import CONNECTION
from arena.actors.launcher import raise_file_limit
from arena.actors.supervisor.floor import FloorEnding, FloorResources, FloorSupervisor, Mirrored
from arena.clock import now, skip_pauses
from arena.errors import FloorError, InputError, describe, is_disk_error
from arena.plan.floor import FloorPlan
from arena.records.events import Json
from arena.records.folder import EVENTS
from arena.records.open_calls import record_lost_calls
from arena.records.run import Run, load_run
from arena.runner.base import Runner, done_before
from arena.runner.early_skill import EarlySkill
from arena.runner.hard_deadline import HARD_GRACE, STOP_GRACE, HardDeadline, hard_deadline
from arena.runner.prepare import prepare_floor
from arena.sandbox.cache import Say
from arena.scoring.summary import write_summaries
from arena.services.proxy.pacing import Pacing

LONG_LOG = 5 << 20
"""Bytes, beyond which scoring takes long enough to need a word."""


class FromDriver(NamedTuple):
    """For a floor that is played on another node than the driver's."""

    settings: Json
    """For a resume, with the driver's paths."""
    hard_deadline: HardDeadline
    mirror: Mirrored


class FloorRunner(Runner[Run]):
    def __init__(
        self,
        plan: FloorPlan,
        say: Say = lambda _: None,
        seats_a_person: bool = False,
        resume: Path | None = None,
        pacer: Pacing | None = None,
        job: Runner[Any] | None = None,
        from_driver: FromDriver | None = None,
    ) -> None:
        """With `resume`, the caller must be `holding` that folder."""
        if plan.human and not seats_a_person:
            raise InputError(
                f"the seat '{plan.human}' is played by a person, in the TUI; "
                "use `arena run` on a terminal, without --no-tui or --json"
            )
        if plan.missing_keys:
            raise InputError("\n".join(plan.missing_keys))
        super().__init__(plan, say, job)
        self.plan, self._resume, self._pacer = plan, resume, pacer
        self._from_driver = from_driver
        self._hard_deadline = from_driver.hard_deadline if from_driver else hard_deadline(plan)
        self.folder: Path | None = None
        """The run folder, once the agents are installed."""
        self.human_url: str | None = None
        """The turn server's address for the `human` seat, once play has begun."""

    def _work(self, held: ExitStack) -> Run:
        raise_file_limit()
        return asyncio.run(self._run(held))

    async def _run(self, held: ExitStack) -> Run:
        skip_pauses()
        settings, _, mirror = self._from_driver or (None, None, None)
        preparing = asyncio.create_task(prepare_floor(self.plan, held, self._say, self._resume, settings))
        if not await done_before(preparing, self._stopping.is_set):
            preparing.cancel()
            await asyncio.wait([preparing], timeout=HARD_GRACE)
            raise FloorError("stopped before the floor opened")
        resources = replace(preparing.result(), pacer=self._pacer, mirror=mirror)
        folder = resources.folder
        self.folder = self._resume or self.plan.config.out or Path(*folder.parts[-2:])
        ending = await self._supervise(resources, early := EarlySkill(self.plan, folder))
        if (log := folder / EVENTS).exists() and log.stat().st_size > LONG_LOG:
            self._say("Scoring, by a replay of the log")
        # Here and not in the supervisor, since it must be done when the supervisor is lost too.
        try:
            record_lost_calls(folder)
            write_summaries(folder, self.plan.world, *ending, await early.finish())
        except OSError as error:
            why, fix = ending.error or describe(error), "Make room" if is_disk_error(error) else "Correct that"
            raise FloorError(f"{why}\nNo acknowledged move is lost. {fix}, then: arena resume {self.folder}") from None
        return load_run(self.folder if self.folder.absolute() == folder else folder)  # the program may have moved

    async def _supervise(self, resources: FloorResources, early: EarlySkill) -> FloorEnding:
        since, logged, wanted, limit = now(), 0, None, self._hard_deadline

        def must_stop() -> bool:
            nonlocal since, logged
            with suppress(OSError):
                if limit.of_silence and (size := (resources.folder / EVENTS).stat().st_size) != logged:
                    since, logged = now(), size
            return self.is_stopping or now() - since >= limit.seconds

        try:
            launcher = CONNECTION.launcher(self.plan, self._say)
            supervisor = launcher.start(FloorSupervisor, self.plan, resources, launcher)
            running = asyncio.create_task(supervisor.run())
            measuring = asyncio.create_task(early.start_when_worth_it(launcher))
            seating = asyncio.create_task(self._seat_the_person(supervisor))
            try:
                if await done_before(running, must_stop):
                    if running.result().state == "finished":
                        await launcher.release(supervisor)
                    return running.result()
                late = f"the floor passed its hard deadline of {limit.seconds:g} s (ARENA_HARD_DEADLINE)"
                wanted = FloorEnding("interrupted") if self.is_stopping else FloorEnding("failed", late)
                both = asyncio.gather(supervisor.stop(wanted.state, wanted.error), running)
                grace = HARD_GRACE if wanted.error else STOP_GRACE
                stopping = asyncio.create_task(within(grace, "the floor to stop", both))
                return stopping.result()[1] if await done_before(stopping, self._abandoned.is_set) else wanted
            finally:
                seating.cancel()
                measuring.cancel()
                launcher.kill(supervisor)  # and with it the actors that it made, unless it was released
        except (FloorError, TimeoutError) as error:
            return wanted or FloorEnding("interrupted" if self.is_stopping else "failed", describe(error))

    async def _seat_the_person(self, supervisor: FloorSupervisor) -> None:
        with suppress(FloorError):
            while self.plan.human and not self.human_url:
                await asyncio.sleep(0.1)
                self.human_url = await supervisor.seat_url(self.plan.human)
