"""The one writer of events.jsonl."""

import fcntl
import os
import time
from collections.abc import Iterable
from pathlib import Path

from arena.errors import FloorError
from arena.records.events import Draft, Event, seal


class Journal:
    """Appends events, numbered and chained. What `append` has returned survives the death of this process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)
        for _ in range(20):  # a viewer that asks `is_being_written` holds the lock for an instant
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.02)
        else:
            self._file.close()
            raise FloorError(f"{path} is being written by another process")
        self._seq = 0
        self._hash = ""
        self._synced = 0
        self._failure: FloorError | None = None

    def append(self, drafts: Iterable[Draft]) -> list[Event]:
        """Write a move and its consequences together."""
        if self._failure:  # the file may end in half a line, and nothing may follow that
            raise self._failure
        events, lines, digest, now = [], [], self._hash, round(time.time(), 3)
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


def is_being_written(path: Path) -> bool:
    """Whether a live floor holds this log."""
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
