"""The plan of a job of tasks: a floor for each task and repeat."""

import os
import re
from dataclasses import replace
from typing import Any

from arena.config.benchmark import find_benchmark
from arena.config.floor import FloorConfig
from arena.config.job import FOR_TOURNAMENTS, MAX_FLOORS, JobConfig
from arena.config.roster import RosterEntry
from arena.errors import InputError, describe
from arena.plan.floor import Deadline, FloorPlan, check_floor, draft_floor
from arena.plan.identity import agents_of
from arena.plan.job import JobPlan
from arena.plan.provider import find_provider
from arena.plan.sandboxes import is_oracle, runs_commands
from arena.plan.seats import SeatPlan
from arena.ranking.games import fingerprint
from arena.records.folder import RESERVED
from arena.records.job import Cell, GameRecord, JobRecord, Skipped
from arena.sandbox.backends import BACKENDS
from arena.sandbox.spec import IMAGE_WORKDIR
from arena.tasks.floor import SOLUTION, TaskOnFloor
from arena.tasks.folder import Step, Task, load_task, task_folders
from arena.tasks.judge import JudgeModel
from arena.tasks.strategy import Script
from arena.tasks.variables import asked_for, resolved
from arena.tasks.verifier import StepPlan
from arena.world.chance import Chance, new_seed
from arena.world.workroom import Workroom

WORKDIR = "/app"
_FOR_A_SERVICE = ("game", "hands", "bankroll", "turn_timeout", "url_env")


def has_tasks(config: JobConfig) -> bool:
    return bool(config.tasks_dir or (config.benchmark and find_benchmark(config.benchmark).tasks))


def plan_tasks(config: JobConfig, seed: str | None = None, record: JobRecord | None = None) -> JobPlan:
    """`seed` and `record` are those of the job which is resumed. It keeps to the tasks that it began with."""
    config.refuse("is for `arena tournament`", *FOR_TOURNAMENTS)
    config.refuse("would replace what a task asks; put it in the task", "prompt")
    if config.sandbox == "none":
        raise InputError("--sandbox none cannot keep a verifier from the agent; use --sandbox local or docker")
    shipped = find_benchmark(config.benchmark).tasks if config.benchmark else None
    folder = config.tasks_dir or shipped
    assert folder
    found, resumed, seed = task_folders(folder), seed is not None, seed or new_seed(config.seed)
    if not config.roster:
        raise InputError(
            "a task needs an agent; give --agent and --model, --agents, or --agent oracle for its solution"
        )
    if record:
        listed = {cell.task for cell in record.floors}
        found = [place for place in found if place.resolve().name in listed]
    if len(found) * config.repeat > MAX_FLOORS:
        raise InputError(f"{folder}: {len(found)} tasks, {config.repeat} times each, are over {MAX_FLOORS:,} floors")
    planned, skipped, drafts = list[tuple[Task, FloorPlan]](), list[Skipped](), dict[str, FloorPlan]()
    for place in found:
        try:
            task = load_task(place)
            planned.append((task, _plan(task, config, None if shipped else config.benchmark, drafts, resumed)))
        except (InputError, OSError) as error:
            reason = describe(error).replace(f"{place.resolve()}", f"{place}")  # as the user named it
            skipped.append(Skipped(task=place.resolve().name, reason=reason))
    if not planned or (skipped and resumed):
        reasons = dict.fromkeys(one.reason for one in skipped) or [f"{folder}: put the job's tasks back in it"]
        raise InputError("\n".join(reasons))
    tasks, floors, names = [task for task, _ in planned], [], set(RESERVED)
    for number, (task, plan) in enumerate(planned):
        for repeat in range(1, config.repeat + 1):
            name = re.sub(r"^\W+|[^\w.-]+", "_", task.name)[:100] + (f"-{repeat}" if config.repeat > 1 else "")
            name += f"-task-{number}" if name.casefold() in names else ""
            names.add(name.casefold())
            cell = Cell(name=name, example=number, game=None, seats=list(plan.setup.seats), task=task.name)
            floors.append((cell, replace(plan, seed=Chance(seed).sub_seed("task", task.name, repeat))))
    name = config.benchmark if shipped and config.benchmark else folder.resolve().name
    first = floors[0][1]
    notices = _notices(tasks, first, config)
    return JobPlan("tasks", name, config, floors, seed, notices, [_game(tasks)], agents_of(first, None), None, skipped)


