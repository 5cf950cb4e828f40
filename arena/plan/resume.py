"""A floor's settings as `.private.json` keeps them, and its plan made again from there."""

import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path

from pydantic import ValidationError

from arena.config.floor import FloorConfig
from arena.errors import InputError
from arena.plan.floor import FloorPlan, plan_floor
from arena.records.events import Json
from arena.records.folder import EVENTS, PRIVATE, events_path, holding, read_private
from arena.records.journal import is_being_written
from arena.records.tally import Tally


def saved_settings(plan: FloorPlan) -> Json:
    """It holds the roster's variables, but no provider key: a resume finds those in its own environment."""
    return {
        "cwd": str(Path.cwd()),
        "private_files": [str(path) for path in plan.private_files],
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
        yield folder, Tally.of(folder)


def plan_again(folder: Path, tally: Tally) -> FloorPlan:
    saved, opened = read_private(folder), tally.opened
    try:
        with chdir(saved["cwd"]) if Path(saved["cwd"]).is_dir() else nullcontext():
            plan = plan_floor(FloorConfig.model_validate(saved["config"]), [*map(Path, saved["private_files"])])
    except (KeyError, TypeError, ValidationError):
        raise InputError(f"{folder / PRIVATE}: the run's settings cannot be read from it") from None
    if plan.outside and tally.closed.get("state") != "finished":
        raise InputError(f"{folder} played an outside service, which has no journal to resume from; run it afresh")
    for seat, logged in zip(plan.seats, opened.get("roster", ()), strict=False):
        if (now := (seat.id, seat.agent.name, seat.model)) != (
            then := (logged["seat"], logged["agent"], logged["model"])
        ):
            raise InputError(f"{folder}: a seat was {then} and would now be {now}; put its manifest back as it was")
    if plan.world and opened and opened["world"]["version"] != plan.world.version:
        raise InputError(f"{folder} needs version {opened['world']['version']} of the rules of {plan.name} to go on")
    return plan
