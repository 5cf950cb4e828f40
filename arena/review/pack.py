"""Runs every gate over every floor."""

import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.records.events import Json
from arena.records.folder import EVENTS, FLOOR, ROSTER
from arena.records.job import is_job, load_job
from arena.records.paths import checked_path
from arena.review import gates
from arena.review.evidence import Comparison, Evidence
from arena.review.findings import Check, verdict_of
from arena.review.gates import reward, schema
from arena.review.leaderboard import follows_from_floors
from arena.world.base import World

GATES = [import_module(f"{gates.__name__}.{file.name}") for file in pkgutil.iter_modules(gates.__path__)]


@dataclass
class Pack:
    floors: list[Evidence]
    checks: list[Check]
    advice: str | None = None
    """From a judge that only advises."""

    @property
    def verdict(self) -> str:
        return verdict_of(self.checks)

    def to_json(self) -> Json:
        findings = [check._asdict() for check in self.checks if check.is_finding]
        return {"verdict": self.verdict, "findings": findings, **({"advice": self.advice} if self.advice else {})}


def review(paths: Sequence[Path], baseline: Sequence[Path], band: float, world: type[World] | None = None) -> Pack:
    comparison, checks = Comparison(band), list[Check]()
    for given, found in ((paths, comparison.reviewed), (baseline, comparison.baseline)):
        for path in map(checked_path, given):
            try:
                folders = list(_floors(path, checks))
            except (InputError, OSError) as error:
                checks.append(Check(schema.NAME, str(path), "fail", None, str(error)))
            else:
                found += [Evidence(folder, comparison, world) for folder in folders]
    for floor in comparison.reviewed:
        checks += _checks(floor)
    if baseline and not any(check.gate == reward.NAME and "the baseline" in check.evidence for check in checks):
        checks.append(Check(reward.NAME, str(baseline[0]), "fail", None, "it has no cell in common with this run"))
    return Pack(comparison.reviewed, checks)


def _floors(path: Path, checks: list[Check]) -> Iterator[Path]:
    """A job's planned floors, whether or not they are there; or a run; or the runs and jobs in a folder."""
    if is_job(path):
        job = load_job(path)
        if not job.record.floors:
            raise InputError("there is nothing to check: the job has no floor")
        yield from (path / cell.name for cell in job.record.floors)
        checks += _job_checks(path)
    elif any((path / name).exists() for name in (EVENTS, FLOOR, ROSTER)):
        yield path
    elif children := [child for child in sorted(path.iterdir()) if child.is_dir() and not child.name.startswith(".")]:
        for child in children:
            yield from _floors(child, checks)
    else:
        raise InputError(f"there is nothing to check in {path}: it holds no run and no job")


def _job_checks(path: Path) -> Iterator[Check]:
    """The ranking is what gets published, so it is held to the floors."""
    job = load_job(path)
    try:
        agrees = follows_from_floors(job)
    except (ArenaError, OSError, ValueError, LookupError, TypeError) as error:
        yield Check(schema.NAME, str(path), "fail", None, f"the leaderboard cannot be checked: {error}")
    else:
        evidence = f"leaderboard.json {'follows' if agrees else 'does not follow'} from the floors"
        yield Check("V-REPLAY", str(path), "pass" if agrees else "fail", None, evidence)


def _checks(floor: Evidence) -> Iterator[Check]:
    name = str(floor.path)
    try:
        if not floor.seats:
            raise InputError("floor.json has no seat")
    except InputError as error:
        why = str(error) if floor.path.exists() else "this floor was planned, and is missing"
        yield Check(schema.NAME, name, "fail", None, why)
        return
    for gate in GATES:
        try:
            for found in gate.check(floor):
                yield Check(gate.NAME, name, *found)
        except Exception as error:  # a folder may hold anything, and what cannot be checked is not believed
            why = str(error) if isinstance(error, ArenaError) else repr(error)
            yield Check(gate.NAME, name, "fail", None, f"it cannot be checked: {why}")
