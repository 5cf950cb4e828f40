"""What the page is told. A socket and an exported file carry the same messages, and static/timeline.js reads them."""

import time
from bisect import bisect_left
from dataclasses import asdict
from typing import Any, Protocol

from arena.records.events import Json
from arena.viewer.dossier import Dossier
from arena.viewer.feed import SLICE, Feed
from arena.viewer.skill import SkillSheet
from arena.viewer.timeline import Seat, Track


class News(Protocol):
    def next(self) -> Json | None:
        """The next message, or None if the page knows all that there is."""


class FloorNews:
    def __init__(self, feed: Feed, since: int = 0) -> None:
        """`since` is the number of frames that the page has already."""
        self._feed, self._frames = feed, since
        self._seats = self._places = 0
        self._status: Json = {}
        self._skill: SkillSheet | None = None

    def next(self) -> Json | None:
        feed = self._feed
        if self._frames >= len(feed.timeline):
            feed.poll()
        if self._frames < len(feed.timeline):
            return self._more_frames()
        status = {"title": feed.title, "live": feed.live, "loading": feed.loading, "notices": feed.notices}
        if status != self._status:
            self._status = status
            return {"type": "status", "now": time.time(), **status}
        feed.poll_skill()
        if feed.skill is not self._skill:
            self._skill = sheet = feed.skill
            final = {seat: skill.model_dump() for seat, skill in sheet.final.items()}
            running = {seat: [track.frames, track.values] for seat, track in sheet.running.items()}
            return {"type": "skill", "final": final, "running": running}
        return None

    def _more_frames(self) -> Json:
        timeline, start = self._feed.timeline, self._frames
        self._frames = end = min(start + SLICE, len(timeline))
        seats, places = timeline.seats[self._seats :], timeline.places[self._places :]
        self._seats, self._places = len(timeline.seats), len(timeline.places)
        return {
            "type": "frames",
            "service": timeline.service,
            "start": timeline.start,
            "seats": [
                {key: getattr(seat, key) for key in ("index", "name", "color", "agent", "model")} for seat in seats
            ],
            "places": [{"index": place.index, "name": place.name} for place in places],
            "frames": {name: column[start:end] for name, column in vars(timeline.frames).items()},
            "changes": {
                "seats": {seat.index: found for seat in timeline.seats if (found := _changes(seat, start, end))},
                "places": {place.index: found for place in timeline.places if (found := _changes(place, start, end))},
                "floor": _changes(timeline.floor, start, end),
            },
        }


class DossierNews:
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
            "steps": [asdict(step) for step in steps],
            "calls": [asdict(call) for call in calls],
            "tree": [asdict(branch) for branch in dossier.tree],
            "mistakes": [mistake._asdict() for mistake in skill.mistakes.get(self._seat.index, [])],
            "notices": dossier.notices,
        }


def _changes(owner: object, start: int, end: int) -> dict[str, list[list[Any]]]:
    changes: dict[str, list[list[Any]]] = {}
    for name, track in vars(owner).items():
        if isinstance(track, Track) and track.frames and track.frames[-1] >= start:
            first, last = bisect_left(track.frames, start), bisect_left(track.frames, end)
            if first < last:
                changes[name] = [track.frames[first:last], track.values[first:last]]
    return changes
