"""What processes cost: CPU time, and PSS, which divides shared pages among those who share them. Linux only."""

import os
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from arena.errors import FloorError

Words = Sequence[str | Path]
PATIENCE = 600


@dataclass
class _Seen:
    parent: psutil.Process | None
    own: float = 0
    reaped: float = 0
    """The CPU time of the children that it has waited for."""
    ended: bool = False
    counted: bool = True


class Tree:
    """A command and all that descends from it, whether still running, orphaned or ended."""

    def __init__(self, root: subprocess.Popen[bytes], log: IO[bytes], skip: Callable[[list[str]], bool]) -> None:
        self.root, self._log, self._skip = root, log, skip
        self._top = psutil.Process(root.pid)
        self._seen = {self._top: _Seen(None)}

    def cpu(self) -> float:
        """Seconds so far. A process that nobody waited for, as with Ray's workers, counts as it was last seen."""
        self._look()
        ended_under = defaultdict(list)
        for process, seen in self._seen.items():
            ended_under[seen.parent if seen.ended else None].append(process)

        def total(process: psutil.Process) -> float:
            return self._seen[process].own + max(self._seen[process].reaped, sum(map(total, ended_under[process])))

        return sum(map(total, ended_under[None])) - sum(seen.own for seen in self._seen.values() if not seen.counted)

    def pss(self) -> int:
        """Bytes now."""
        self._look()
        return sum(_pss(process.pid) for process, seen in self._seen.items() if seen.counted and not seen.ended)

    def until(self, happened: Callable[[], object], every: float = 0.1) -> None:
        """Wait, and keep the processes in sight meanwhile."""
        give_up = time.monotonic() + PATIENCE
        while True:
            ended = self._has_ended()
            self._look()
            if happened():
                return
            if ended or time.monotonic() > give_up:
                raise self._failure("ended early" if ended else f"took more than {PATIENCE} s")
            time.sleep(every)

    def finish(self, meanwhile: Callable[[], object] = lambda: None, every: float = 0.1) -> None:
        """Wait for the command to succeed."""

        def has_ended() -> bool:
            meanwhile()
            return self._has_ended()

        self.until(has_ended, every)
        self._look()
        if status := self.root.wait():
            raise self._failure(f"ended with status {status}")

    def said(self) -> str:
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def stop(self) -> None:
        self._look()
        self.root.send_signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self.root.wait(60)
        for process in self._seen:
            with suppress(psutil.Error):
                process.kill()  # psutil checks that the id has not passed to another
        self.root.wait()

    def _has_ended(self) -> bool:
        """Without reaping it, so that its last figures can still be read."""
        return bool(os.waitid(os.P_PID, self.root.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def _look(self) -> None:
        """Parents come before their children, so one that is reaped in between is not counted twice."""
        with suppress(psutil.Error):
            for process in self._top.children(recursive=True):
                with suppress(psutil.Error):
                    if process not in self._seen and (parent := process.parent()) in self._seen:
                        self._seen[process] = _Seen(parent)
        for process, seen in self._seen.items():
            try:
                if not seen.ended:
                    times = process.cpu_times()
                    seen.own, seen.reaped = times.user + times.system, times.children_user + times.children_system
                    with suppress(psutil.ZombieProcess):
                        seen.counted = seen.counted and not self._skip(process.cmdline())
            except psutil.Error:
                seen.ended = True

    def _failure(self, what: str) -> FloorError:
        return FloorError(f"{self.root.args!r} {what}:\n{self.said()[-2000:]}")


@contextmanager
def started(
    command: Words, env: Mapping[str, str] = {}, skip: Callable[[list[str]], bool] = lambda _: False
) -> Iterator[Tree]:
    """`env` adds to ours. `skip` picks, by their command lines, the processes that are not to be counted."""
    with tempfile.TemporaryFile() as log, tempfile.TemporaryDirectory() as empty:
        root = subprocess.Popen(
            list(map(str, command)),
            env={**os.environ, **env},
            cwd=empty,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        tree = Tree(root, log, skip)
        try:
            yield tree
        finally:
            tree.stop()


def brief_costs(commands: Sequence[Words], times: int, env: Mapping[str, str] = {}) -> list[tuple[float, int]]:
    """The median CPU time and the peak PSS of commands that are too short for a `Tree`, whose clock ticks in 10 ms.

    They run in turns, so that all meet the same load. Memory comes from one more run, since watching it costs time.
    """
    peaks = [_run(command, env, watched=True)[1] for command in commands]
    rounds = [[_run(command, env)[0] for command in commands] for _ in range(times)]
    return [(sorted(taken)[times // 2], peak) for taken, peak in zip(zip(*rounds, strict=True), peaks, strict=True)]


def _run(command: Words, env: Mapping[str, str], watched: bool = False) -> tuple[float, int]:
    process, peak = subprocess.Popen(command, env={**os.environ, **env}, stdout=subprocess.DEVNULL), 0
    while True:
        peak = max(peak, _pss(process.pid)) if watched else 0
        pid, status, usage = os.wait4(process.pid, os.WNOHANG if watched else 0)
        if pid:
            break
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise FloorError(f"{process.args!r} ended with status {process.returncode}")
    return usage.ru_utime + usage.ru_stime, peak


def _pss(pid: int) -> int:
    try:
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) << 10
    except (OSError, IndexError):  # it has just ended
        return 0
