"""The floor's picture: all its card tables, one place from close by, or its result."""

from collections import Counter
from typing import Literal

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from arena.viewer import timeline as times
from arena.viewer.timeline import LOBBY, Place, Seat
from arena.viewer.tui import words
from arena.viewer.tui.figures import board_lines, market_lines
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.result import result_lines
from arena.viewer.tui.spans import Line, as_text, width_of
from arena.viewer.tui.tables import Tables, table_lines
from arena.viewer.tui.transcript import Transcript
from arena.viewer.tui.words import DIM, GOLD

Kind = Literal["none", "tables", "result"] | times.Scene
_TITLES = {"cards": "Table", "board": "Board", "market": "Market", "talk": "Conversation"}
_MOST_CAST = 40


class Scene(Vertical):
    kind: Kind = "tables"

    def __init__(self, playhead: Playhead) -> None:
        super().__init__(classes="panel")
        self._playhead = playhead
        self._cast, self._tables, self._figure = Static(id="cast"), Tables(), Lines(id="figure")
        self._transcript = Transcript()
        self._shown: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        yield self._cast
        yield Horizontal(self._tables, self._figure, self._transcript, id="parts")

    @property
    def tells_events(self) -> bool:
        return self.kind in _TITLES

    @property
    def sizes(self) -> object:
        return self.size, self._tables.size, self._figure.size, self._transcript.size

    def place_near(self, seat: Seat) -> Place | None:
        """That seat's table, or else the fullest."""
        timeline, frame = self._playhead.timeline, self._playhead.frame
        fullest = Counter(other.place.at(frame) for other in timeline.seats).most_common()
        places = (timeline.places[index] for index in (seat.place.at(frame), *dict(fullest)) if index is not None)
        return next(filter(timeline.is_table, places), None)

    def redraw(self, picked: Seat) -> None:
        playhead = self._playhead
        timeline, frame, result = playhead.timeline, playhead.frame, playhead.feed.result
        self.kind, place = self._choose(picked)
        self._tables.display = self.kind == "tables"
        self._figure.display = self.kind in ("result", "cards", "board", "market")
        self._transcript.display = self.tells_events
        self._cast.display = self.kind in ("talk", "board")
        if place:
            self._draw_place(place)
            following = " · t stops following" if playhead.place else ""
            about = [words.place_title(place), place.phase.at(frame)]
            title = " · ".join(filter(None, [_TITLES[self.kind], *about])) + following
        elif self.kind == "result" and result:
            self._size_figure("1fr", "1fr")
            lines = result_lines(result, timeline, self._figure.room)
            self._figure.show(len(lines), lines.__getitem__)
            title = "Result"
        else:
            title = f"Tables ({count:,})" if (count := self._tables.redraw(timeline, frame)) else "Tables"
        if self._changed("title", title):
            self.border_title = Content(title)

    def _choose(self, picked: Seat) -> tuple[Kind, Place | None]:
        playhead = self._playhead
        timeline, place = playhead.timeline, playhead.place
        if not place and playhead.at_end and playhead.feed.result:
            return "result", None
        if len(timeline.places) == 1 and not timeline.places[LOBBY].scene.last:  # the log says all that there is
            return "none", None
        tables = [*filter(timeline.is_table, timeline.places)]
        if not place and (len(tables) == 1 or not any(other.scene.last == "cards" for other in tables)):
            place = self.place_near(picked) or next(iter(tables), None)
        return (place.scene.last or "talk", place) if place else ("tables", None)

    def _draw_place(self, place: Place) -> None:
        timeline, frame, room = self._playhead.timeline, self._playhead.frame, self.size.width
        seats = [seat for seat in (*timeline.seats, *timeline.guests) if seat.place.at(frame) == place.index]
        lines: list[Line] = []
        if self.kind == "cards":
            lines = table_lines(timeline, place, seats, frame, min(room - 1, 72), caption=False)
            self._size_figure("1fr", min(len(lines), max(3, self.size.height - 3)))
        elif self.kind == "board":
            lines = board_lines(place, seats, frame, room * 2 // 3 - 1)
            self._size_figure(max(map(width_of, lines), default=0) // 8 * 8 + 10, "1fr")
        elif self.kind == "market":
            lines = market_lines(place, frame, room // 2 - 2)
            self._size_figure(room // 2, "1fr")
        self._figure.show(len(lines), lines.__getitem__)
        self._transcript.redraw(timeline, place, frame)
        if self._cast.display and self._changed("cast", cast := self._cast_lines(place, room)):
            self._cast.update(as_text(cast))

    def _size_figure(self, width: int | str, height: int | str) -> None:
        if self._changed("size", (width, height)):
            self.query_one("#parts").set_class(height != "1fr", "stacked")
            self._figure.styles.width, self._figure.styles.height = width, height

    def _cast_lines(self, place: Place, room: int) -> Line:
        frame, whole, used = self._playhead.frame, list[tuple[str, str]](), 0
        for seat in self._playhead.timeline.cast_of(place, frame)[:_MOST_CAST]:
            is_out, role = seat.place.at(frame) != place.index, seat.role.at(frame)
            mark = "▸" if self._playhead.state_of(seat) == "thinking" else "✗" if is_out else " "
            name = words.shorten(seat.name, 24), f"strike {DIM}" if is_out else seat.color
            member = [(mark, GOLD), name, (f" {role} " if role else " ", DIM)]
            if used and used + width_of([*member]) > room:
                whole, used = [*whole, ("\n", "")], 0
            whole, used = whole + member, used + width_of([*member])
        return [*whole]

    def _changed(self, name: str, value: object) -> bool:
        """To set what a widget has already would lay the screen out again."""
        before, self._shown[name] = self._shown.get(name), value
        return before != value
