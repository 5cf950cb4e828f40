"""The floors that one server shows: a run, the runs of a job, and logs that were dropped on the page."""

import secrets
from collections.abc import AsyncIterable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, TypeVar

from arena.errors import InputError
from arena.records.events import Json
from arena.records.text import one_line
from arena.viewer.feed import Feed
from arena.viewer.job import JobFeed, holds_floors, is_undecided

K = TypeVar("K")
V = TypeVar("V")

MAX_DROP_BYTES = 1 << 30
KEPT_FLOORS = 8
"""Of the floors that were opened, and of the dropped logs, so many stay in memory."""


class Library:
    def __init__(self, path: Path) -> None:
        self._path, self._job = path, JobFeed(path)
        self.only = None if holds_floors(path) or is_undecided(path) else Feed.open(path)
        """None for a job, and for a folder that may yet become one."""
        self._opened: dict[tuple[str, str], Feed] = {}
        self._dropped: dict[str, tuple[Feed, IO[bytes]]] = {}

    def listing(self) -> Json:
        if self.only is None and is_undecided(self._path):
            return {"starting": True}
        return {"job": self._job.summary()} if self.only is None and holds_floors(self._path) else {}

    def feed(self, name: str, viewer: str = "") -> Feed:
        """`viewer` names a seat, for the floor as it could know it."""
        if name in self._dropped and not viewer:
            return self._dropped[name][0]
        if not (name or viewer):
            return self._only()
        if (feed := self._opened.get((name, viewer))) and not feed.is_replaced:
            return feed
        return _keep(self._opened, (name, viewer), self._seen_by(name, viewer) if viewer else self._job.feed(name))

    def _only(self) -> Feed:
        if self.only is None:
            self.only = Feed.open(self._path)
        elif self.only.is_replaced:
            self.only = self.only.afresh(None)
        return self.only

    def _seen_by(self, name: str, viewer: str) -> Feed:
        if not (feed := self.feed(name)).timeline.seats:
            feed.poll(1)
        for seat in feed.timeline.seats:
            if seat.name == viewer:
                return feed.afresh(seat.id)
        raise InputError(f"This floor has no seat '{one_line(viewer)}'.")

    async def receive(self, title: str, chunks: AsyncIterable[bytes]) -> str:
        """Fold a dropped log, and return the name under which `feed` has it."""
        file = NamedTemporaryFile(prefix="arena-", suffix=".jsonl")  # noqa: SIM115  # a seat's view reads it again
        feed = Feed(Path(file.name), None, title)
        try:
            async for chunk in chunks:
                if file.tell() + len(chunk) > MAX_DROP_BYTES:
                    raise InputError(f"{title} is over {MAX_DROP_BYTES >> 30} GiB; open it with `arena view`")
                file.write(chunk)
            file.flush()
            feed.check()
        except InputError as error:
            file.close()
            raise InputError(feed.without_paths(str(error))) from None
        _keep(self._dropped, name := f"dropped/{secrets.token_hex(4)}", (feed, file))
        return name

    def close(self) -> None:
        for _, file in self._dropped.values():
            file.close()


def _keep(kept: dict[K, V], key: K, value: V) -> V:
    kept[key] = value
    if len(kept) > KEPT_FLOORS:
        del kept[next(iter(kept))]
    return value
