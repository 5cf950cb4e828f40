"""The plan of a job of tasks: a floor for each task and repeat."""

import re
from dataclasses import replace
from typing import Any

from arena.config.benchmark import find_benchmark
from arena.config.floor import FloorConfig
from arena.config.job import FOR_TOURNAMENTS, MAX_FLOORS, JobConfig
from arena.errors import InputError
from arena.plan.floor import Deadline, FloorPlan, check_floor, draft_floor
from arena.plan.identity import agents_of
from arena.plan.job import JobPlan
from arena.plan.sandboxes import is_oracle, runs_commands
from arena.plan.seats import SeatPlan
from arena.ranking.games import fingerprint
from arena.records.folder import RESERVED
from arena.records.job import Cell, GameRecord
from arena.sandbox.backends import BACKENDS
from arena.sandbox.spec import IMAGE_WORKDIR
from arena.tasks.floor import TaskOnFloor
from arena.tasks.folder import Task, find_tasks
from arena.world.chance import Chance, new_seed
from arena.world.workroom import Workroom

WORKDIR = "/app"
_FOR_A_SERVICE = ("game", "hands", "bankroll", "turn_timeout", "url_env")


def has_tasks(config: JobConfig) -> bool:
    return bool(config.tasks_dir or (config.benchmark and find_benchmark(config.benchmark).tasks))


def plan_tasks(config: JobConfig, seed: str | None = None) -> JobPlan:
    """`seed` is that of the job which is resumed."""
    config.refuse("is for `arena tournament`", *FOR_TOURNAMENTS)
    config.refuse("would replace what a task asks; put it in the task", "prompt")
    if config.sandbox == "none":
        raise InputError("--sandbox none cannot keep a verifier from the agent; use --sandbox local or docker")
    shipped = find_benchmark(config.benchmark).tasks if config.benchmark else None
    folder = config.tasks_dir or shipped
    assert folder
    tasks, resumed, seed = find_tasks(folder), seed is not None, seed or new_seed(config.seed)
    if not config.roster:
        raise InputError(
            "a task needs an agent; give --agent and --model, --agents, or --agent oracle for its solution"
        )
    if len(tasks) * config.repeat > MAX_FLOORS:
        raise InputError(f"{folder}: {len(tasks)} tasks, {config.repeat} times each, are over {MAX_FLOORS:,} floors")
    floors, names, drafts = [], set(RESERVED), dict[str, FloorPlan]()
    for number, task in enumerate(tasks):
        plan = _plan(task, config, None if shipped else config.benchmark, drafts, resumed)
        for repeat in range(1, config.repeat + 1):
            name = re.sub(r"^\W+|[^\w.-]+", "_", task.name)[:100] + (f"-{repeat}" if config.repeat > 1 else "")
            name += f"-task-{number}" if name.casefold() in names else ""
            names.add(name.casefold())
            cell = Cell(name=name, example=number, game=None, seats=list(plan.setup.seats), task=task.name)
            floors.append((cell, replace(plan, seed=Chance(seed).sub_seed("task", task.name, repeat))))
    name = config.benchmark if shipped and config.benchmark else folder.resolve().name
    first = floors[0][1]
    return JobPlan("tasks", name, config, floors, seed, _notices(tasks, first), [_game(tasks)], agents_of(first, None))


def _game(tasks: list[Task]) -> GameRecord:
    lows, highs = zip(*(task.config.verifier.reward_range for task in tasks), strict=True)
    prompts = {f"prompt for {task.name}": fingerprint(task.prompt) for task in tasks}
    return GameRecord(name=None, world="tasks", conditions=prompts, alone=True, pays=(min(lows), max(highs)))


def _plan(task: Task, job: JobConfig, benchmark: str | None, drafts: dict[str, FloorPlan], resumed: bool) -> FloorPlan:
    """`drafts` saves resolving the roster again for tasks with the same service."""
    service = _service(task, job, benchmark)
    if (key := repr(service)) not in drafts:
        drafts[key] = draft_floor(job.for_floor(**service), resumed=resumed).briefed()
    draft = drafts[key]
    config = draft.config.model_copy(update=_limits(task, draft.config, draft.seats))
    alone = draft.world is Workroom
    shared = replace(
        draft.shared, settings=draft.shared.settings.model_copy(update={"prompt": task.prompt}), is_task=True
    )
    runs_images, own_image = BACKENDS[config.sandbox].runs_images, task.config.sandbox.docker_image or task.dockerfile
    plan = replace(
        draft,
        config=config.model_copy(update={"bankroll": 0}) if alone else config,
        shared=shared,
        seats=[_seat(seat, task, draft) for seat in draft.seats],
        task=TaskOnFloor(task),
        deadline=Deadline(config.deadline),  # its work may go on after its game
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


def _limits(task: Task, config: FloorConfig, seats: list[SeatPlan]) -> dict[str, Any]:
    only_oracles = all(is_oracle(seat.agent) for seat in seats)
    seconds = (only_oracles and task.config.oracle.timeout_sec) or task.config.agent.timeout_sec
    limits: dict[str, Any] = {"deadline": seconds} if seconds else {}
    if BACKENDS[config.sandbox].runs_images:
        limits |= task.config.sandbox.model_dump(include={"cpus", "memory_mb"})
    return {name: value for name, value in limits.items() if name not in config.model_fields_set}


def _seat(seat: SeatPlan, task: Task, draft: FloorPlan) -> SeatPlan:
    config, mode = draft.config, task.config.network_mode
    assert config.roster
    if draft.world is Workroom and not runs_commands(seat.agent):
        raise InputError(f"{seat.agent.name} has no shell, and {task.file} names no service; seat a coding agent")
    if is_oracle(seat.agent) and not task.solution:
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
    env, image = task.config.sandbox.env, seat.image
    if is_oracle(seat.agent) and task.solution:
        env = env | task.config.oracle.env | {"ARENA_SOLUTION": f"/{task.solution.name}"}
    if BACKENDS[config.sandbox].runs_images and not config.image:
        image = task.config.sandbox.docker_image or (task.dockerfile and task.dockerfile.parent) or image
    return replace(seat, env=env | seat.env, image=image, network=mode == "public")


def _notices(tasks: list[Task], floor: FloorPlan) -> list[str]:
    sandbox, notices = floor.config.sandbox, []

    def note(text: str, found: list[Task]) -> None:
        if found:
            notices.append(f"{text} ({found[0].name}{f' and {len(found) - 1} more' if found[1:] else ''})")

    if not BACKENDS[sandbox].runs_images:
        imaged = [task for task in tasks if task.dockerfile or task.config.sandbox.docker_image]
        note(f"under --sandbox {sandbox} a task's Dockerfile is not built, nor its image used", imaged)
        limited = [task for task in tasks if {"cpus", "memory_mb"} & task.config.sandbox.model_fields_set]
        note(f"under --sandbox {sandbox} a task's cpus and memory are not limited", limited)
    note("a task's artifacts are not collected", [task for task in tasks if task.config.artifacts])
    for agent in dict.fromkeys(seat.agent.name for seat in floor.seats if not seat.agent.skill_paths):
        note(f"{agent} has no skill_paths, so it gets no skills", [t for t in tasks if t.skills and agent != "oracle"])
    return notices
