"""Plays a job: keeps its folder and its budget, and plays several of its floors at a time."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path

from arena.actors.base import ACTOR_LIMIT, within
from arena.actors.cluster.connect import CONNECTION
from arena.actors.launcher import Launcher
from arena.errors import FloorError, InputError
from arena.plan.job import JobPlan, placed
from arena.ranking.job_summary import write_job_summaries, write_standing
from arena.ranking.standings import is_settled
from arena.records.events import FORMAT
from arena.records.folder import PRIVATE, claim_folder, holding, write_private
from arena.records.job import Cell, Job, JobRecord, JobState, load_job
from arena.records.results import FloorResult
from arena.records.run import load_run
from arena.records.spending import Spending
from arena.records.waits import who_waits
from arena.runner.base import Runner
from arena.runner.hard_deadline import hard_deadline
from arena.runner.job_floor import JobFloor
from arena.runner.job_settings import keep_settings, private_settings
from arena.runner.nodes import Nodes
from arena.sandbox.cache import Say
from arena.services.proxy.pacing import Pacer, Pacing

FAILURES_IN_A_ROW = 5
"""After so many failed floors, something is wrong with all of them."""
TELL_WAITS_EVERY = 15
STANDING_SHARE = 0.05
"""Of the driver's time, for the leaderboard of a job that is under way. Each one costs more than the last."""


