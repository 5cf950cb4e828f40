"""Gets a task's sandboxes ready for their agents."""

import asyncio
from string import Template

from arena.config.task_folder import Task
from arena.errors import FloorError, SeatError
from arena.plan.sandboxes import is_oracle
from arena.plan.seats import SeatPlan
from arena.sandbox.base import Sandbox
from arena.scoring.verifier import Verifier


async def furnish(task: Task, seats: list[SeatPlan], sandboxes: dict[str, Sandbox]) -> dict[str, Verifier]:
    """Returns each seat's verifier. An oracle's entry in `sandboxes` is replaced by one that has the solution."""

    async def one(seat: SeatPlan) -> Verifier:
        box = sandboxes[seat.id]
        for path in seat.agent.skill_paths if task.skills else ():
            assert task.skills
            await box.put(task.skills, Template(path).safe_substitute(HOME=box.home, WORKSPACE=box.work))
        verifier = await Verifier.before_the_agent(task, box)
        if is_oracle(seat.agent) and task.solution:
            sandboxes[seat.id] = await box.with_folders({f"/{task.solution.name}": task.solution}, as_root=True)
        return verifier

    try:
        return dict(zip((seat.id for seat in seats), await asyncio.gather(*map(one, seats)), strict=True))
    except (SeatError, TimeoutError) as error:
        raise FloorError(f"the task {task.name} cannot be set up: {error or 'its sandbox does not answer'}") from None
