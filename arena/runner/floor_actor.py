"""The actor that plays one floor of a job on a node of a cluster, as the driver would, and reports its records."""

import asyncio
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from arena.actors.base import Actor
from arena.actors.cluster.connect import Runtime
from arena.actors.launcher import Launcher
from arena.agents.install import copy_agent_folder
from arena.clock import now
from arena.errors import FloorError, InputError
from arena.plan.floor import FloorPlan, FloorTask
from arena.plan.seats import SeatPlan
from arena.plan.service import OutsidePlan
from arena.records.events import Json
from arena.records.mirror import Change, Original, apply, batch_of
from arena.runner.floor import FloorRunner, FromDriver
from arena.runner.hard_deadline import HardDeadline, hard_deadline
from arena.runner.resume import saved_settings
from arena.sandbox.backends import BACKENDS
from arena.sandbox.bundle import Bundle
from arena.sandbox.owner import dead_folders, make_folder, remove_folder
from arena.services.proxy.pacing import Pacing

REPORT_EVERY = 0.5
"""Seconds. It is as much play as a lost node can take with it."""
_LONGEST_QUIET = 10


@dataclass(frozen=True)
class Assignment:
    name: str
    plan: FloorPlan
    """Without its seats, its task and its outside service, which name files and so are in the `bundle`."""
    bundle: Bundle[tuple[list[SeatPlan], FloorTask | None, OutsidePlan | None]]
    settings: Json = field(repr=False)
    hard_deadline: HardDeadline

    @classmethod
    def of(cls, name: str, plan: FloorPlan) -> Self:
        with tempfile.TemporaryDirectory() as temporary:
            folders = dict.fromkeys(seat.agent_folder for seat in plan.boxed if seat.agent_folder)
            clean: dict[Path | None, Path] = {}
            for number, folder in enumerate(folders):
                copy_agent_folder(folder, clean.setdefault(folder, Path(temporary, str(number))), plan.private_files)
            seats = [replace(seat, agent_folder=clean.get(seat.agent_folder)) for seat in plan.seats]
            task = [plan.task.folder] if plan.task else []
            named = (path for seat in seats for path in (seat.agent_folder, seat.image, *seat.files))
            others = [path for path in named if isinstance(path, Path) and not any(map(path.is_relative_to, task))]
            bundle = Bundle.pack((seats, plan.task, plan.outside), [*task, *others])
        bare = replace(plan.on_one_node(), seats=[], task=None, outside=None)
        return cls(name, bare, bundle, saved_settings(plan), hard_deadline(plan.on_one_node()))


class Report(NamedTuple):
    changes: list[Change]
    said: list[str]
    has_ended: bool = False


class FloorActor(Actor):
    def __init__(self, assignment: Assignment, pacer: Pacing | None, launcher: Launcher, drivers_folder: Path) -> None:
        _keep_workers()
        self._assignment, self._pacer, self._launcher = assignment, pacer, launcher
        self._root, self._drivers_folder = make_folder(), drivers_folder
        self._folder = self._root / "job" / assignment.name
        self._folder.mkdir(parents=True)
        self._stopped, self._news = False, asyncio.Event()
        self._runner: FloorRunner | None = None
        self._said: list[str] = []
        self._changes: Iterator[Change] = iter(())
        self._is_last = False
        self._covered, self._next_covered = asyncio.Event(), asyncio.Event()

    async def receive(self, changes: list[Change]) -> None:
        """The folder of a floor that is to be resumed."""
        await asyncio.to_thread(apply, changes, lambda name: self._folder.joinpath(*name))

    async def play(self, resume: bool) -> None:
        plan, loop, given = await asyncio.to_thread(self._unpack), asyncio.get_running_loop(), self._assignment
        self._original = Original(self._folder)
        from_driver = FromDriver(given.settings, given.hard_deadline, self._launcher.handle(self))
        self._runner = FloorRunner(
            plan, self._said.append, resume=self._folder if resume else None, pacer=self._pacer, from_driver=from_driver
        )
        self._runner.result.add_done_callback(lambda _: loop.call_soon_threadsafe(self._news.set))
        if self._stopped:
            self._runner.stop()
        self._runner.start()

    async def stop(self) -> None:
        self._stopped = True
        if self._runner:
            self._runner.stop()

    async def until_copied(self) -> None:
        """Returns once the driver has all that the run folder holds now."""
        self._news.set()
        await self._next_covered.wait()

    async def report(self) -> Report:
        """The driver asks again once it has written what it was given. The last answer is the floor's error, if any."""
        assert self._runner
        quiet_until = now() + _LONGEST_QUIET
        while not (batch := await asyncio.to_thread(batch_of, self._changes)):
            self._covered.set()
            if self._said or now() > quiet_until:
                break
            if self._is_last:
                await asyncio.to_thread(remove_folder, self._root)
                self._raise_its_error(self._runner)
                return Report([], [], has_ended=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), REPORT_EVERY)
            self._news.clear()
            self._covered, self._next_covered = self._next_covered, asyncio.Event()
            self._is_last = self._runner.has_ended
            self._changes = self._original.changes(self._is_last)
        return Report(batch, [self._said.pop(0) for _ in range(len(self._said))])

    def _unpack(self) -> FloorPlan:
        for folder in dead_folders():  # nobody runs `arena doctor --clean` on a worker
            remove_folder(folder)
        given = self._assignment
        seats, task, outside = given.bundle.unpack(self._root / "bundle")
        config = given.plan.config.model_copy(update={"out": self._folder})
        hidden = [*given.plan.private_files, Path(given.settings["cwd"]), self._root]
        plan = replace(given.plan, config=config, seats=seats, task=task, outside=outside, private_files=hidden)
        if plan.boxed or (outside and outside.image):
            try:
                _check(config.sandbox)
            except InputError as error:  # another node may do
                remove_folder(self._root)
                raise FloorError(str(error)) from None
        return plan

    def _raise_its_error(self, runner: FloorRunner) -> None:
        try:
            runner.result.result()
        except FloorError as error:
            raise FloorError(str(error).replace(f"resume {self._folder}", f"resume {self._drivers_folder}")) from None


@cache
def _keep_workers() -> None:
    """For this process's next floor. They end with it."""
    Runtime().__enter__()


@cache
def _check(sandbox: str) -> None:
    BACKENDS[sandbox].check()
