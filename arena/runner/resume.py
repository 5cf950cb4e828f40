"""A floor's settings as `.private.json` keeps them, and its plan made again from there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from arena.config.benchmark import benchmark_folder
from arena.config.floor import FloorConfig
from arena.config.model import explain
from arena.errors import InputError
from arena.plan.floor import Deadline, FloorPlan, check_floor, draft_floor
from arena.records.events import Json
from arena.records.folder import EVENTS, PRIVATE, events_path, holding, read_private
from arena.records.journal import is_being_written
from arena.records.open_calls import record_lost_calls
from arena.records.tally import Tally
from arena.runner.relocation import relocate


def saved_settings(plan: FloorPlan) -> Json:
    """It holds the roster's variables, but no provider key: a resume finds those in its own environment."""
    return {
        "cwd": str(Path.cwd()),
        "private_files": [str(path) for path in plan.private_files],
        "seats": [seat.id for seat in plan.seats],
        "example": plan.example,
        "config": plan.config.model_dump(mode="json", exclude_unset=True, exclude={"out"}),
    }


@contextmanager
def reopened(run: Path) -> Iterator[tuple[Path, Tally]]:
    """Claim a run folder, once nothing of its last driver is still writing to it."""
    folder = run if (run / PRIVATE).exists() else events_path(run).parent
    with holding(folder):
        deadline = time.monotonic() + 30
        while (folder / EVENTS).exists() and is_being_written(folder / EVENTS):
            if time.monotonic() > deadline:
                raise InputError(f"{folder / EVENTS} is being written by another process")
            time.sleep(0.1)
        record_lost_calls(folder)
        yield folder, Tally.of(folder)


def plan_again(folder: Path, tally: Tally, address: str | None = None) -> FloorPlan:
    if tally.opened.get("settings", {}).get("task"):
        raise InputError(f"{folder} played a task, whose files are gone; resume its job, which plays it afresh")
    with saved_in(folder) as saved:
        config = FloorConfig.model_validate(config_of(saved) | moved(address))
        version = (tally.opened.get("world") or {}).get("version")
        draft = draft_floor(config, [*map(Path, saved["private_files"])], resumed=True, version=version)
        known = {seat.id for seat in draft.seats}.issuperset(saved["seats"])
        plan = draft.seating(saved["seats"]) if known else draft.briefed()
        check_floor(plan := replace(plan, example=saved["example"]))
    if not plan.can_resume and tally.closed.get("state") != "finished":
        raise InputError(f"{folder} played an outside service, which has no journal to resume from; run it afresh")
    check_resumable(plan, folder, tally)
    if settings := tally.opened.get("settings"):
        return replace(plan, deadline=Deadline(settings["deadline"], settings.get("deadline_clock", "wall")))
    return plan


def check_resumable(plan: FloorPlan, folder: Path, tally: Tally) -> None:
    opened = tally.opened
    for seat, logged in zip(plan.seats, opened.get("roster", ()), strict=False):
        if (now := (seat.id, seat.agent.name, seat.model)) != (
            then := (logged["seat"], logged["agent"], logged["model"])
        ):
            raise InputError(f"{folder}: a seat was {then} and would now be {now}; put its manifest back as it was")
    if plan.world and opened and opened["world"]["version"] != plan.world.version:
        raise InputError(f"{folder} needs version {opened['world']['version']} of the rules of {plan.name} to go on")


def config_of(saved: Json) -> Json:
    """Its paths start from the folder that it was run in, unless that is gone."""
    config, cwd = saved["config"], Path(saved["cwd"])
    paths = {key: config[key] for key in ("environment_manifest", "tasks_dir") if config.get(key)}
    if (name := config.get("benchmark")) and (name.endswith(".py") or benchmark_folder(name, cwd) == cwd / name):
        paths["benchmark"] = name
    return dict(config) | {key: str(cwd / path) for key, path in paths.items() if (cwd / path).exists()}


def moved(address: str | None) -> Json:
    try:
        return {} if address is None else {"address": FloorConfig(address=address).address}
    except ValidationError as error:
        raise InputError(f"--{next(explain(error))[1]}") from None


@contextmanager
def saved_in(folder: Path, saved: Json | None = None, file: str = PRIVATE) -> Iterator[Json]:
    """Its paths follow a project that has moved."""
    saved = saved or read_private(folder)
    try:
        relocate(saved, folder)
        yield saved
    except (KeyError, TypeError, ValidationError):
        raise InputError(f"{folder / file}: the run's settings cannot be read from it") from None
