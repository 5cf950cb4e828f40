"""`arena watch` on a pseudo-terminal of 200 by 50, timed by what it writes there."""

import io
import json
import os
import pty
import re
import select
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import NamedTuple

import psutil

from arena.benchmarks.speed.viewer.programs import SEEKS, Visit, arena, cpu_of, waiting_for
from arena.cli.progress import Progress
from arena.records.folder import EVENTS, holding

RATE = 100_000 / 60
"""Events a second."""
GROWTH = 8
_END, _BACK = b"\x1b[F", b"["
_QUIET = 0.08


class Terminal:
    def __init__(self, descriptor: int, program: psutil.Process) -> None:
        self._descriptor, self.program = descriptor, program
        self.rounds = 0
        """As the heading has it."""

    def press(self, key: bytes) -> None:
        os.write(self._descriptor, key)

    def read(self, patience: float) -> bytes:
        """What has been drawn since the last call."""
        drawn = b""
        while select.select([self._descriptor], [], [], 0.003 if drawn else patience)[0]:
            drawn += os.read(self._descriptor, 1 << 16)
        if counts := re.findall(rb"seats .. ([\d,]+) round", drawn):
            self.rounds = int(counts[-1].replace(b",", b""))
        return drawn

    def wait(self, text: str) -> None:
        next(None for _ in waiting_for(f"'{text}' on the terminal") if text.encode() in self.read(1))

    def settle(self) -> float:
        """The time of the last drawing before a silence."""
        drawn = time.perf_counter()
        while self.read(_QUIET):
            drawn = time.perf_counter()
        return drawn


@contextmanager
def watching(run: Path) -> Iterator[Terminal]:
    ours, its = pty.openpty()
    termios.tcsetwinsize(its, (50, 200))
    env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")}
    env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "PYTHONUTF8": "1"}
    with arena("watch", run, stdin=its, stdout=its, stderr=its, env=env, start_new_session=True) as program:
        try:
            yield Terminal(ours, program)
        finally:
            os.close(ours)
            os.close(its)


def visit(run: Path) -> Visit:
    start = time.perf_counter()
    with watching(run) as terminal:
        terminal.wait("chips")
        first = time.perf_counter() - start
        terminal.press(_END)
        terminal.wait("±")
        whole, cpu, seeks = time.perf_counter() - start, cpu_of(terminal.program), []
        terminal.press(_BACK + b" ")
        terminal.wait("paused")
        terminal.settle()
        before = cpu_of(terminal.program)
        for _ in range(SEEKS):
            start = time.perf_counter()
            terminal.press(_BACK)
            terminal.wait("paused")
            seeks.append(terminal.settle() - start)
        return Visit(first, whole, cpu, seeks, (cpu_of(terminal.program) - before) / SEEKS)


class Following(NamedTuple):
    lags: list[float]
    """At each drawing, the age of the oldest round that the screen had lacked."""
    tui: float
    """This and the others are shares of a core."""
    progress: float
    parsing: float


def follow(run: Path, live: Path) -> Following:
    """Write the middle of a finished log again, at `RATE`, under the TUI and the progress lines."""
    lines = (run / EVENTS).read_bytes().splitlines(keepends=True)
    done = begin = len(lines) // 2
    live.mkdir()
    (live / EVENTS).write_bytes(backlog := b"".join(lines[:begin]))
    rounds, progress = backlog.count(b'"type":"round_settled"'), Progress()
    written: dict[int, float] = {}
    lags, progress_cpu = [], 0.0
    with holding(live), (live / EVENTS).open("ab", buffering=0) as log, redirect_stderr(io.StringIO()):
        progress.follow(live)
        with watching(live) as terminal:
            next(None for _ in waiting_for("the backlog") if terminal.read(1) and terminal.rounds == rounds)
            start, cpu = time.perf_counter(), cpu_of(terminal.program)
            followed = start
            while (now := time.perf_counter()) < start + GROWTH:
                log.write(fresh := b"".join(lines[done : (done := begin + int((now - start) * RATE))]))
                for _ in range(fresh.count(b'"type":"round_settled"')):
                    written[rounds := rounds + 1] = now
                shown = terminal.rounds
                if terminal.read(0.01) and terminal.rounds > shown:
                    lags.append(time.perf_counter() - written[shown + 1])
                if now > followed + 0.2:  # as often as `arena run` does
                    followed, before = now, time.process_time()
                    progress.follow(live)
                    progress_cpu += time.process_time() - before
            if terminal.rounds < rounds:  # a screen that froze must not pass for a quick one
                lags.append(now - written[terminal.rounds + 1])
            cpu = cpu_of(terminal.program) - cpu
    return Following(lags, cpu / GROWTH, progress_cpu / GROWTH, parsing_time(lines[begin:done]) / GROWTH)


def parsing_time(lines: list[bytes]) -> float:
    """The CPU seconds of `json.loads` on each."""
    texts, start = [line.decode() for line in lines], time.process_time()
    for text in texts:
        json.loads(text)
    return time.process_time() - start
