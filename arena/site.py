"""Gets the driver's node ready for a floor: its agents, its run folder, and the lock on that folder."""

import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.actors.supervisor import Site
from arena.agents.install import AgentFiles, copy_agent_folder, install
from arena.plan.floor import FloorPlan
from arena.plan.resume import saved_settings
from arena.records.folder import FLOOR, create_run_folder, holding, read_private, write_private
from arena.records.remainder import carry_over
from arena.records.tally import Tally
from arena.world.chance import new_seed

_SCRATCH = "arena-floor-"


async def prepare_site(
    plan: FloorPlan, held: ExitStack, say: Callable[[str], None], resume: Path | None = None
) -> Site:
    """`held` gets what must last as long as the floor. With `resume`, the caller holds that folder already."""
    scratch = Path(held.enter_context(TemporaryDirectory(prefix=_SCRATCH, ignore_cleanup_errors=True)))
    files = await _prepare_agents(plan, scratch, say)  # first, so that a failed install leaves no run folder
    if resume:
        folder, private = resume.absolute(), read_private(resume)
        if (stale := Path(private["scratch"])).name.startswith(_SCRATCH) and stale.parent == scratch.parent:
            shutil.rmtree(stale, ignore_errors=True)
        write_private(folder, private | {"scratch": str(scratch)})
        carried = carry_over(folder, Tally.of(folder), list(plan.setup.seats), plan.config.deadline)
        (folder / FLOOR).unlink(missing_ok=True)  # its presence tells readers that the floor has ended
    else:
        private = {"seed": plan.seed or new_seed(plan.config.seed), "scratch": str(scratch), **saved_settings(plan)}
        roster = [seat.card.model_dump() for seat in plan.seats]
        folder, carried = create_run_folder(plan.config.out, plan.name, roster, private).absolute(), None
        held.enter_context(holding(folder))
    return Site(folder, scratch, files, [folder, Path.cwd(), *plan.private_files], sys.path, carried)


async def _prepare_agents(plan: FloorPlan, scratch: Path, say: Callable[[str], None]) -> dict[str, AgentFiles]:
    ready: dict[tuple[str, str, Path | None], AgentFiles] = {}
    files = {}
    for seat in plan.seats:
        if (key := (seat.agent.name, seat.agent.install_cmd, seat.agent_folder)) not in ready:
            copy = None
            if seat.agent_folder:
                copy_agent_folder(seat.agent_folder, copy := scratch / f"agent-{len(ready)}", plan.private_files)
            ready[key] = AgentFiles(copy, await install(seat.agent, copy, plan.config.sandbox, say))
        files[seat.id] = ready[key]
    return files
