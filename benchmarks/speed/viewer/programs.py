"""Running `arena` as a user does, and timing it from outside."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import psutil

PATIENCE = 120
SEEKS = 15


class Visit(NamedTuple):
    """In seconds, from the command's start."""

    first: float
    """Until the floor is on screen."""
    whole: float
    """Until its end and its skill are."""
    cpu: float
    """Of all processes, until then."""
    seeks: list[float]
    seek_cpu: float


@contextmanager
def arena(*words: object, **streams: Any) -> Iterator[psutil.Popen]:
    with psutil.Popen([sys.executable, "-m", "arena", *map(str, words)], **streams) as program:
        try:
            yield program
        finally:
            if program.poll() is None:
                program.terminate()


@contextmanager
def arena_view(run: object) -> Iterator[tuple[psutil.Popen, str]]:
    """Yields the server and its address."""
    with arena("view", run, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield server, server.stdout.readline().strip()


def cpu_of(process: psutil.Process) -> float:
    """With its descendants."""
    total = 0.0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def waiting_for(what: str) -> Iterator[None]:
    """For a loop that polls."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        yield
    raise SystemExit(f"gave up waiting for {what}")
