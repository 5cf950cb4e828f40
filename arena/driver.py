"""The driver's part of a floor: get agents ready, claim a folder, start Ray, and wait for the supervisor."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from arena.actors.cluster import Cluster
from arena.actors.keeper import within
from arena.actors.launcher import raise_file_limit
from arena.actors.limits import HARD_GRACE, STOP_GRACE, hard_deadline
from arena.actors.supervisor import FloorSupervisor, Site, Verdict
from arena.errors import FloorError, InputError
from arena.plan.floor import FloorPlan
from arena.records.folder import EVENTS
from arena.records.run import Run, load_run
from arena.running import Running
from arena.scoring.summary import write_summaries
from arena.site import prepare_site

T = TypeVar("T")

LONG_LOG = 5 << 20
"""Bytes, beyond which scoring takes long enough to need a word."""


class RunningFloor(Running[Run]):
    def __init__(
        self,
        plan: FloorPlan,
        say: Callable[[str], None] = lambda _: None,
        seats_a_person: bool = False,
        resume: Path | None = None,
    ) -> None:
        """With `resume`, the caller must be `holding` that folder."""
        if plan.human and not seats_a_person:
            raise InputError(
                f"the seat '{plan.human}' is played by a person, in the TUI; "
                "use `arena run` on a terminal, without --no-tui or --json"
            )
        if plan.missing_keys:
            raise InputError("\n".join(plan.missing_keys))
        self.plan, self._say, self._resume = plan, say, resume
        self._hard_deadline = hard_deadline(plan)
        self.folder: Path | None = None
        """The run folder, once the agents are installed."""
        self.human_url: str | None = None
        """The gate's address for the `human` seat, once play has begun."""
        self._stopping = threading.Event()
        super().__init__(Cluster([plan], say))

    def stop(self) -> None:
        self._stopping.set()

    def _work(self, held: ExitStack) -> Run:
        raise_file_limit()
        return asyncio.run(self._run(held))

    async def _run(self, held: ExitStack) -> Run:
        preparing = asyncio.create_task(prepare_site(self.plan, held, self._say, self._resume))
        if not await self._unless_stopped(preparing):
            preparing.cancel()
            await asyncio.wait([preparing], timeout=HARD_GRACE)
            raise FloorError("stopped before the floor opened")
        site = preparing.result()
        self.folder = self._resume or self.plan.config.out or site.folder.relative_to(Path.cwd())
        verdict = await self._supervise(site)
        if (log := self.folder / EVENTS).exists() and log.stat().st_size > LONG_LOG:
            self._say("Scoring, by a replay of the log")
        # Here and not in the supervisor, since it must be done when the supervisor is lost too.
        try:
            write_summaries(self.folder, self.plan.world, *verdict)
        except OSError as error:
            problem = verdict.error or f"{error.filename or self.folder} cannot be written: {error.strerror}"
            raise FloorError(
                f"{problem}\nNo acknowledged move is lost. Make room, then: arena resume {self.folder}"
            ) from None
        return load_run(self.folder)

    async def _supervise(self, site: Site) -> Verdict:
        started, wanted = asyncio.get_running_loop().time(), None
        try:
            with self._cluster.running() as launcher:
                supervisor = launcher.start(FloorSupervisor, self.plan, site, launcher)
                running = asyncio.create_task(supervisor.run())
                seating = asyncio.create_task(self._seat_the_person(supervisor))
                try:
                    if await self._unless_stopped(running, started + self._hard_deadline):
                        return running.result()
                    late = f"the floor passed its hard deadline of {self._hard_deadline:g} s (ARENA_HARD_DEADLINE)"
                    wanted = Verdict("interrupted") if self._stopping.is_set() else Verdict("failed", late)
                    ending = asyncio.gather(supervisor.stop(*wanted), running)
                    return (await within(HARD_GRACE if wanted.error else STOP_GRACE, "the floor to stop", ending))[1]
                finally:
                    seating.cancel()
                    launcher.kill(supervisor)  # and with it the actors that it made
        except (FloorError, TimeoutError) as error:
            return wanted or Verdict("interrupted" if self._stopping.is_set() else "failed", str(error))

    async def _seat_the_person(self, supervisor: FloorSupervisor) -> None:
        with suppress(FloorError):
            while self.plan.human and not self.human_url:
                await asyncio.sleep(0.1)
                self.human_url = await supervisor.seat_url(self.plan.human)

    async def _unless_stopped(self, task: asyncio.Task[T], deadline: float = float("inf")) -> bool:
        while not task.done() and not self._stopping.is_set() and asyncio.get_running_loop().time() < deadline:
            await asyncio.wait([task], timeout=0.05)
        return task.done()
