"""A scrolling panel that makes only the lines in sight, so that its cost does not grow with the floor."""

from collections.abc import Callable

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Lines(ScrollView, can_focus=True):
    follows_end = False
    """Whether it stays at its last line as it grows, unless it was scrolled away from there."""
    _at_end = True
    _count = 0
    _line: Callable[[int], Text]

    @property
    def room(self) -> int:
        """The width of a line."""
        return max(10, self.scrollable_content_region.width)

    def show(self, count: int, line: Callable[[int], Text]) -> None:
        at_end = self._at_end
        self._count, self._line = count, line
        self.virtual_size = Size(0, count)
        if self.follows_end and at_end:
            self.scroll_to(y=self.max_scroll_y, animate=False, force=True, immediate=True)
        self.refresh()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._at_end = new_value >= self.max_scroll_y

    def on_resize(self) -> None:
        if self._count:
            self.show(self._count, self._line)

    def rewind(self, *, follows_end: bool) -> None:
        """For a change of subject."""
        self.scroll_to(y=0, animate=False, force=True, immediate=True)
        self.follows_end, self._at_end = follows_end, True

    def render_line(self, y: int) -> Strip:
        if (index := int(self.scroll_y) + y) >= self._count:
            return Strip.blank(self.room, self.rich_style)
        text = self._line(index)
        text.truncate(self.room, overflow="ellipsis", pad=True)
        text.stylize_before(text.style)
        return Strip(text.render(self.app.console)).apply_style(self.rich_style)
