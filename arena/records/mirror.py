"""Keeps a copy of a run folder up to date on a machine that shares no disk with it.

Wherever the stream of changes is cut, the copy is a folder that a killed floor could have left.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from arena.records.folder import EVENTS, FLOOR, PRIVATE, SERVICE_LOG, STREAMS
from arena.records.journal import mend_last_line

PIECE = 4 << 20

Name = tuple[str, ...]
_LOG_FOLDERS = {Path(stream).parts[0] for stream in STREAMS.values()}


class Change(NamedTuple):
    kind: Literal["folder", "append", "part", "replace", "remove"]
    """A file that is no log comes as a `part` or several, and shows only after its `replace`."""
    name: Name
    mode: int = 0
    offset: int = 0
    data: bytes = b""


class _Sent(NamedTuple):
    size: int
    version: tuple[int, int] = (0, 0)


class Original:
    def __init__(self, folder: Path) -> None:
        """The copy is taken to hold what the folder holds now."""
        self._folder = folder
        self._sent = {name: _as_sent(found) for name, found in self._files().items()}

    @classmethod
    def whole(cls, folder: Path) -> Iterator[Change]:
        """For a copy from which the floor goes on. Half lines go first, so that both folders grow from the same end."""
        original = cls(folder)
        for name in original._sent:
            if _is_log(name) and name[-1].endswith(".jsonl"):
                mend_last_line(folder.joinpath(*name))
        original._sent.clear()
        return original.changes(ended=True)

    def changes(self, ended: bool = False) -> Iterator[Change]:
        """All since the last call's. Until the floor has `ended`, the copy does not say that it has.

        The log goes no further than it was before any other file was looked at, so that it tells of nothing that the
        copy lacks. Files are removed after that, since a model call's file stands for it until its row has come.
        """
        log = self._stat((EVENTS,))
        files = self._files()
        for name, found in files.items():
            if name not in ((EVENTS,), (FLOOR,)):
                yield from self._changes_of(name, found, ended)
        if log:
            yield from self._changes_of((EVENTS,), log, ended)
        if ended and (FLOOR,) in files:
            yield from self._changes_of((FLOOR,), files[FLOOR,], ended)
        for name in sorted(self._sent.keys() - files.keys() - (set() if ended else {(PRIVATE,)}), reverse=True):
            del self._sent[name]
            yield Change("remove", name)

    def _files(self) -> dict[Name, os.stat_result]:
        """All are listed before any is measured, so a log is at least as new as the absence of a file."""
        names: list[Name] = []
        for parent, folders, files in os.walk(self._folder):
            above = Path(parent).relative_to(self._folder).parts
            drafts = {name for name in files if len(above) < 2 and name.startswith(".") and name.endswith(".part")}
            names += [(*above, name) for name in (*folders, *files) if name not in drafts]
        return {name: found for name in names if (found := self._stat(name))}

    def _stat(self, name: Name) -> os.stat_result | None:
        with suppress(FileNotFoundError):
            found = os.lstat(os.path.join(self._folder, *name))
            return found if stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode) else None
        return None

    def _changes_of(self, name: Name, found: os.stat_result, ended: bool) -> Iterator[Change]:
        sent, mode = self._sent.get(name), stat.S_IMODE(found.st_mode)
        if stat.S_ISDIR(found.st_mode):
            if sent is None:
                self._sent[name] = _as_sent(found)
                yield Change("folder", name)
        elif _is_log(name):
            if sent is None or sent.size < found.st_size:
                yield from self._appended(name, mode, found.st_size, name[-1].endswith(".jsonl") and not ended)
        elif sent != _as_sent(found):
            with suppress(FileNotFoundError), self._folder.joinpath(*name).open("rb") as file:
                for offset in range(0, found.st_size or 1, PIECE):
                    yield Change("part", name, mode, offset, file.read(PIECE))
                self._sent[name] = _as_sent(found)
                yield Change("replace", name)

    def _appended(self, name: Name, mode: int, size: int, whole_lines: bool) -> Iterator[Change]:
        """Half a line may yet be taken back, by the writer that follows a lost one."""
        if name not in self._sent:
            self._sent[name] = _Sent(0)
            yield Change("append", name, mode)
        with self._folder.joinpath(*name).open("rb") as file:
            file.seek(offset := self._sent[name].size)
            while offset < size:
                data = file.read(min(PIECE, size - offset))
                if whole_lines and not data.endswith(b"\n"):
                    data += file.readline(size - offset - len(data))
                    data = data[: data.rfind(b"\n") + 1]
                if not data:
                    return
                self._sent[name] = _Sent(offset + len(data))
                yield Change("append", name, mode, offset, data)
                file.seek(offset := offset + len(data))


def batch_of(changes: Iterator[Change]) -> list[Change]:
    """The next few, so that a large folder never has to fit in memory. None are left once it is empty."""
    batch, size = [], 0
    for change in changes:
        batch.append(change)
        if (size := size + len(change.data)) >= PIECE:
            break
    return batch


def apply(changes: Iterable[Change], place_of: Callable[[Name], Path]) -> None:
    for kind, name, mode, offset, data in changes:
        path = place_of(name)
        draft = path.with_name(f".{path.name[:200]}.part")
        if kind == "folder":
            path.mkdir(exist_ok=True)
        elif kind == "remove":
            path.rmdir() if path.is_dir() else path.unlink(missing_ok=True)
        elif kind == "replace":
            draft.replace(path)
        else:
            with open(os.open(path if kind == "append" else draft, os.O_WRONLY | os.O_CREAT, mode | 0o600), "wb") as to:
                to.seek(offset)
                to.write(data)
                to.truncate()
                if name in ((EVENTS,), (PRIVATE,)):
                    os.fsync(to.fileno())


def _as_sent(found: os.stat_result) -> _Sent:
    return _Sent(found.st_size, (found.st_ino, found.st_mtime_ns))


def _is_log(name: Name) -> bool:
    in_a_seat = len(name) == 3 and name[1] in _LOG_FOLDERS and not name[2].startswith(".")
    return in_a_seat or name in ((EVENTS,), (SERVICE_LOG,))
