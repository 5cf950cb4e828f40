"""The driver's part of a job: its folder, one Ray for all its floors, and several of them at a time."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from arena.actors.cluster import Cluster
from arena.actors.limits import hard_deadline
from arena.errors import FloorError, InputError
from arena.job_floor import JobFloor
from arena.plan.job import JobPlan, placed
from arena.records.events import FORMAT
from arena.records.folder import PRIVATE, claim_folder, holding
from arena.records.job import Job, JobRecord, JobState, load_job
from arena.records.results import FloorResult
from arena.records.spending import Spending
from arena.running import Running
from arena.scoring.job_summary import write_job_summaries, write_standing

FAILURES_IN_A_ROW = 5
"""After so many failed floors, something is wrong with all of them."""


class RunningJob(Running[Job]):
    def __init__(self, plan: JobPlan, say: Callable[[str], None] = lambda _: None, resume: Path | None = None) -> None:
        """With `resume`, the caller must be `holding` that folder."""
        if plan.missing_keys:
            raise InputError("\n".join(plan.missing_keys))
        hard_deadline(plan.floors[0][1])  # so that a bad ARENA_HARD_DEADLINE is refused before anything starts
        self.plan, self._say, self._resume = plan, say, resume
        self._ending: tuple[JobState, str | None] | None = None
        super().__init__(Cluster([floor for _, floor in plan.floors], say))

    def stop(self) -> None:
        self._end("interrupted")

    def _end(self, state: JobState, error: str | None = None) -> None:
        self._ending = self._ending or (state, error)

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
            saved = plan.config.model_dump(mode="json", exclude_unset=True, exclude={"out"})
            private = {"seed": plan.seed, "cwd": str(Path.cwd()), "config": saved, "private_files": self._private_files}
            self._folder = claim_folder(plan.config.out, plan.name, private)
            held.enter_context(holding(self._folder))
            cells = [cell for cell, _ in plan.floors]
            self._record = JobRecord(format=FORMAT, kind=plan.kind, name=plan.name, state="running", floors=cells)
        self._floors = [
            JobFloor(cell, placed(floor, self._folder, cell), self._folder / cell.name, self._say)
            for cell, (_, floor) in zip(self._record.floors, plan.floors, strict=True)
        ]
        self._spending = Spending(self._folder)
        self._count_costs(self._floors)
        write_standing(self._folder, self._record, self._results)

    @property
    def _private_files(self) -> list[str]:
        return [str(path) for path in self.plan.floors[0][1].private_files]

    @property
    def _results(self) -> dict[str, FloorResult]:
        return {floor.cell.name: result for floor in self._floors if (result := floor.result)}

    def _run(self) -> None:
        waiting = deque(floor for floor in self._floors if not floor.is_finished)
        self._say(f"{len(waiting)} floor{'s' * (len(waiting) != 1)} to play; the job folder is {self._folder}")
        try:
            if waiting and not self._ending:
                with self._cluster.running(), ThreadPoolExecutor(self.plan.config.concurrency) as threads:
                    self._play(waiting, threads)
        except FloorError as error:
            self._end("failed", str(error))
        left = [floor.cell for floor in self._floors if not floor.is_finished]
        if failed := [cell for cell in left if cell.state == "failed"]:
            self._end(
                "failed", f"{len(failed)} of {len(self._floors)} floors failed; {failed[0].name}: {failed[0].error}"
            )
        self._record.state, self._record.error = self._ending if left and self._ending else ("finished", None)
        write_job_summaries(self._folder, self._record, self._results)
        if not left:
            (self._folder / PRIVATE).unlink(missing_ok=True)

    def _play(self, waiting: deque[JobFloor], threads: ThreadPoolExecutor) -> None:
        playing: dict[Future[None], JobFloor] = {}
        failures = 0
        try:
            while playing or (waiting and not self._ending):
                while waiting and not self._ending and len(playing) < self.plan.config.concurrency:
                    floor = waiting.popleft()
                    playing[threads.submit(floor.play)] = floor
                for floor in playing.values() if self._ending else ():
                    floor.stop()
                ended, _ = wait(playing, timeout=0.2, return_when=FIRST_COMPLETED)
                self._count_costs(list(playing.values()))
                for future in ended:
                    floor = playing.pop(future)
                    future.result()
                    self._report(floor)
                    if (failures := failures + 1 if floor.cell.state == "failed" else 0) == FAILURES_IN_A_ROW:
                        self._end("failed", f"{failures} floors in a row failed; the last: {floor.cell.error}")
                if ended:
                    write_standing(self._folder, self._record, self._results)
        finally:
            for floor in playing.values():
                floor.stop()

    def _count_costs(self, floors: list[JobFloor]) -> None:
        for floor in floors:
            self._spending.follow(floor.cell.name)
        spent = self._record.cost_usd = self._spending.usd
        if (budget := self.plan.config.total_budget_usd) and (spent or 0) >= budget:
            self._end("budget", f"the job has spent its budget of ${budget:g}")

    def _report(self, floor: JobFloor) -> None:
        cell, done = floor.cell, sum(floor.is_finished for floor in self._floors)
        seats = floor.result.results if floor.result else []
        faults = (f"but {seat.seat}: {fault}" for seat in seats if (fault := seat.error or seat.verifier_error))
        problem = cell.error or next(faults, None)
        cost = "" if self._record.cost_usd is None else f", ${self._record.cost_usd:,.2f} spent"
        self._say(f"{cell.name} {cell.state} ({done} of {len(self._floors)}{cost}){f': {problem}' if problem else ''}")
