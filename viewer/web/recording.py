"""What an exported page holds: the server's messages, packed. A file must stay small enough to send and to open."""

import gzip
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from arena.errors import InputError
from arena.records.events import Json
from arena.viewer.feed import Feed
from arena.viewer.job import JobFeed
from arena.viewer.web.messages import DossierMessages, FloorMessages, encode

MAX_BYTES = 36_000_000
"""Of a job's recordings, which makes a file of about 50 MB."""
MAX_VIEWED_EVENTS = 500_000
"""Each seat's own view takes another reading of its floor's log."""

Part = Literal["job", "replay", "dossiers", "view"]
_LEFT_OUT: dict[Part, str] = {"replay": "the replays", "dossiers": "the seats' details", "view": "“See as”"}
"""In the order in which they get room."""


class Recording(NamedTuple):
    floor: str
    viewer: str
    part: Part
    data: bytes


def record_floor(run: Path) -> tuple[list[Recording], list[str]]:
    """With the notices that the page shows."""
    if not (feed := _read(Feed.open(run))).timeline.seats:
        raise InputError(f"{run}: this floor has not opened, so there is nothing to export")
    parts = _Recorder().parts("", feed)
    notices = _notices(feed) + ["This file leaves out “See as”, since the floor is too large."] * ("view" not in parts)
    return [recording for part in parts.values() for recording in part], notices


def record_job(job: JobFeed) -> tuple[list[Recording], list[str]]:
    """The leaderboard and every floor's card are always there."""
    summary, recorder = job.summary(), _Recorder()
    recorded: dict[str, dict[Part, list[Recording]]] = {}
    for card in summary.floors:
        if card.opens and not recorder.has_room("replay"):
            recorded[card.name] = {}
        elif card.opens and (feed := _read(job.feed(card.name))).timeline.seats:
            recorded[card.name] = recorder.parts(card.name, feed)
    kept, room, gaps = list[Recording](), MAX_BYTES, []
    shown = set(recorded)
    for part, words in _LEFT_OUT.items():
        fitting = set()
        for name, parts in recorded.items():
            if name in shown and part in parts and (size := _size(parts[part])) <= room:
                kept, room = kept + parts[part], room - size
                fitting.add(name)
        if missing := len(shown) - len(fitting):
            gaps.append(f"{words} of {missing:,} floor{'s' * (missing != 1)}")
        shown = fitting if part == "replay" else shown
    notices = summary.notices + [f"To stay small, this file leaves out {', and '.join(gaps)}."] * bool(gaps)
    cards = [replace(card, opens=card.name in shown) for card in summary.floors]
    state = "partial" if summary.state == "live" else summary.state  # a file never moves on
    listing = replace(summary, state=state, notices=notices, floors=cards)
    return [Recording("", "", "job", _pack([{"job": listing}])), *kept], notices


class _Recorder:
    """It stops making a part once that alone would fill the file."""

    def __init__(self) -> None:
        self._bytes = dict.fromkeys(_LEFT_OUT, 0)
        self._viewed = 0

    def has_room(self, part: Part) -> bool:
        return self._bytes[part] < MAX_BYTES

    def parts(self, name: str, feed: Feed) -> dict[Part, list[Recording]]:
        parts: dict[Part, list[Recording]] = {"replay": [Recording(name, "", "replay", _pack(_replay(feed)))]}
        if self.has_room("dossiers"):
            parts["dossiers"] = [Recording(name, "", "dossiers", _pack(_dossiers(feed)))]
        viewed = self._viewed + len(feed.timeline) * len(feed.timeline.seats)
        if self.has_room("view") and viewed <= MAX_VIEWED_EVENTS:
            self._viewed = viewed
            views = ((seat.name, _read(feed.afresh(seat.id))) for seat in feed.timeline.seats)
            parts["view"] = [Recording(name, seat, "view", _pack(_replay(own), _dossiers(own))) for seat, own in views]
        for part, recordings in parts.items():
            self._bytes[part] += _size(recordings)
        return parts


def _read(feed: Feed) -> Feed:
    feed.read_all()
    feed.detach()
    return feed


def _notices(feed: Feed) -> list[str]:
    return feed.notices + ["This was exported while the floor was live."] * feed.live


def _replay(feed: Feed) -> Iterator[Json]:
    for message in iter(FloorMessages(feed).next, None):
        yield message | {"live": False, "notices": _notices(feed)} if message["type"] == "status" else message


def _dossiers(feed: Feed) -> Iterator[Json]:
    for seat in feed.timeline.seats:
        yield from iter(DossierMessages(feed, seat).next, None)


def _pack(*streams: Iterable[Json]) -> bytes:
    with gzip.GzipFile(fileobj=(packed := io.BytesIO()), mode="wb", compresslevel=4, mtime=0) as lines:
        lines.writelines(encode(message) + b"\n" for stream in streams for message in stream)
    return packed.getvalue()


def _size(recordings: list[Recording]) -> int:
    return sum(len(recording.data) for recording in recordings)