class JobRunner(Runner[Job]):
    def __init__(self, plan: JobPlan, say: Say = lambda _: None, resume: Path | None = None) -> None:
        """With `resume`, the caller must be `holding` that folder."""
        if plan.missing_keys:
            raise InputError("\n".join(plan.missing_keys))
        hard_deadline(plan.floors[0][1])  # so that a bad ARENA_HARD_DEADLINE is refused before anything starts
        self.plan, self._resume = plan, resume
        self._ending: tuple[JobState, str | None] | None = None
        self._next_word, self._failing = 0.0, set[str]()
        super().__init__(plan.floors[0][1], say)

    def stop(self) -> None:
        self._end("interrupted")

    def _end(self, state: JobState, error: str | None = None) -> None:
        self._ending = self._ending or (state, error)
        super().stop()

    def _work(self, held: ExitStack) -> Job:
        self._open(held)
        self._run()
        return load_job(self._folder)

    def _open(self, held: ExitStack) -> None:
        plan = self.plan
        if self._resume:
            self._folder, self._record = self._resume, load_job(self._resume).record
            self._record.state, self._record.error = "running", None
        else:
            self._folder = claim_folder(plan.config.out, plan.name, private_settings(plan))
            held.enter_context(holding(self._folder))
            suite = plan.config.suite and plan.name
            self._record = JobRecord(
                format=FORMAT, kind=plan.kind, name=plan.name, state="running", suite=suite, floors=[]
            )
        if plan.extends:
            write_private(self._folder, private_settings(plan))
        if plan.extends or not self._resume:
            self._add_floors()
        cells, new = self._record.floors, {cell.name: floor for cell, floor in plan.floors}
        self._earlier = {c.name: load_run(self._folder / c.name).floor for c in cells if c.name not in new}
        self._floors = [
            JobFloor(cell, placed(new[cell.name], self._folder, cell), self._folder / cell.name, self._say, self)
            for cell in cells
            if cell.name in new
        ]
        self._spending = Spending(self._folder)
        self._count_costs(cells)
        self._done = sum(floor.is_finished for floor in self._floors)
        self._write_standing()

    def _add_floors(self) -> None:
        plan, record = self.plan, self._record
        record.floors += [cell for cell, _ in plan.floors]
        record.games, record.settled, record.skipped = plan.games, None, plan.skipped
        known = plan.extends.agents if plan.extends else {}
        record.agents = known | {name: agent.identity for name, agent in plan.agents.items()}
        if plan.kind == "tournament":
            keep_settings(self._folder, plan)

    @property
    def _results(self) -> dict[str, FloorResult]:
        return self._earlier | {floor.cell.name: result for floor in self._floors if (result := floor.result)}

    def _run(self) -> None:
        count, most = sum(not floor.is_finished for floor in self._floors), "At most " * bool(self.plan.config.until)
        self._say(f"{most}{count} floor{'s' * (count != 1)} to play; the job folder is {self._folder}")
        wanted = Counter(port for floor in self._floors if not floor.is_finished for port in floor.host_ports)
        if self.plan.config.concurrency > 1 and any(floors > 1 for floors in wanted.values()):
            self._say("Floors whose outside services need the same port of this machine play one at a time")
        try:
            if count and not self._ending:
                launcher = CONNECTION.launcher(self._first, self._say, for_job=True)
                self._nodes = self._cluster(launcher)
                with self._pacer(launcher) as pacer, ThreadPoolExecutor(self.plan.config.concurrency) as threads:
                    try:
                        for stage in self._stages():
                            self._play(deque(floor for floor in stage if not floor.is_finished), threads, pacer)
                    finally:
                        super().stop()  # after an error of ours, floors may still be playing
        except (FloorError, TimeoutError) as error:
            self._end("failed", str(error))
        left = [floor.cell for floor in self._floors if not floor.is_finished]
        if failed := [cell for cell in left if cell.state == "failed"]:
            self._end(
                "failed", f"{len(failed)} of {len(self._floors)} floors failed; {failed[0].name}: {failed[0].error}"
            )
        self._record.state, self._record.error = self._ending if left and self._ending else ("finished", None)
        self._record.settled = is_settled(self._rows) if self.plan.config.until else None
        write_job_summaries(self._folder, self._record, self._results)
        if not left:
            (self._folder / PRIVATE).unlink(missing_ok=True)

    def _stages(self) -> Iterator[list[JobFloor]]:
        """With `--until settled`, a stage is whole sets of every game, so quick floors count no more than slow ones."""
        floors, start = self._floors, 0
        first, games = floors[0].cell.example, len({floor.cell.game for floor in floors})
        for end in range(1, len(floors)) if self.plan.config.until else ():
            before, after = ((floors[at].cell.example - first) // games for at in (end - 1, end))
            if before == after or end - start < self.plan.config.concurrency:
                continue
            yield floors[start:end]
            start = end
            if self._ending:
                return
            if is_settled(self._rows) and not any(floor.has_begun for floor in floors[end:]):
                del self._record.floors[end - len(floors) :], floors[end:]
                return
        yield floors[start:]

    def _cluster(self, launcher: Launcher) -> Nodes | None:
        if not self.plan.config.address:
            return None
        for why, count in Counter(floor.why_it_stays for _, floor in self.plan.floors).items():
            if why:
                self._say(f"{count:,} of the floors stay on this node, since {why}")
        return Nodes(launcher)

    @contextmanager
    def _pacer(self, launcher: Launcher) -> Iterator[Pacing | None]:
        if not any(floor.providers for _, floor in self.plan.floors):
            yield None
            return
        pacer = launcher.start(Pacer)
        try:
            asyncio.run(within(ACTOR_LIMIT, "the job's pacer to start", pacer.admit("")))
            yield pacer
        finally:
            launcher.kill(pacer)

    def _play(self, waiting: deque[JobFloor], threads: ThreadPoolExecutor, pacer: Pacing | None) -> None:
        playing: dict[Future[None], JobFloor] = {}
        while playing or (waiting and not self._ending):
            while waiting and not self._ending and len(playing) < self.plan.config.concurrency:
                taken = {port for floor in playing.values() for port in floor.host_ports}
                if not (floor := next((floor for floor in waiting if taken.isdisjoint(floor.host_ports)), None)):
                    break
                waiting.remove(floor)
                playing[threads.submit(floor.play, pacer, self._nodes)] = floor
            ended, _ = wait(playing, timeout=0.2, return_when=FIRST_COMPLETED)
            self._count_costs([floor.cell for floor in playing.values()])
            self._tell_waits(list(playing.values()))
            for future in ended:
                floor = playing.pop(future)
                future.result()
                self._report(floor)
                if floor.result and floor.result.error_category == "provider":  # the next floor would meet it too
                    self._end("failed", f"{floor.cell.name}: {floor.cell.error}")
                # The repeats of one broken task count once, so that it does not stop the others.
                failing = self._failing | {floor.cell.task or floor.cell.name}
                self._failing = failing if floor.cell.state == "failed" else set()
                if len(self._failing) == FAILURES_IN_A_ROW:
                    self._end("failed", f"{FAILURES_IN_A_ROW} floors in a row failed; the last: {floor.cell.error}")
            self._is_stale |= bool(ended)
            if self._is_stale and time.monotonic() >= self._next_standing:
                self._write_standing()
        if self._is_stale and self.plan.config.until:
            self._write_standing()

    def _write_standing(self) -> None:
        began = time.thread_time()
        self._rows = write_standing(self._folder, self._record, self._results)
        pause = (time.thread_time() - began) / STANDING_SHARE
        self._is_stale, self._next_standing = False, time.monotonic() + pause

    def _count_costs(self, cells: list[Cell]) -> None:
        for cell in cells:
            self._spending.follow(cell.name)
        spent = self._record.cost_usd = self._spending.usd
        if (budget := self.plan.config.total_budget_usd) and (spent or 0) >= budget:
            self._end("budget", f"the job has spent its budget of ${budget:g}")

    def _tell_waits(self, floors: list[JobFloor]) -> None:
        waits = {seat: why for floor in floors for seat, why in self._spending.waits(floor.cell.name).items()}
        if waits and not self._ending and time.monotonic() >= self._next_word:
            self._next_word = time.monotonic() + TELL_WAITS_EVERY
            self._say(who_waits(waits.items()))

    def _report(self, floor: JobFloor) -> None:
        self._done += floor.is_finished
        cell, done = floor.cell, self._done
        seats = floor.result.results if floor.result else []
        faults = (f"but {seat.seat}: {fault}" for seat in seats if (fault := seat.error or seat.verifier_error))
        problem = cell.error or next(faults, None)
        cost = "" if self._record.cost_usd is None else f", ${self._record.cost_usd:,.2f} spent"
        self._say(f"{cell.name} {cell.state} ({done} of {len(self._floors)}{cost}){f': {problem}' if problem else ''}")
