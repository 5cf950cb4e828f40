"""A scrolling panel that makes only the lines in sight, so that its cost does not grow with the floor."""

from collections.abc import Callable
from functools import cache, lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from arena.viewer.tui.spans import Line, fit, over
from arena.viewer.tui.words import RAISED


class Lines(ScrollView, can_focus=True):
    follows_end = False
    """Whether it stays at its last line as it grows, unless it was scrolled away from there."""
    _at_end = True
    _count = 0
    _line: Callable[[int], Line]
    _in_sight: list[Line] | None = None

    @property
    def room(self) -> int:
        """The width of a line."""
        return max(10, self.scrollable_content_region.width)

    def highlighted(self, line: Line) -> Line:
        """As the line under a cursor."""
        return over(f"on {RAISED}", fit(line, self.room))

    def show(self, count: int, line: Callable[[int], Line]) -> None:
        at_end = self._at_end and self.scroll_target_y >= self.scroll_y  # a key moves the target before the view
        self._count, self._line = count, cache(line)
        # Assigning the size would lay out the whole screen and redraw every scrollbar.
        self.set_reactive(Lines.virtual_size, Size(0, count))
        self.vertical_scrollbar.window_virtual_size = count
        if (self.follows_end and at_end) or self.scroll_y > self.max_scroll_y:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)
        first = int(self.scroll_y)
        in_sight = [self._line(row) for row in range(first, min(count, first + self.size.height))]
        if in_sight != self._in_sight:
            self._in_sight = in_sight
            self.refresh()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._at_end, self._in_sight = new_value >= self.max_scroll_y, None

    def on_resize(self) -> None:
        if self._count:
            self.show(self._count, self._line)

    def row_at(self, click: events.MouseEvent) -> int | None:
        offset = click.get_content_offset(self)
        return row if offset is not None and (row := offset.y + int(self.scroll_y)) < self._count else None

    def rewind(self, *, follows_end: bool) -> None:
        """For a change of subject."""
        self.scroll_to(y=0, animate=False, force=True, immediate=True)
        self.follows_end, self._at_end = follows_end, True

    def render_lines(self, crop: Region) -> list[Strip]:
        self._room, self._ground = self.room, self.rich_style  # both are slow to work out
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if (index := int(self.scroll_y) + y) >= self._count:
            return Strip.blank(self._room, self._ground)
        # Textual handles each segment several times, so a gap joins the segment before it where nobody can tell.
        segments: list[Segment] = []
        for text, name in fit(self._line(index), self._room):
            style = _style(self._ground, name)
            if segments and (before := segments[-1].style) and (before is style or _blends(text, before, style)):
                segments[-1] = Segment(segments[-1].text + text, before)
            elif text:
                segments.append(Segment(text, style))
        return Strip(segments, self._room)


def _blends(text: str, before: Style, style: Style) -> bool:
    return text.isspace() and before.bgcolor == style.bgcolor


@lru_cache(maxsize=4096)
def _style(ground: Style, style: str | Style) -> Style:
    return ground + (Style.parse(style) if isinstance(style, str) else style)
