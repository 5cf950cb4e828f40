"""Follows a run folder, or a bare log, into a timeline. Live view and replay are both this."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

from arena.errors import InputError
from arena.records.folder import EVENTS, FLOOR, PRIVATE, ROSTER, SKILL, events_path
from arena.records.journal import is_being_written
from arena.records.lines import LineReader
from arena.records.run import load_run
from arena.records.text import one_line
from arena.viewer.events import ViewEvent, ViewEventReader
from arena.viewer.fold import Fold
from arena.viewer.result import Result, read_result
from arena.viewer.skill import SkillSheet, read_skill
from arena.viewer.timeline import Seat

SLICE = 5000
"""Events for each poll, so that a long log does not freeze a screen while it loads."""
_SIP = 400


class Feed:
    def __init__(self, log: Path, folder: Path | None, title: str, viewer: str | None = None) -> None:
        """`viewer` is the id of a seat, to follow only what it could know."""
        self.log, self.folder, self.title, self.viewer = log, folder, one_line(title), viewer
        self._fold = Fold(viewer)
        self.timeline = self._fold.timeline
        self.skill = SkillSheet()
        self.result: Result | None = None
        self.live = False
        """Whether a floor is writing the log, or is about to."""
        self.loading = True
        """Whether the last poll left events unread."""
        self._reader = ViewEventReader(log)
        self._events: Iterator[ViewEvent] = iter(())
        self._size = 0
        self._inode: int | None = None
        self._detached = False
        self._damage: str | None = None
        self._summary_trouble: str | None = None
        self._summary_time: int | None = None

    @classmethod
    def open(cls, path: Path) -> Self:
        """Raises `InputError` unless `path` is a run folder or an event log."""
        log = path / EVENTS if _is_starting(path) else events_path(path)
        in_folder = path.is_dir() or (log.name == EVENTS and (log.parent / ROSTER).exists())
        feed = cls.of_folder(log.parent) if in_folder else cls(log, None, log.name)
        feed.check()
        return feed

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        return cls(folder / EVENTS, folder.resolve(), folder.resolve().name)

    def afresh(self, viewer: str | None) -> "Feed":
        """Another reading of the same path, from its start."""
        return Feed(self.log, self.folder, self.title, viewer)

    @property
    def is_replaced(self) -> bool:
        """Whether the log that was read has gone, as when a job plays a task again."""
        if self._inode is None:
            return False
        try:
            found = self.log.stat()
        except OSError:
            return True
        return found.st_ino != self._inode or found.st_size < self._size

    @property
    def is_stalled(self) -> bool:
        """Whether the floor neither ended nor goes on, as when its driver was killed."""
        has_gone_quiet = not (self.live or self.loading or self._damage or self.timeline.floor.ending.last)
        return has_gone_quiet and len(self.timeline) > 0

    def check(self) -> None:
        """Read the first event, and raise `InputError` if this is no log that we can draw."""
        self.poll(1)
        if self._damage:
            raise InputError(self._damage)
        if not self.timeline.seats and not self.live:
            raise InputError(f"{self.log}: an event log begins with floor_opened; give a run folder or its {EVENTS}")

    def poll(self, limit: int = SLICE) -> None:
        if self._detached:
            return
        # Asked first: if the writer is gone now, what is read next is all that there will be.
        live = is_live(self.folder) if self.folder else is_being_written(self.log)
        size = 0
        if self.is_replaced:
            self._damage = f"{self.log} was removed or replaced"
        else:
            with suppress(OSError):
                size, self._inode = (found := self.log.stat()).st_size, found.st_ino
        self.loading = self._damage is None and size > 0 and self._read(limit) == limit
        if not self.loading:
            self._fold.pause()
            if size and not self._reader.cut:  # a resume takes half a line away, but never more
                self._size = size
        self.live = live and not self.timeline.floor.ending.last

    def poll_skill(self) -> None:
        """Replace `skill` and `result` if play has ended and has been scored since the last call."""
        if self.live and self._summary_time is not None:  # a resume, which outdates the scores
            self.skill, self.result, self._summary_time, self._summary_trouble = SkillSheet(), None, None, None
        if self.loading or self.live:
            return
        if not (summary := self.file(FLOOR)) or (changed := summary.stat().st_mtime_ns) == self._summary_time:
            return
        self._summary_time, self._summary_trouble = changed, None
        try:
            floor, rows = load_run(summary.parent).floor, self.file(SKILL)
            seats = {name: seat for name, seat in self._fold.seats.items() if self.viewer in (None, name)}
            lines = LineReader(rows) if rows else None
            self.skill = read_skill(floor.skill, lines, seats, self.timeline.frames.seq)
            result = read_result(floor, self.skill, self.timeline, self.file)
            self.result = result.of_one(seats[self.viewer]) if self.viewer in seats else result
        except InputError as error:
            self._summary_trouble = str(error).partition(";")[0]

    def about_mistakes(self, seat: Seat) -> list[str]:
        return (
            [] if self.viewer not in (None, seat.id) else self.skill.about_mistakes(seat, self.timeline.unit, self.live)
        )

    def read_all(self) -> None:
        self.poll()
        while self.loading:
            self.poll()
        self.poll_skill()

    async def read_ahead(self) -> None:
        """Read what is there already, a few milliseconds at a time."""
        while self.loading and not self._detached:
            self.poll(_SIP)
            await asyncio.sleep(0)

    def detach(self) -> None:
        """Keep what has been read, and look at the file no more."""
        self._detached = True

    @property
    def notices(self) -> list[str]:
        notices = []
        if self._damage:
            notices.append(f"{self._damage.partition(';')[0]}. What follows is not shown.")
        elif not self.live and not self.loading:
            if self._reader.cut:
                notices.append("The log's last line is cut short, and was skipped.")
            if self.is_stalled:
                advice = (
                    " `arena resume` plays on from here." if self.folder and (self.folder / PRIVATE).exists() else ""
                )
                notices.append(f"The log ends before the floor closed, and no floor is writing it.{advice}")
        if skipped := self._fold.skipped:
            notices.append(
                f"Skipped {skipped.total():,} of the events, of unknown type: {', '.join(islice(skipped, 3))}."
            )
        if self._summary_trouble:
            notices.append(f"Skill is not shown: {self._summary_trouble}")
        return [self.without_paths(notice) for notice in notices]

    def without_paths(self, message: str) -> str:
        """A page may be shared, and where its files lay is nobody's business."""
        message = message.replace(str(self.log), EVENTS if self.folder else self.title)
        return one_line(message.replace(f"{self.folder}/", "") if self.folder else message)

    def file(self, *names: str) -> Path | None:
        """A file of the run folder. Names come from the log, so none may lead outside it, by dots or by a link."""
        if self.folder is None or any(name.startswith((".", "/")) or "\0" in name for name in names):
            return None
        path = self.folder.joinpath(*names)
        try:
            return path if path.resolve() == path and path.is_file() else None
        except (OSError, RuntimeError, UnicodeError):
            return None

    def _read(self, limit: int) -> int:
        count, add = 0, self._fold.add
        try:
            for fresh in (False, True):  # first what the last poll left
                if fresh:
                    self._events = self._reader.view_events()
                for event in islice(self._events, limit - count):
                    add(event)
                    count += 1
                if count == limit:
                    break
        except InputError as error:
            self._damage = str(error)
        return count


def is_live(folder: Path) -> bool:
    """A driver holds its folder, also while its service is being replaced. A service may outlast a killed driver."""
    return is_being_written(folder) or (not (folder / PRIVATE).exists() and is_being_written(folder / EVENTS))


def _is_starting(folder: Path) -> bool:
    """A run claims its folder some seconds before its service opens the log."""
    return (folder / PRIVATE).exists() and not (folder / EVENTS).exists() and is_being_written(folder)
