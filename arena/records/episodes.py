"""Runs and jobs as a trainer sees them: a floor is an episode, and each of its seats a trace."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

from arena.errors import InputError
from arena.records.events import Json
from arena.records.folder import EVENTS, FLOOR, JOB, RESULT, STREAMS, reading
from arena.records.job import Cell, Job, is_job, load_job
from arena.records.lines import LineReader
from arena.records.paths import checked_path
from arena.records.results import FloorResult, SeatResult
from arena.records.run import load_run

Scope = Literal["eval", "train"]


@dataclass(frozen=True)
class Trace:
    folder: Path
    seat: SeatResult
    summary: Json
    """Its result.json."""
    task: str | None

    @property
    def rewards(self) -> dict[str, float]:
        named = (self.summary["rewards"] or {}).items()
        return {name: float(value) for name, value in named if isinstance(value, int | float)}

    @property
    def error(self) -> str | None:
        """The type of its error."""
        if self.seat.outcome == "error":
            return "agent_error"
        return "verifier_error" if self.summary["verifier_error"] else None

    def filters(self, scope: Scope) -> dict[str, bool]:
        """Which filters catch it. A task is judged by its verifier, and needs no move."""
        caught = {"no_moves": not (self.seat.moves or self.task)}
        return caught | {"no_model_calls": not self.seat.llm_calls} if scope == "train" else caught

    def is_effective(self, scope: Scope) -> bool:
        return not self.error and not any(self.filters(scope).values())

    @contextmanager
    def calls(self) -> Iterator[Iterator[Json]]:
        """The rows of its llm_trajectory.jsonl. One that trips the reader is bad input."""
        reader = LineReader(self.folder / STREAMS["llm"])
        try:
            yield reader.read()
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{reader.path}:{reader.line}: this is not a model call as arena writes it") from None


@dataclass(frozen=True)
class Episode:
    path: Path
    env: str
    group: Path
    """Its job, or else its own folder."""
    example: int
    floor: FloorResult | None
    """None if it was lost before it had a floor.json."""

    @property
    def finished(self) -> bool:
        return self.floor is not None and self.floor.state == "finished"

    @property
    def task(self) -> str | None:
        return self.floor.task if self.floor else None

    @property
    def sample(self) -> tuple[object, ...]:
        """The same for the floors of one example. A task is one example in all the jobs that play it."""
        return (self.env, self.task) if self.task else (self.group, self.example)

    def traces(self) -> list[Trace]:
        folders = [(self.path / seat.seat, seat) for seat in (self.floor.results if self.floor else [])]
        return [Trace(folder, seat, _summary(folder / RESULT), self.task) for folder, seat in folders]


def load_episodes(folders: Iterable[str | PathLike[str]]) -> list[Episode]:
    """The floors that have ended, of runs and jobs. One that is named twice counts once."""
    episodes = (episode for folder in folders for episode in _episodes(checked_path(folder)))
    return list({episode.path.resolve(): episode for episode in episodes}.values())


def job_episodes(job: Job) -> Iterator[Episode]:
    ended = (cell for cell in job.record.floors if cell.state != "planned" or (job.path / cell.name / FLOOR).exists())
    return (_in_job(job, cell) for cell in ended)


def _episodes(path: Path) -> Iterable[Episode]:
    folder = path.parent if path.name in (EVENTS, FLOOR, JOB) else path
    if is_job(folder):
        return job_episodes(load_job(folder))
    floor, whole = load_run(folder).floor, folder.resolve()
    if is_job(whole.parent):
        job = load_job(whole.parent)
        if cell := next((cell for cell in job.record.floors if cell.name == whole.name), None):
            return [_in_job(job, cell)]
    return [Episode(folder, floor.service, whole, 0, floor)]


def _in_job(job: Job, cell: Cell) -> Episode:
    path = job.path / cell.name
    floor = load_run(path).floor if (path / FLOOR).exists() else None
    return Episode(path, job.record.name, job.path.resolve(), cell.example, floor)


def _summary(file: Path) -> Json:
    with reading(file, "give a whole run folder, with its seats' folders") as summary:
        match summary:
            case {"rewards": dict() | None, "timing": {"agent_setup": _, "agent_execution": _}, "verifier_error": _}:
                return dict(summary)
        raise ValueError
