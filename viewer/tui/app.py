"""The app of `arena watch`, which only looks."""

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.theme import Theme
from textual.widgets import Footer, Static

from arena.viewer.feed import Feed
from arena.viewer.tui.floor_screen import FloorScreen
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.replay_screen import LiveScreen
from arena.viewer.tui.words import DIM, DOWN, GOLD, GROUND, INK, LINE, RAISED, UP

TICK = 0.2

_THEME = Theme(
    name="arena",
    primary=GOLD,
    accent=GOLD,
    foreground=INK,
    background=GROUND,
    surface=GROUND,
    panel=RAISED,
    success=UP,
    error=DOWN,
    variables={"footer-background": "#151a2b", "footer-description-foreground": DIM, "border-blurred": LINE},
)


class WatchApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "arena"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("q", "quit", "Quit"), Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, feed: Feed | None) -> None:
        super().__init__()
        self.playhead = Playhead(feed, following=feed.live) if feed else None
        self.waiting_for = "Waiting for the floor to open"
        self.register_theme(_THEME)
        self.theme = _THEME.name

    def compose(self) -> ComposeResult:
        yield Static(id="waiting")
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        await self.tick()
        self.set_interval(TICK, self.tick)

    async def tick(self) -> None:
        if self.playhead:
            self.playhead.tick()
        if self.is_running and len(self.screen_stack) == 1:
            self.query_one("#waiting", Static).update(Text(self.waiting_for, DIM))
            if self.playhead and self.playhead.timeline.seats and (screen := self.first_screen(self.playhead)):
                await self.push_screen(screen)
        if self.is_running and isinstance(self.screen, LiveScreen):
            self.screen.redraw()

    def first_screen(self, playhead: Playhead) -> LiveScreen | None:
        return FloorScreen(playhead)
