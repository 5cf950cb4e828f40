"""One floor of a job, from wherever it stands to its end."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from arena.driver import RunningFloor
from arena.errors import ArenaError, InputError
from arena.plan.floor import FloorPlan
from arena.plan.resume import check_resumable, reopened
from arena.records.folder import FAILED, PRIVATE
from arena.records.job import Cell
from arena.records.results import FloorResult
from arena.records.run import load_run
from arena.scoring.summary import write_summaries

RETRIES = 2


class JobFloor:
    def __init__(self, cell: Cell, plan: FloorPlan, folder: Path, say: Callable[[str], None]) -> None:
        self.cell, self._plan, self._folder, self._say = cell, plan, folder, say
        self.result: FloorResult | None = None
        self._running: RunningFloor | None = None
        self._stopping = False
        with suppress(InputError):
            self._take(load_run(folder).floor)

    @property
    def is_finished(self) -> bool:
        return self.result is not None and self.result.state == "finished"

    def play(self) -> None:
        """Blocks. A fault of the infrastructure is tried again; any other would only come back."""
        for retries_left in reversed(range(RETRIES + 1)):
            if self._stopping:
                return
            self.cell.attempts += 1
            try:
                self._take(result := self._attempt())
                worth_retrying = result.error_category == "infrastructure"
            except (ArenaError, OSError) as error:
                self.cell.state, self.cell.error = ("interrupted", None) if self._stopping else ("failed", str(error))
                worth_retrying = not isinstance(error, InputError)
            if not (worth_retrying and retries_left) or self._stopping:
                return
            self._say(f"{self.cell.name} failed, and is tried again: {self.cell.error}")

    def stop(self) -> None:
        self._stopping = True
        if self._running:
            self._running.stop()

    def _take(self, result: FloorResult) -> None:
        self.result, self.cell.state, self.cell.error = result, result.state, result.error

    def _attempt(self) -> FloorResult:
        with ExitStack() as held:
            resume = None
            if (self._folder / PRIVATE).exists():
                _, tally = held.enter_context(reopened(self._folder))
                if tally.closed.get("state") == "finished":  # killed after its last event, and before its summaries
                    write_summaries(self._folder, self._plan.world, "finished", None)
                    return load_run(self._folder).floor
                if self._plan.can_resume and tally.opened:
                    check_resumable(self._plan, self._folder, tally)
                    resume = self._folder
            if not resume and self._folder.exists():
                self._set_aside()
            self.result = None
            self._running = RunningFloor(self._plan, self._say, resume=resume)
            if self._stopping:
                self._running.stop()
            self._running.start()
            return self._running.result.result().floor

    def _set_aside(self) -> None:
        (shelf := self._folder.parent / FAILED).mkdir(exist_ok=True)
        self._folder.rename(next(path for n in count(1) if not (path := shelf / f"{self.cell.name}.{n}").exists()))
