"""The moment that is on show, and how it moves."""

import time
from bisect import bisect_right

from arena.viewer.feed import Feed
from arena.viewer.timeline import Place, Seat

SPEEDS = (0.5, 1, 2, 4, 8, 16, 64, 256)


class Playhead:
    def __init__(self, feed: Feed, *, following: bool) -> None:
        self.feed, self.timeline = feed, feed.timeline
        self.following = following
        """Whether it stays at the newest event."""
        self.playing = True
        self.speed: float = 2
        self.frame = 0
        self.place: Place | None = None
        """The table that is followed."""
        self._goal: int | None = None
        """The number of an event to go to, once it has been read."""
        self._beat = 0.0
        self._ticked = time.monotonic()

    @property
    def at_end(self) -> bool:
        return self.frame >= len(self.timeline) - 1

    @property
    def now(self) -> float:
        """The moment in epoch seconds."""
        return time.time() if self.following and self.feed.live else self.timeline.frames.ts[self.frame]

    def state_of(self, seat: Seat) -> str:
        """A floor that has stalled has nobody still at work."""
        if self.at_end and self.feed.is_stalled and seat.state.at(self.frame) != "out":
            return "stalled"
        return (
            seat.outcome.at(self.frame) or (seat.wait.at(self.frame) and "held up") or seat.state.at(self.frame) or ""
        )

    def seen_by(self, seat: Seat | None) -> "Playhead":
        """The same moment as that seat could know it, or with None as a whole."""
        other = Playhead(self.feed.afresh(seat.id if seat else None), following=self.following)
        other.playing, other.speed = self.playing, self.speed
        other._goal = None if self.following else self.timeline.frames.seq[self.frame]
        return other

    def tick(self) -> None:
        self.feed.poll()
        self.feed.poll_skill()
        before, self._ticked = self._ticked, time.monotonic()
        if self.following:
            self.to_end()
        elif (goal := self._goal) is not None:
            self.seek(bisect_right(self.timeline.frames.seq, goal) - 1)
            self._goal = goal if self.at_end and self.feed.loading else None
        elif self.playing:
            self._beat += (self._ticked - before) * 1000 * self.speed
            self.frame = max(0, bisect_right(self.timeline.frames.beat, self._beat) - 1)
            self.following = self.at_end and not self.feed.loading

    def seek(self, frame: int) -> None:
        self.frame = max(0, min(frame, len(self.timeline) - 1))
        self._beat = self.timeline.frames.beat[self.frame] if len(self.timeline) else 0
        self.following, self._goal = False, None

    def bring_up(self, frame: int) -> None:
        """Go to a moment, and follow the table at which it happened."""
        place = self.timeline.place_of(frame)
        self.seek(frame)
        self.playing, self.place = False, place if place and self.timeline.is_table(place) else None

    def to_end(self) -> None:
        self.seek(len(self.timeline))
        self.playing = self.following = True

    def step(self, direction: int) -> None:
        """To the next event that has words, at the table that is followed."""
        frame, frames, place = self.frame + direction, self.timeline.frames, self.place
        while 0 < frame < len(frames.text) - 1 and not (
            frames.text[frame] and (not place or frames.place[frame] == place.index)
        ):
            frame += direction
        self.seek(frame)
        self.playing = False

    def toggle(self) -> None:
        if self.at_end and not self.feed.live:
            self.seek(0)
            self.playing = True
        else:
            self.playing, self.following = not self.playing, False

    def shift_speed(self, direction: int) -> None:
        self.speed = SPEEDS[max(0, min(SPEEDS.index(self.speed) + direction, len(SPEEDS) - 1))]
