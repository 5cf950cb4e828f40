"""The moment that is on show, and how it moves."""

import time
from bisect import bisect_right

from arena.viewer.feed import Feed

SPEEDS = (0.5, 1, 2, 4, 8, 16, 64, 256)


class Playhead:
    def __init__(self, feed: Feed, *, following: bool) -> None:
        self.feed, self.timeline = feed, feed.timeline
        self.following = following
        """Whether it stays at the newest event."""
        self.playing = True
        self.speed: float = 2
        self.frame = 0
        self._beat = 0.0
        self._ticked = time.monotonic()

    @property
    def at_end(self) -> bool:
        return self.frame >= len(self.timeline) - 1

    @property
    def now(self) -> float:
        """The moment in epoch seconds."""
        return time.time() if self.following and self.feed.live else self.timeline.frames.ts[self.frame]

    def tick(self) -> None:
        self.feed.poll()
        self.feed.poll_skill()
        before, self._ticked = self._ticked, time.monotonic()
        if self.following:
            self.to_end()
        elif self.playing:
            self._beat += (self._ticked - before) * 1000 * self.speed
            self.frame = max(0, bisect_right(self.timeline.frames.beat, self._beat) - 1)
            self.following = self.at_end and not self.feed.loading

    def seek(self, frame: int) -> None:
        self.frame = max(0, min(frame, len(self.timeline) - 1))
        self._beat = self.timeline.frames.beat[self.frame] if len(self.timeline) else 0
        self.following = False

    def to_end(self) -> None:
        self.seek(len(self.timeline))
        self.playing = self.following = True

    def step(self, direction: int) -> None:
        """To the next event that has words."""
        frame, texts = self.frame + direction, self.timeline.frames.text
        while 0 < frame < len(texts) - 1 and not texts[frame]:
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
