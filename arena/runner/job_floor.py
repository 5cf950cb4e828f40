"""One floor of a job, which is resumed if it was interrupted and played again if it fails."""

from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any

from arena.actors.supervisor.group import MAX_MOVES
from arena.errors import ArenaError, InputError, describe
from arena.plan.floor import FloorPlan
from arena.records.folder import FAILED, PRIVATE
from arena.records.job import Cell
from arena.records.results import FloorResult
from arena.records.run import load_run
from arena.runner.base import Runner
from arena.runner.floor import FloorRunner
from arena.runner.nodes import Nodes
from arena.runner.remote_floor import NodeLost, RemoteFloorRunner
from arena.runner.resume import check_resumable, reopened
from arena.sandbox.cache import Say
from arena.scoring.summary import write_summaries
from arena.services.proxy.pacing import Pacing

RETRIES = 2


class JobFloor:
    def __init__(self, cell: Cell, plan: FloorPlan, folder: Path, say: Say, job: Runner[Any]) -> None:
        self.cell, self._plan, self._folder, self._say, self._job = cell, plan, folder, say, job
        self.result: FloorResult | None = None
        self.host_ports = plan.host_ports
        self._tried: set[str] = set()
        with suppress(InputError):
            self._take(load_run(folder).floor)

    @property
    def is_finished(self) -> bool:
        return self.result is not None and self.result.state == "finished"

    @property
    def has_begun(self) -> bool:
        return self._folder.exists()

    def play(self, pacer: Pacing | None, nodes: Nodes | None) -> None:
        """Blocks. A fault of the infrastructure is tried again; any other would only come back."""
        tries_left = {"fault": RETRIES, "lost node": MAX_MOVES}
        while not self._job.is_stopping:
            self.cell.attempts += 1
            cause = None
            try:
                self._take(result := self._attempt(pacer, nodes))
                cause = "fault" if result.error_category == "infrastructure" else None
            except (ArenaError, OSError) as error:
                self.cell.state, self.cell.error = (
                    ("interrupted", None) if self._job.is_stopping else ("failed", describe(error))
                )
                if not isinstance(error, InputError):
                    cause = "lost node" if isinstance(error, NodeLost) else "fault"
            if not (cause and tries_left[cause]) or self._job.is_stopping:
                return
            tries_left[cause] -= 1
            self._say(f"{self.cell.name} failed, and is tried again: {self.cell.error}")

    def _take(self, result: FloorResult) -> None:
        self.result, self.cell.state, self.cell.error = result, result.state, result.error

    def _attempt(self, pacer: Pacing | None, nodes: Nodes | None) -> FloorResult:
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
            if nodes and not self._plan.why_it_stays:
                return self._play_remotely(nodes, resume is not None, pacer)
            plan = self._plan.on_one_node() if self._plan.task else self._plan  # a task's seats stay with its verifier
            return FloorRunner(plan, self._say, resume=resume, pacer=pacer, job=self._job).run().floor

    def _play_remotely(self, nodes: Nodes, resume: bool, pacer: Pacing | None) -> FloorResult:
        with nodes.take(self._tried) as node:
            self._tried.add(node.id)
            self.cell.node = node.address
            try:
                return RemoteFloorRunner(self._plan, node, self._say, resume, pacer, self._job).run().floor
            except NodeLost:
                nodes.lose(node)
                raise

    def _set_aside(self) -> None:
        (failed := self._folder.parent / FAILED).mkdir(exist_ok=True)
        self._folder.rename(next(path for n in count(1) if not (path := failed / f"{self.cell.name}.{n}").exists()))
