"""What has happened up to a moment."""

from bisect import bisect_right

from textual import events

from arena.viewer.timeline import NOBODY, NOWHERE, Timeline
from arena.viewer.tui.choices import Chosen
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.spans import Line, wrap
from arena.viewer.tui.words import DIM, KIND_STYLES, brief, clock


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
        texts, found = self._timeline.frames.text, self._found
        fresh = [index for index in range(self._searched, min(frame + 1, len(texts))) if texts[index]]
        for word in self._words:
            fresh = [index for index in fresh if word in texts[index].lower() or word in self._place_of(index)]
        found += fresh
        self._searched = max(self._searched, frame + 1)
        if (count := bisect_right(found, frame)) or not self._words:
            self.show(count, lambda row: self._entry(found[row]))
        else:
            self.show(1, lambda _: [("No line so far has these words.", DIM)])

    def on_mouse_down(self, click: events.MouseDown) -> None:
        """Not on the click, since the panel grows as it gets the focus, and another line is then under the mouse."""
        if (row := self.row_at(click)) is not None and row < len(self._found):
            self.post_message(Chosen(self._found[row]))

    def _place_of(self, frame: int) -> str:
        place = self._timeline.frames.place[frame]
        return "" if place == NOWHERE else self._timeline.places[place].name.lower()

    def _entry(self, frame: int) -> Line:
        frames = self._timeline.frames
        text, style = brief(frames.text[frame]), KIND_STYLES[frames.kind[frame]]
        time = (f"{clock(frames.ts[frame] - frames.ts[0]):>5} ", DIM)
        if frames.actor[frame] != NOBODY:
            seat = self._timeline.seats[frames.actor[frame]]
            if text.startswith(name := brief(seat.name)):
                return [time, (name, seat.color), (text.removeprefix(name), style)]
        return [time, (text, style)]


class WrappedLog(FloorLog):
    """For a person who plays, and must be able to read all that the others say."""

    _rows: list[Line]
    _laid_out = (0, 0)
    """The width of `_rows`, and how many frames they hold."""

    def redraw(self, frame: int) -> None:
        width, done = self._laid_out
        if width != self.room:
            self._rows, done = [], 0
        for index in range(done, frame + 1):
            if self._timeline.frames.text[index]:
                self._rows += wrap(self._entry(index), self.room, indent=6)
        self._laid_out = self.room, frame + 1
        self.show(len(self._rows), self._rows.__getitem__)
