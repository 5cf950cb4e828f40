"""Whose a sandbox is, so that what a dead run left can be told from what a live one uses, or another person's."""

import hashlib
import os
import shutil
import socket
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

FOLDER_PREFIX = "arena-floor-"
_MARK = ".owner"


class Leftover(NamedTuple):
    name: str
    remove: Callable[[], Awaitable[None]]


def this_process() -> str:
    return f"{_here()}-{os.getpid()}-{_birth(os.getpid())}"


def is_dead(owner: str) -> bool:
    """False for an owner elsewhere, since nothing here can tell."""
    match owner.split("-"):
        case [place, pid, birth] if place == _here() and pid.isdigit():
            return _birth(int(pid)) != birth
    return False


def make_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX))
    (folder / _MARK).write_text(this_process())
    return folder


def dead_folders() -> Iterator[Path]:
    for folder in sorted(Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*")):
        with suppress(OSError, ValueError):
            ours = not folder.is_symlink() and folder.stat().st_uid == os.getuid()
            if ours and is_dead((folder / _MARK).read_text()):
                yield folder


def remove_folder(folder: Path) -> None:
    """Also what an agent made unreadable or read-only."""
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


def _here() -> str:
    """This user among these processes: a container may share a host's name and engine, but not its process ids."""
    parts = [socket.gethostname(), str(os.getuid())]
    with suppress(OSError):
        parts.append(os.readlink("/proc/self/ns/pid"))
    with suppress(OSError):
        parts.append(Path("/etc/machine-id").read_text())
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def _birth(pid: int) -> str | None:
    """Counted from the boot, which a change of the clock does not move."""
    with suppress(psutil.Error, OSError):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            stat = Path(f"/proc/{pid}/stat")
            return stat.read_text().rpartition(")")[2].split()[19] if stat.exists() else f"{process.create_time():.0f}"
    return None
