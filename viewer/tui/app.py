"""The app of `arena watch`, which only looks."""

import time

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.theme import Theme
from textual.widgets import Footer, Static
from textual.worker import Worker

from arena.viewer.feed import Feed
from arena.viewer.tui.floor_screen import FloorScreen, Reopened
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.replay_screen import LiveScreen, ReplayScreen
from arena.viewer.tui.words import DIM, DOWN, GOLD, GROUND, INK, LINE, RAISED, UP

TICK = 0.2
_REST, _LONGEST_REST = 50, 1.0
"""Beside a live floor, which needs the cores, a drawing is followed by a rest of so many times its cost."""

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
        self._reading: Worker[None] | None = None
        self._rested = 0.0
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.animation_level = "none"  # each step of a gliding scroll would be a frame to draw

    def compose(self) -> ComposeResult:
        yield Static(id="waiting")
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        await self.tick()
        self.set_interval(TICK, self.tick)

    async def tick(self) -> None:
        if self.playhead and self.playhead.feed.is_replaced:  # by another attempt, which is the one that counts
            await self.open(Playhead(self.playhead.feed.afresh(self.playhead.feed.viewer), following=True))
        if self.playhead:
            self.playhead.tick()
            if self.playhead.feed.loading and not (self._reading and self._reading.is_running):
                self._reading = self.run_worker(self._read_ahead(self.playhead))
        if self.is_running and len(self.screen_stack) == 1:
            self.draw_base()
            if self.playhead and self.playhead.timeline.seats and (screen := self.first_screen(self.playhead)):
                await self.push_screen(screen)
        if self.is_running and isinstance(self.screen, LiveScreen):
            self._draw(self.screen)

    def draw_base(self) -> None:
        """The screen under all others."""
        self.query_one("#waiting", Static).update(Text(self.waiting_for, DIM))

    async def open(self, playhead: Playhead | None) -> None:
        """Leave the floor that is on show. The next tick shows this one."""
        self.playhead = None
        if self._reading:
            self._reading.cancel()
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        self.playhead, self._reading = playhead, None

    async def on_reopened(self, message: Reopened) -> None:
        await self.open(message.playhead)
        await self.tick()

    async def action_leave_floor(self) -> None:
        """Only a job has anywhere to go back to."""

    def _draw(self, screen: LiveScreen) -> None:
        feed, now, cpu = screen.playhead.feed, time.monotonic(), time.thread_time()
        if now >= self._rested or not (isinstance(screen, ReplayScreen) and (feed.live or feed.loading)):
            screen.redraw()
            self._rested = now + min(_REST * (time.thread_time() - cpu), _LONGEST_REST) - TICK / 2

    async def _read_ahead(self, playhead: Playhead) -> None:
        await playhead.feed.read_ahead()
        self.call_later(self.tick)

    def first_screen(self, playhead: Playhead) -> LiveScreen | None:
        return FloorScreen(playhead)
