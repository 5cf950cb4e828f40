"""A job folder: one run folder a floor, and job.json, which lists the floors that were planned."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from arena.errors import InputError
from arena.records.events import Json
from arena.records.folder import EVENTS, FLOOR, JOB, LEADERBOARD, OUTCOMES, reading
from arena.records.lines import check_format
from arena.records.run import Run, load_run

JobState = Literal["running", "finished", "budget", "interrupted", "failed"]


class Cell(BaseModel):
    """One planned floor."""

    name: str
    """Of its folder."""
    example: int
    """Floors with the same number are one sample: a duplicate set, or the repeats of a task."""
    game: str | None
    seats: list[str]
    """In slot order."""
    task: str | None = None
    scale: float = 1
    """What turns a seat's skill or reward on this floor into `unit`."""
    unit: str = "reward"
    state: Literal["planned", "finished", "interrupted", "failed"] = "planned"
    attempts: int = 0
    error: str | None = None
    node: str | None = None
    """On a cluster, the address of the node of its last attempt."""


class GameRecord(BaseModel):
    """What a ranking must know of one game of a job. Its figures are in the unit of its floors."""

    name: str | None
    """The `game` of its floors."""
    world: str
    conditions: dict[str, Any] = {}
    """What must be the same for scores to be comparable."""
    seats: int = 1
    """On each floor."""
    alone: bool = False
    house: str | None = None
    fillers: list[str] = []
    """The bots that take the seats for which the roster is too small. They are not ranked."""
    hands: int | None = None
    units_a_floor: float = 1
    """A floor of 50 rounds is half of `per 100 rounds`."""
    pays: tuple[float, float] | None = None
    win_or_lose: bool = False
    swing: float | None = None
    spread: float | None = None


class Skipped(BaseModel):
    """A task that the job does not play."""

    task: str
    reason: str


class JobRecord(BaseModel):
    format: int
    kind: Literal["tournament", "tasks"]
    name: str
    state: JobState
    error: str | None = None
    cost_usd: float | None = None
    suite: str | None = None
    settled: bool | None = None
    """With `--until settled`: whether all neighbours were told apart."""
    games: list[GameRecord] = []
    agents: dict[str, dict[str, Any]] = {}
    """By name, the settings that make each agent the one that it is. A job from the first release lacks these two."""
    floors: list[Cell]
    skipped: list[Skipped] = []


@dataclass(frozen=True)
class Job:
    path: Path
    record: JobRecord
    """job.json."""

    @property
    def leaderboard(self) -> list[Json]:
        return list(json.loads((self.path / LEADERBOARD).read_bytes()))

    @property
    def outcomes(self) -> list[Json]:
        """The means of the figures that its world reports, if it reports any."""
        return list(json.loads(file.read_bytes())) if (file := self.path / OUTCOMES).exists() else []

    def runs(self) -> Iterator[Run]:
        """The floors that have ended, whatever their state."""
        folders = (self.path / cell.name for cell in self.record.floors)
        return (load_run(folder) for folder in folders if (folder / FLOOR).exists())


def load_job(path: str | PathLike[str]) -> Job:
    """Open the folder of a tournament or of a job of tasks."""
    with reading(file := Path(path) / JOB, "give the folder of a job") as data:
        check_format(file, data["format"])
        record = JobRecord.model_validate(data)
    if stray := [cell.name for cell in record.floors if not re.fullmatch(r"\w[\w.-]*", cell.name)]:
        raise InputError(f"{file}: {stray[0]!r:.80} is not the name of a folder in this job")
    return Job(Path(path), record)


def is_job(path: Path) -> bool:
    return (path / JOB).is_file() and not (path / EVENTS).exists()
