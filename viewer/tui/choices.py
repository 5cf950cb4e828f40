"""A scrolling panel in which some lines can be chosen, with the keys or the mouse."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message

from arena.viewer.tui.lines import Lines
from arena.viewer.tui.spans import Line

T = TypeVar("T")


@dataclass
class Chosen(Message, Generic[T]):
    value: T


class Choices(Lines):
    """With nothing to choose, its keys scroll."""

    BINDINGS = [
        Binding("enter", "choose", "Open"),
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move(-15)", show=False),
        Binding("pagedown", "move(15)", show=False),
    ]
    _offered: Sequence[tuple[Line, object]] = ()
    _rows: Sequence[int] = ()
    """Of the lines that have a value."""
    _cursor = 0

    def offer(self, lines: Sequence[tuple[Line, object]]) -> None:
        """Each line with its value, or None. The cursor keeps to a value as its line moves."""
        held = self._offered[self._cursor][1] if self._rows else None
        rows = [row for row, (_, value) in enumerate(lines) if value is not None]
        if bool(rows) != bool(self._rows):
            self.call_later(self.refresh_bindings)
        self._offered, self._rows = lines, rows
        self._cursor = next((row for row in rows if lines[row][1] == held), rows[0] if rows else -1)
        self.show(len(lines), self._marked)

    def _marked(self, row: int) -> Line:
        line = self._offered[row][0]
        return self.highlighted(line) if row == self._cursor else line

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or bool(self._rows)

    def action_move(self, steps: int) -> None:
        at = bisect_left(self._rows, self._cursor) + steps
        if not 0 <= at < len(self._rows):  # there may be more to read beyond the last choice
            self.scroll_relative(y=steps, animate=False, immediate=True)
        if self._rows:
            self._cursor = self._rows[max(0, min(at, len(self._rows) - 1))]
            self.show(len(self._offered), self._marked)
            if 0 <= at < len(self._rows):
                self.scroll_to_region(Region(0, self._cursor, 1, 1), animate=False, immediate=True)

    def action_choose(self) -> None:
        self.post_message(Chosen(self._offered[self._cursor][1]))

    def on_click(self, click: events.Click) -> None:
        if (row := self.row_at(click)) is not None and self._offered[row][1] is not None:
            self._cursor = row
            self.action_choose()
