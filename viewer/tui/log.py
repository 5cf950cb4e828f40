"""What has happened up to a moment."""

from bisect import bisect_right

from rich.text import Text

from arena.viewer.timeline import NOBODY, NOWHERE, Timeline
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.words import DIM, DOWN, brief, clock

_STYLES = {"move": "", "round": "#ffdf9e", "trouble": DOWN, "note": DIM, "world": "#b3bad1"}


class FloorLog(Lines):
    follows_end = True

    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self._timeline = timeline
        self.filter("")

    def filter(self, query: str) -> None:
        """Keep the lines that hold every word, in their text or in the name of their place."""
        self._words = query.lower().split()
        self._found: list[int] = []
        self._searched = 0

    def redraw(self, frame: int) -> None:
        frames, places, found = self._timeline.frames, self._timeline.places, self._found
        for index in range(self._searched, len(self._timeline)):
            if text := frames.text[index]:
                if self._words:
                    text = f"{text} {places[place].name if (place := frames.place[index]) != NOWHERE else ''}".lower()
                if all(word in text for word in self._words):
                    found.append(index)
        self._searched = len(self._timeline)
        self.show(bisect_right(found, frame), lambda row: self._entry(found[row]))

    def _entry(self, frame: int) -> Text:
        frames = self._timeline.frames
        text = Text(brief(frames.text[frame]), _STYLES[frames.kind[frame]])
        if frames.actor[frame] != NOBODY:
            seat = self._timeline.seats[frames.actor[frame]]
            if text.plain.startswith(name := brief(seat.name)):
                text.stylize(seat.color, 0, len(name))
        return Text.assemble((f"{clock(frames.ts[frame] - frames.ts[0]):>5} ", DIM), text)