def _game(tasks: list[Task]) -> GameRecord:
    lows, highs = zip(*(step.verifier.reward_range for task in tasks for step in task.steps), strict=True)
    prompts = {f"prompt for {task.name}": fingerprint(task.prompt) for task in tasks}
    return GameRecord(name=None, world="tasks", conditions=prompts, alone=True, pays=(min(lows), max(highs)))


def _plan(task: Task, job: JobConfig, benchmark: str | None, drafts: dict[str, FloorPlan], resumed: bool) -> FloorPlan:
    """`drafts` saves resolving the roster again for tasks with the same service."""
    service = _service(task, job, benchmark)
    if (key := repr(service)) not in drafts:
        drafts[key] = draft_floor(job.for_floor(**service), resumed=resumed).briefed()
    draft = drafts[key]
    config = draft.config.model_copy(update=_limits(task, draft.config))
    alone = draft.world is Workroom
    if task.config.steps and (not alone or (config.isolation == "shared" and len(draft.seats) > 1)):
        raise InputError(f"{task.document.where('steps')}: a task with steps can have no service or shared sandbox")
    prompted = draft.shared.settings.model_copy(update={"prompt": task.steps[0].prompt})
    shared = replace(draft.shared, settings=prompted, is_task=True)
    env = resolved(task.config.sandbox.env, task.document.where("sandbox", "env"))
    steps = [_step(step, task, job, draft) for step in task.steps]
    config = config.model_copy(update={"deadline": steps[0].seconds})
    runs_images, own_image = BACKENDS[config.sandbox].runs_images, task.config.sandbox.docker_image or task.dockerfile
    on_floor = TaskOnFloor(task, steps, env, bool(runs_images and (own_image or config.image)), job.trust_agent_code)
    deadline = config.deadline  # its work may go on after its game
    if task.config.steps:  # each has a clock of its own, so this is only a bound on them all
        deadline = sum(step.seconds for step in steps) + on_floor.scoring_limit(1)
    plan = replace(
        draft,
        config=config.model_copy(update={"bankroll": 0}) if alone else config,
        shared=shared,
        seats=[_seat(seat, task, draft, env) for seat in draft.seats],
        task=on_floor,
        deadline=Deadline(deadline),
        workdir=task.workdir or (IMAGE_WORKDIR if runs_images and own_image else WORKDIR),
        private_files=[*draft.private_files, task.folder],
    )
    check_floor(plan)
    return plan


def _service(task: Task, job: JobConfig, benchmark: str | None) -> dict[str, Any]:
    """A flag wins over the task's own setting."""
    named, outside = task.config.service, task.config.benchflow.environment
    if job.environment_manifest or (outside and not benchmark):
        manifest = job.environment_manifest or (outside and task.folder / outside.manifest)
        return {"benchmark": benchmark, "environment_manifest": manifest, "game": job.game or task.name}
    if named or benchmark:
        own = named.model_dump(exclude_none=True, exclude=job.model_fields_set - {"benchmark"}) if named else {}
        return own | ({"benchmark": benchmark} if benchmark else {})
    job.refuse(f"is for a service, and {task.file} names none", *_FOR_A_SERVICE)
    if job.drive != "auto-loop":
        raise InputError(f"--drive {job.drive} needs a service, and {task.file} names none")
    return {"benchmark": Workroom.name}


def _limits(task: Task, config: FloorConfig) -> dict[str, Any]:
    limits = task.config.sandbox.model_dump(include={"cpus", "memory_mb"} - config.model_fields_set)
    return limits if BACKENDS[config.sandbox].runs_images else {}


def _step(step: Step, task: Task, job: JobConfig, draft: FloorPlan) -> StepPlan:
    only_oracles = all(is_oracle(seat.agent) for seat in draft.seats)
    own = (only_oracles and task.config.oracle.timeout_sec) or step.seconds
    seconds = own if own and "deadline" not in job.model_fields_set else job.deadline
    if isinstance(step.strategy, Script):
        env = resolved(step.verifier.env, task.document.where("verifier", "env"), job.verifier_env)
        given = (os.environ.get(name, "") for name in asked_for(step.verifier.env) & {*job.verifier_env})
        return StepPlan(step, seconds, env, [value for value in given if len(value) >= 8], None)
    provider = find_provider(RosterEntry(agent="llm"), job.judge_model or step.strategy.model, "")
    judge = f"{task.file}: its judge, {provider.model},"
    if provider.missing_key:
        raise InputError(f"{judge} needs a key; set {provider.missing_key}, or name another with --judge-model")
    if job.total_budget_usd and not provider.price:
        raise InputError(f"{judge} has no known price for --total-budget-usd; name another with --judge-model")
    return StepPlan(step, seconds, {}, [], JudgeModel(provider, job.provider_wait, job.call_timeout))


