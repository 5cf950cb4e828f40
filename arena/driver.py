"""The driver's part of a floor: get agents ready, claim a folder, start Ray, and wait for the supervisor."""

import asyncio
import resource
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from arena.actors.cluster import Cluster
from arena.actors.supervisor import FloorSupervisor, Site
from arena.agents.install import AgentFiles, copy_agent_folder, install
from arena.errors import FloorError, InputError
from arena.plan.floor import FloorPlan
from arena.records.folder import create_run_folder
from arena.records.results import State
from arena.records.run import Run, load_run
from arena.scoring.summary import write_summaries
from arena.world.chance import new_seed
from arena.world.registry import load_world


class RunningFloor:
    """A floor on a thread of its own, which leaves the caller's thread free for a screen and for signals."""

    def __init__(self, plan: FloorPlan, say: Callable[[str], None] = lambda _: None) -> None:
        if plan.missing_keys:
            raise InputError("\n".join(plan.missing_keys))
        self.plan, self._say = plan, say
        self.folder: Path | None = None
        """The run folder, once the agents are installed."""
        self.result: Future[Run] = Future()
        self._cluster = Cluster()
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._main, name="arena-floor", daemon=True).start()

    def stop(self) -> None:
        """Stop in order: `result` still comes, with every summary written."""
        self._stopping.set()

    def kill(self) -> None:
        """Stop at once. The logs keep all that happened, but no summary is written."""
        self._cluster.kill()

    def _main(self) -> None:
        try:
            _raise_file_limit()
            with tempfile.TemporaryDirectory(prefix="arena-agents-") as staging:
                run = asyncio.run(self._run(Path(staging)))
        except BaseException as error:
            self.result.set_exception(error)
        else:
            self.result.set_result(run)

    async def _run(self, staging: Path) -> Run:
        plan = self.plan
        preparing = asyncio.create_task(prepare_site(plan, staging, self._say))
        if not await self._unless_stopped(preparing):
            preparing.cancel()
            raise FloorError("stopped before the floor opened")
        site = preparing.result()
        self.folder = plan.config.out or site.folder.relative_to(Path.cwd())
        try:
            await self._supervise(site)
        except FloorError as error:  # the supervisor is gone, but the logs hold all that the summaries need
            state: State = "interrupted" if self._stopping.is_set() else "failed"
            write_summaries(self.folder, load_world(plan.table.world) if plan.table.world else None, state, str(error))
        return load_run(self.folder)

    async def _supervise(self, site: Site) -> None:
        with self._cluster.running() as launcher:
            supervisor = launcher.start(FloorSupervisor, self.plan, site, launcher)
            try:
                running = asyncio.create_task(supervisor.run())
                if not await self._unless_stopped(running):
                    await supervisor.stop()
                await running
            finally:
                launcher.kill(supervisor)  # and with it the actors that it made

    async def _unless_stopped(self, task: asyncio.Task[object]) -> bool:
        while not task.done() and not self._stopping.is_set():
            await asyncio.wait([task], timeout=0.05)
        return task.done()


async def prepare_site(plan: FloorPlan, staging: Path, say: Callable[[str], None]) -> Site:
    """Agents come first, so that one that cannot be installed leaves no run folder."""
    ready: dict[tuple[str, str, Path | None], AgentFiles] = {}
    files = {}
    for seat in plan.seats:
        if (key := (seat.agent.name, seat.agent.install_cmd, seat.agent_folder)) not in ready:
            copy = None
            if seat.agent_folder:
                copy_agent_folder(seat.agent_folder, copy := staging / str(len(ready)), plan.private_files)
            ready[key] = AgentFiles(copy, await install(seat.agent, copy, plan.config.sandbox, say))
        files[seat.id] = ready[key]
    roster = [seat.card.model_dump() for seat in plan.seats]
    folder = create_run_folder(plan.config.out, plan.name, roster, new_seed(plan.config.seed)).absolute()
    return Site(folder, files, [folder, Path.cwd(), *plan.private_files], sys.path)


def _raise_file_limit() -> None:
    """Each seat holds a few sockets and pipes, and the usual soft limit is 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 65_536 if hard < 0 else min(hard, 65_536)), hard))
