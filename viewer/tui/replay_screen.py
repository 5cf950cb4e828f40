"""What the floor's screen and a dossier share: a playhead, and the keys that move it."""

from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Input, Static

from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.spans import Line, as_text

_MOVES = {"toggle_play", "step", "jump", "speed", "start", "end"}


class LiveScreen(Screen[None]):
    """The app redraws the one on top several times a second."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self.playhead = playhead
        self._written: dict[str, Line] = {}

    def redraw(self) -> None:
        if self.app.is_running and self.is_mounted and self in self.app.screen_stack:  # else its widgets may be gone
            self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def write(self, selector: str, line: Line) -> None:
        """Into a `Static` of a fixed size."""
        if line != self._written.get(selector):
            self._written[selector] = line
            self.query_one(selector, Static).update(as_text(line), layout=False)


class ReplayScreen(LiveScreen):
    BINDINGS = [
        Binding("space", "toggle_play", "Pause", key_display="␣"),
        Binding("left", "step(-1)", "Step", key_display="←→", priority=True),
        Binding("right", "step(1)", show=False, priority=True),
        Binding("shift+left,left_square_bracket", "jump(-1)", "Jump", key_display="[]", priority=True),
        Binding("shift+right,right_square_bracket", "jump(1)", show=False, priority=True),
        Binding("minus", "speed(-1)", "Speed", key_display="-+"),
        Binding("plus,equals_sign", "speed(1)", show=False),
        Binding("home", "start", show=False, priority=True),
        Binding("end", "end", show=False, priority=True),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action in _MOVES and isinstance(self.focused, Input))

    def action_toggle_play(self) -> None:
        self.playhead.toggle()
        self.redraw()

    def action_step(self, direction: int) -> None:
        self.playhead.step(direction)
        self.redraw()

    def action_jump(self, direction: int) -> None:
        self.playhead.seek(self.playhead.frame + direction * max(1, len(self.playhead.timeline) // 20))
        self.redraw()

    def action_speed(self, direction: int) -> None:
        self.playhead.shift_speed(direction)
        self.redraw()

    def action_start(self) -> None:
        self.playhead.seek(0)
        self.redraw()

    def action_end(self) -> None:
        self.playhead.to_end()
        self.redraw()
