"""What has happened up to a moment."""

from bisect import bisect_right

from textual import events
from textual.binding import Binding
from textual.geometry import Region

from arena.viewer.timeline import NOBODY, NOWHERE, Timeline
from arena.viewer.tui.choices import Chosen
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.spans import Line, wrap
from arena.viewer.tui.words import DIM, KIND_STYLES, brief, clock


class _Log(Lines):
    follows_end = True

    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self._timeline = timeline

    def _entry(self, frame: int) -> Line:
        frames = self._timeline.frames
        text, style = brief(frames.text[frame]), KIND_STYLES[frames.kind[frame]]
        time = (f"{clock(frames.ts[frame] - frames.ts[0]):>5} ", DIM)
        if frames.actor[frame] != NOBODY:
            seat = self._timeline.seats[frames.actor[frame]]
            if text.startswith(name := brief(seat.name)):
                return [time, (name, seat.color), (text.removeprefix(name), style)]
        return [time, (text, style)]


class FloorLog(_Log):
    BINDINGS = [
        Binding("enter", "choose", "Go there"),
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
    ]

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline)
        self.filter("")

    def filter(self, query: str) -> None:
        """Keep the lines that hold every word, in their text or in the name of their place."""
        self._words = query.lower().split()
        self._found: list[int] = []
        self._shown = 0
        self._searched = 0
        self._hold(None)

    def redraw(self, frame: int) -> None:
        texts, found = self._timeline.frames.text, self._found
        fresh = [index for index in range(self._searched, min(frame + 1, len(texts))) if texts[index]]
        for word in self._words:
            fresh = [index for index in fresh if word in texts[index].lower() or word in self._place_of(index)]
        found += fresh
        self._searched = max(self._searched, frame + 1)
        self._shown = bisect_right(found, frame)
        self._draw()

    def _draw(self) -> None:
        if self._shown or not self._words:
            self.show(self._shown, self._marked)
        else:
            self.show(1, lambda _: [("No line so far has these words.", DIM)])

    def _marked(self, row: int) -> Line:
        line = self._entry(self._found[row])
        return self.highlighted(line) if self.has_focus and row == self._cursor else line

    @property
    def _cursor(self) -> int:
        """It stays in sight as the log is scrolled, and on the last line there until a key moves it."""
        first = int(self.scroll_y)
        last = min(self._shown, first + self.size.height) - 1
        return last if self._held is None else min(max(first, self._held), last)

    def _hold(self, row: int | None) -> None:
        """New lines must not carry off the one that is being chosen."""
        self._held, self.follows_end = row, row is None

    def action_move(self, rows: int) -> None:
        if self._shown:
            row = max(0, min(self._cursor + rows, self._shown - 1))
            self._hold(None if rows > 0 and row == self._shown - 1 else row)
            self.scroll_to_region(Region(0, row, 1, 1), animate=False, immediate=True)
            self._draw()

    def action_choose(self) -> None:
        if self._shown:
            self.post_message(Chosen(self._found[self._cursor]))

    def on_blur(self) -> None:
        self._hold(None)

    def on_mouse_down(self, click: events.MouseDown) -> None:
        """Not on the click, since the panel grows as it gets the focus, and another line is then under the mouse."""
        if (row := self.row_at(click)) is not None and row < len(self._found):
            self.post_message(Chosen(self._found[row]))

    def _place_of(self, frame: int) -> str:
        place = self._timeline.frames.place[frame]
        return "" if place == NOWHERE else self._timeline.places[place].name.lower()


class WrappedLog(_Log):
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
