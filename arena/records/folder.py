"""The names in a run folder, and how its files are made."""

import fcntl
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from arena.errors import InputError
from arena.records.paths import checked_path

ROSTER, EVENTS, FLOOR, RESULTS, SKILL = "roster.json", "events.jsonl", "floor.json", "results.jsonl", "skill.jsonl"
PRIVATE, SERVICE_EVENTS, SERVICE_LOG = ".private.json", "service_events.jsonl", "service.log"
RESULT = "result.json"
VERIFIER = "verifier"
"""In a seat's folder: what its verifier printed and wrote."""
VERIFIER_OUTPUT = "test-stdout.txt"
JOB, LEADERBOARD, METRICS, OUTCOMES = "job.json", "leaderboard.json", "metrics.json", "outcomes.json"
SETTINGS = ".settings.json"
FAILED = ".failed"
"""Where a job keeps the attempts that could not be resumed."""

STREAMS = {
    "acp": "trajectory/acp_trajectory.jsonl",
    "llm": "trajectory/llm_trajectory.jsonl",
    "stderr": "agent/stderr.txt",
    "stdout": "agent/stdout.txt",
}
"""What is appended to in a seat's folder."""

RESERVED = frozenset(
    {ROSTER, EVENTS, FLOOR, RESULTS, SKILL, SERVICE_EVENTS, SERVICE_LOG, RESULT}
    | {JOB, LEADERBOARD, METRICS, "agent_graph.json", "verdict.json", "verdict.md"}
)
"""No seat may be called so."""


def events_path(path: Path) -> Path:
    """The log that a user means by a run folder or by a file."""
    log = path / EVENTS if checked_path(path).is_dir() else path
    if not log.is_file():
        problem = f"there is no {EVENTS} in this folder" if path.is_dir() else "no such file or folder"
        raise InputError(f"{path}: {problem}; give a run folder or its {EVENTS}")
    return log


def check_unused(path: Path) -> None:
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"--out {path}: already in use, and a run is never overwritten; name a new folder")
    except OSError as error:
        raise InputError(f"--out {path}: {error.strerror}; name another folder") from None


def create_run_folder(out: Path | None, name: str, roster: list[dict[str, Any]], private: dict[str, Any]) -> Path:
    """Claim a folder, and write what a run starts with."""
    folder = claim_folder(out, name, private)
    with _as_bad_input(folder):
        write_json(folder / ROSTER, roster)
        for seat in roster:
            (folder / seat["seat"] / "trajectory").mkdir(parents=True)
            for stream in ("acp", "llm"):
                (folder / seat["seat"] / STREAMS[stream]).touch()
    return folder


def claim_folder(out: Path | None, name: str, private: dict[str, Any]) -> Path:
    """`out`, or a new folder under ./out."""
    with _as_bad_input(out):
        folder = out or _fresh(Path("out", re.sub(r"[^A-Za-z0-9_-]+", "-", name) + time.strftime("-%Y%m%d-%H%M%S")))
        folder.mkdir(parents=True, exist_ok=True)
        # Exclusive creation is the claim: of two runs that were given one folder, only one gets past here.
        with open(os.open(folder / PRIVATE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump(private, file)
            file.flush()
            os.fsync(file.fileno())
    return folder


@contextmanager
def _as_bad_input(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}; name another folder with --out") from None


def _fresh(stem: Path) -> Path:
    for attempt in count(1):
        folder = stem if attempt == 1 else stem.with_name(f"{stem.name}-{attempt}")
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            if not stem.parent.is_dir():
                raise
    return folder


@contextmanager
def reading(file: Path, fix: str) -> Iterator[Any]:
    """The JSON in a file that arena wrote. The block may take its shape for granted. `fix` is for a missing file."""
    try:
        yield json.loads(checked_path(file).read_bytes())
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; {fix}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file}: this is not a {file.name} that arena wrote") from None


def read_private(folder: Path) -> dict[str, Any]:
    """The seed, and whatever else only a resume may know."""
    with reading(folder / PRIVATE, "it holds the seed, and a copy of a run needs it") as private:
        return dict(private)


def write_private(folder: Path, private: dict[str, Any], name: str = PRIVATE) -> None:
    with replacing(folder / name) as file:
        os.fchmod(file.fileno(), 0o600)
        json.dump(private, file)
        file.flush()
        os.fsync(file.fileno())


def try_lock(descriptor: int, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """The driver's claim on a run. It ends with the driver, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not try_lock(descriptor, 0.5):
            raise InputError(f"{folder} is being played by another process; look at it with `arena watch`")
        yield
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write a summary so that a reader sees the old file or the new one, never half of either."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value, indent=2) + "\n")