def _seat(seat: SeatPlan, task: Task, draft: FloorPlan, env: dict[str, str]) -> SeatPlan:
    config, mode = draft.config, task.config.network_mode
    assert config.roster
    if draft.world is Workroom and not runs_commands(seat.agent):
        raise InputError(f"{seat.agent.name} has no shell, and {task.file} names no service; seat a coding agent")
    if is_oracle(seat.agent) and not all(step.solution for step in task.steps):
        raise InputError(f"{task.folder}: oracle needs the task's solution; add oracle/solve.sh or solution/solve.sh")
    if is_oracle(seat.agent) and config.isolation == "shared" and len(draft.seats) > 1:
        raise InputError("--isolation shared: the others could read oracle's solution; seat it alone")
    if any(entry.network and (entry.network == "public") != (mode == "public") for entry in config.roster.agents):
        raise InputError(f"{task.file} has network_mode {mode}, and a task decides that; remove the roster's `network`")
    if seat.login and mode != "public":
        raise InputError(f"{task.file} has no network, which {seat.id} needs to play on your login; set a key")
    if mode == "public" and draft.outside and not draft.outside.image:
        raise InputError(
            f"{task.file}: with the public network, a seat could reach the service's /_admin on the host; "
            "set network_mode to no-network, or give the service an image and use --sandbox docker"
        )
    image = seat.image
    if is_oracle(seat.agent) and (solution := task.steps[0].solution):
        own = resolved(task.config.oracle.env, task.document.where("oracle", "env"))
        env = env | own | {SOLUTION: f"/{solution.name}"}
    if BACKENDS[config.sandbox].runs_images and not config.image:
        image = task.config.sandbox.docker_image or (task.dockerfile and task.dockerfile.parent) or image
    return replace(seat, env=env | seat.env, image=image, network=mode == "public")


def _notices(tasks: list[Task], floor: FloorPlan, job: JobConfig) -> list[str]:
    sandbox, notices = floor.config.sandbox, []

    def note(text: str, found: list[Task]) -> None:
        if found:
            notices.append(f"{text} ({found[0].name}{f' and {len(found) - 1} more' if found[1:] else ''})")

    if not BACKENDS[sandbox].runs_images:
        imaged = [task for task in tasks if task.dockerfile or task.config.sandbox.docker_image]
        note(f"under --sandbox {sandbox} a task's Dockerfile is not built, nor its image used", imaged)
        limited = [task for task in tasks if {"cpus", "memory_mb"} & task.config.sandbox.model_fields_set]
        note(f"under --sandbox {sandbox} a task's cpus and memory are not limited", limited)
        note(
            f"under --sandbox {sandbox} the skills in a task's image are missing",
            [t for t in tasks if t.skills.in_image],
        )
    with_artifacts = [t for t in tasks if t.config.artifacts or any(step.artifacts for step in t.config.steps)]
    note("a task's artifacts are not collected", with_artifacts)
    booting = [task for task in tasks if task.last_instruction("ENTRYPOINT").strip("[] ")]
    note("the ENTRYPOINT of a task's Dockerfile is not run", booting)
    note("a seat never runs as root", [task for task in tasks if str(task.config.agent.user) in ("root", "0")])
    scripted = [(task, step) for task in tasks for step in task.steps if isinstance(step.strategy, Script)]
    asking = [(task, asked_for(step.verifier.env) - {*job.verifier_env}) for task, step in scripted]
    for name in sorted({name for _, names in asking for name in names}):
        wanting = list({task.name: task for task, names in asking if name in names}.values())
        note(f"without --verifier-env {name}, a verifier gets its default for ${{{name}}}", wanting)
    for agent in dict.fromkeys(seat.agent.name for seat in floor.seats if not seat.agent.skill_paths):
        note(f"{agent} has no skill_paths, so it gets no skills", [t for t in tasks if t.skills and agent != "oracle"])
    return notices
