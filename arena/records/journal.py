"""The one writer of events.jsonl."""

import fcntl
import json
import mmap
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.errors import FloorError
from arena.records.events import Draft, Event, seal
from arena.records.folder import try_lock
from arena.records.lines import EventReader, encoding_of


class Journal:
    """Appends events, numbered and chained. What `append` has returned survives the death of this process."""

    def __init__(self, path: Path, patience: float = 0.5) -> None:
        """`patience` is how long to wait for another writer to go, or a viewer that asks `is_being_written`."""
        self.path = path
        try:
            self._file = path.open("ab", buffering=0)
        except OSError as error:
            raise FloorError(f"{path} cannot be written: {error.strerror}") from None
        if not try_lock(self._file.fileno(), patience):
            self._file.close()
            raise FloorError(f"{path} is being written by another process")
        self._seq = 0
        self._hash = ""
        self._synced = 0
        self._failure: FloorError | None = None

    @property
    def closed(self) -> bool:
        return self._file.closed

    def recover(self) -> Iterator[Event]:
        """The events that are there already. Take them all before appending."""
        mend_last_line(self.path)
        for event in EventReader(self.path).events():
            if event != seal(event.draft, self._seq, event.ts, self._hash)[0]:
                raise FloorError(
                    f"{self.path}: event {self._seq} is not as it was written, so play cannot go on from it"
                )
            self._seq, self._hash = self._seq + 1, event.hash
            yield event

    def append(self, drafts: Iterable[Draft], at: float | None = None) -> list[Event]:
        """Write a move and its consequences together."""
        if self._failure:  # the file may end in half a line, and nothing may follow that
            raise self._failure
        events, lines, digest, now = [], [], self._hash, round(at or time.time(), 3)
        for seq, draft in enumerate(drafts, self._seq):
            event, line = seal(draft, seq, now, digest)
            digest = event.hash
            events.append(event)
            lines.append(line)
        data = "".join(lines).encode()
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            self._failure = FloorError(f"{self.path} cannot be written: {error.strerror}")
            raise self._failure from None
        self._seq, self._hash = self._seq + len(events), digest
        return events

    def sync(self) -> None:
        """Make the log survive a power cut too. It costs a thousand writes, so callers do it off the path of play."""
        if (seq := self._seq) != self._synced:
            os.fsync(self._file.fileno())
            self._synced = seq

    def close(self) -> None:
        if not self._file.closed:
            self.sync()
            self._file.close()


def append_whole(path: Path, data: bytes) -> None:
    """Or not at all: a full disk may have room again for the next write, which must not follow half a line."""
    with path.open("ab", buffering=0) as file:
        end = file.tell()
        try:
            while data:
                data = data[file.write(data) :]
        except OSError:
            file.truncate(end)
            raise


def mend_last_line(path: Path) -> None:
    """Make a file fit to append to. Half a line was never acknowledged, so dropping it loses nothing."""
    with path.open("r+b") as file:
        if not (start := file.read(2)):
            return
        if encoding_of(start) == "utf-16":
            raise FloorError(f"{path} was saved as UTF-16; save it as UTF-8 to go on from it")
        with mmap.mmap(file.fileno(), 0) as data:
            last = data[(end := data.rfind(b"\n") + 1) :]
        if last:
            try:
                json.loads(last)
                file.seek(0, os.SEEK_END)
                file.write(b"\n")
            except ValueError:
                file.truncate(end)


def is_being_written(path: Path) -> bool:
    """Whether a live floor's service holds this log, or its driver this run folder."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
