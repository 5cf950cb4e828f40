"""Gets the driver's node ready for a floor: its agents and sandboxes, its run folder, and the lock on that folder."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from arena.actors.supervisor.floor import FloorResources
from arena.agents.context import MCP_COMMAND
from arena.agents.install import copy_agent_folder, recipe_of
from arena.plan.floor import FloorPlan
from arena.records.carry_over import carry_over
from arena.records.events import Json
from arena.records.folder import FLOOR, create_run_folder, holding, read_private, write_private
from arena.records.tally import Tally
from arena.runner.resume import saved_settings
from arena.sandbox.backends import BACKENDS
from arena.sandbox.cache import Say
from arena.sandbox.opening import open_all
from arena.sandbox.owner import dead_folders, remove_folder
from arena.sandbox.spec import IMAGE_WORKDIR, SandboxSpec
from arena.world.chance import new_seed


async def prepare_floor(
    plan: FloorPlan, held: ExitStack, say: Say, resume: Path | None = None, settings: Json | None = None
) -> FloorResources:
    """`held` gets what must last as long as the floor. With `resume`, the caller holds that folder already."""
    backend = held.enter_context(BACKENDS[plan.config.sandbox](say))
    scratch = backend.folder
    hidden = [path.absolute() for path in (resume, plan.config.out, Path.cwd(), *plan.private_files) if path]
    # First, so that a failed install or image leaves no run folder.
    specs = _seat_specs(plan, scratch, hidden)
    groups = [specs] if specs and plan.config.isolation == "shared" else [[spec] for spec in specs]
    here = [] if plan.config.address else groups
    opened = await open_all(backend, [*here, *([spec] for spec in _service_specs(plan))])
    sandboxes = {box.spec.name: box for box in opened if box.spec.role == "seat"}
    service = next((box for box in opened if box.spec.role == "service"), None)
    scorer = await plan.task.set_up(plan, sandboxes, say) if plan.task else None
    if resume:
        folder, private = resume.absolute(), read_private(resume)
        if (stale := Path(private["scratch"])) in dead_folders():  # a copy of a live run names that run's
            remove_folder(stale)
        write_private(folder, private | {"scratch": str(scratch)})
        carried = carry_over(folder, Tally.of(folder), list(plan.setup.seats), plan.deadline.seconds)
        (folder / FLOOR).unlink(missing_ok=True)  # its presence tells readers that the floor has ended
    else:
        private = {"seed": plan.seed or new_seed(plan.config.seed), "scratch": str(scratch)}
        private |= settings or saved_settings(plan)
        roster = [seat.card.model_dump() for seat in plan.seats]
        folder, carried = create_run_folder(plan.config.out, plan.name, roster, private).absolute(), None
        held.enter_context(holding(folder))
    return FloorResources(folder, sandboxes, service, carried, scorer, specs if plan.config.address else [])


def _seat_specs(plan: FloorPlan, scratch: Path, hidden: Sequence[Path]) -> list[SandboxSpec]:
    config, commands = plan.config, plan.world.commands if plan.world else {}
    common = SandboxSpec("", workdir=plan.workdir, hidden=hidden, cpus=config.cpus, memory_mb=config.memory_mb)
    if plan.task:
        common = replace(common, build_timeout=plan.task.build_timeout)
    agents: dict[tuple[str, str, Path | None], SandboxSpec] = {}
    specs = []
    for seat in plan.boxed:
        if (key := (seat.agent.name, seat.agent.install_cmd, seat.agent_folder)) not in agents:
            copy = None
            if seat.agent_folder:
                copy_agent_folder(seat.agent_folder, copy := scratch / f"agent-{len(agents)}", plan.private_files)
            recipe = recipe_of(seat.agent, copy, config.sandbox)
            agents[key] = replace(common, programs=seat.agent.needs, agent_folder=copy, recipe=recipe)
        own = {**commands, **MCP_COMMAND} if seat.mcp else commands
        spec = replace(agents[key], name=seat.id, commands=own, files=seat.files)
        specs.append(replace(spec, network=seat.network, image=seat.image))
    return specs


def _service_specs(plan: FloorPlan) -> list[SandboxSpec]:
    if not (plan.outside and plan.outside.image):
        return []
    boots = plan.outside.services[0].command is None
    spec = SandboxSpec("service", network=True, workdir=IMAGE_WORKDIR, role="service", image=plan.outside.image)
    return [replace(spec, boot_env=plan.service_env if boots else None)]
