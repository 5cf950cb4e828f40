"""What the page is told. A socket and an exported file carry the same messages, and static/timeline.js reads them."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol

import msgspec

from arena.records.events import Json
from arena.viewer.dossier import Dossier
from arena.viewer.feed import SLICE, Feed
from arena.viewer.skill import SkillSheet
from arena.viewer.timeline import Seat, Track

_LONGEST = 5 * SLICE
"""Frames in a message. Each costs a look at every track, so only the first, which the page starts with, is short."""
_OWNERS = ("seats", "guests", "places")
_LABELS = ("index", "name", "color", "agent", "model", "alias")

encode = msgspec.json.Encoder().encode


class Messages(Protocol):
    def next(self) -> Json | None:
        """The next message, or None if the page knows all that there is."""


class FloorMessages:
    def __init__(self, feed: Feed, since: int = 0, opened: float | None = None) -> None:
        """`since` is the number of frames that the page has already, and `opened` the time of its first."""
        self._feed, self._frames, self._opened = feed, since, opened
        self._known = dict.fromkeys(_OWNERS, 0)
        self._tracks = {owners: _tracks([]) for owners in _OWNERS} | {"floor": _tracks([feed.timeline.floor])}
        self._caught_up = False
        """Then more frames wait until `next` has said None, or a busy floor would be sent event by event."""
        self._status: Json = {}
        self._skill: SkillSheet | None = None

    def next(self) -> Json | None:
        feed = self._feed
        if feed.is_replaced or (self._opened and feed.timeline.frames.ts[:1] not in ([], [self._opened])):
            return {"type": "replaced"}
        if not (self._caught_up and feed.live):
            end = self._frames + (_LONGEST if self._frames else SLICE)
            while len(feed.timeline) <= end:
                feed.poll(end + 1 - len(feed.timeline))
                if not feed.loading:
                    break
            if self._frames < (ready := len(feed.timeline) - feed.loading):  # the newest frame may still change
                self._caught_up = ready <= end and not feed.loading
                return self._more_frames(min(end, ready))
        status = {"title": feed.title, "live": feed.live, "stalled": feed.is_stalled, "loading": feed.loading}
        status |= {"notices": feed.notices}
        if status != self._status:
            self._status = status
            return {"type": "status", "now": time.time(), **status}
        feed.poll_skill()
        if feed.skill is not self._skill:
            self._skill = sheet = feed.skill
            final = {seat: skill.model_dump() for seat, skill in sheet.final.items()}
            running = {seat: [track.frames, track.values] for seat, track in sheet.running.items()}
            return {"type": "skill", "final": final, "running": running, "result": feed.result}
        self._caught_up = False
        return None

    def _more_frames(self, end: int) -> Json:
        timeline, start = self._feed.timeline, self._frames
        self._frames = end
        new = {}
        for owners in _OWNERS:
            fresh = getattr(timeline, owners)[self._known[owners] :]
            self._known[owners] += len(fresh)
            self._tracks[owners] += _tracks(fresh)
            new[owners] = [{key: value for key, value in vars(one).items() if key in _LABELS} for one in fresh]
        return {
            "type": "frames",
            "live": self._feed.live,
            "service": timeline.service,
            "start": timeline.start,
            "unit": timeline.unit,
            **new,
            "frames": {name: column[start:end] for name, column in vars(timeline.frames).items()},
            "changes": {owners: _changes(tracks, start, end) for owners, tracks in self._tracks.items()},
        }


class DossierMessages:
    def __init__(self, feed: Feed, seat: Seat, steps: int = 0, calls: int = 0) -> None:
        """`steps` and `calls` count what the page has already."""
        self._feed, self._seat, self._dossier = feed, seat, Dossier(feed, seat)
        self._steps, self._calls = steps, calls
        self._skill: SkillSheet | None = None

    def next(self) -> Json | None:
        dossier, skill = self._dossier, self._feed.skill
        if not dossier.poll() and skill is self._skill:
            return None
        steps, calls = dossier.steps[self._steps :], dossier.calls[self._calls :]
        self._steps, self._calls, self._skill = self._steps + len(steps), self._calls + len(calls), skill
        return {
            "type": "dossier",
            "seat": self._seat.index,
            "steps": steps,
            "calls": calls,
            "tree": dossier.tree,
            "mistakes": [mistake._asdict() for mistake in skill.mistakes.get(self._seat.index, [])],
            "about_mistakes": self._feed.about_mistakes(self._seat),
            "notices": dossier.notices,
        }


def _tracks(owners: Iterable[object]) -> list[tuple[int, str, Track[object]]]:
    """Each with its owner's index and its own name."""
    return [
        (getattr(owner, "index", 0), name, track)
        for owner in owners
        for name, track in vars(owner).items()
        if isinstance(track, Track)
    ]


def _changes(tracks: list[tuple[int, str, Track[object]]], start: int, end: int) -> dict[int, Json]:
    changes: dict[int, Json] = defaultdict(dict)
    for index, name, track in tracks:
        if (frames := track.frames) and frames[-1] >= start:
            first, last = bisect_left(frames, start), bisect_left(frames, end)
            if first < last:
                changes[index][name] = frames[first:last], track.values[first:last]
    return changes
