"""The whole floor: standings, a scene and the log."""

from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.message import Message
from textual.widgets import Footer, Input, Static

from arena.viewer.tui.choices import Chosen
from arena.viewer.tui.dossier_screen import DossierScreen
from arena.viewer.tui.heading import heading
from arena.viewer.tui.log import FloorLog
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.replay_screen import ReplayScreen
from arena.viewer.tui.scene import Scene
from arena.viewer.tui.standings import Standings

WIDE = 140


@dataclass
class Reopened(Message):
    """The app is to show this floor in place of the present one."""

    playhead: Playhead


class FloorScreen(ReplayScreen):
    AUTO_FOCUS = "Standings"
    BINDINGS = [
        Binding("t", "follow", "Table"),
        Binding("v", "see_as", "See as"),
        Binding("l", "toggle_log", "Log"),
        Binding("slash", "filter", "Filter", show=False),
        Binding("tab", "app.focus_next", "Panel", show=False),
        Binding("escape", "back", show=False),
    ]
    _drawn: object = None
    _wants_log = False

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield Static(id="notices")
        with Container(id="floor"):
            with Vertical(id="standings", classes="panel"):
                yield Static(id="titles")
                yield Standings(self.playhead)
            yield Scene(self.playhead)
            with Vertical(id="log", classes="panel"):
                yield FloorLog(self.playhead.timeline)
                yield Input(placeholder="Words to look for; Esc clears", compact=True)
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one("#standings").border_title = "Standings"
        self.query_one("#log").border_title = "Floor log"
        self.query_one("#log").border_subtitle = "/ filters"
        self.query_one(Input).display = False

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """On a narrow screen the panels are stacked, and the one with the focus gets the most room.

        A scene that tells what happens would stand twice there, so it takes turns with the log.
        """
        (width, height), standings = self.size, len(self.playhead.timeline.seats) + 3
        scene, log = self.query_one(Scene), self.query_one("#log")
        take_turns = width < WIDE and scene.tells_events
        scene.display = scene.kind != "none" and not (take_turns and self._wants_log)
        log.display = not take_turns or self._wants_log
        self.set_class(width >= WIDE, "wide")
        self.set_class(scene.tells_events or scene.kind == "result", "absorbing")
        self.query_one(Footer).compact = width < 120
        self.query_one("#floor").set_class(not (scene.display and log.display), "two")
        if self.focused and not all(getattr(node, "display", True) for node in self.focused.ancestors_with_self):
            self.query_one(Standings).focus()
        rows: list[object]
        if not (scene.display and log.display):
            rows = [min(standings, height // 4 if scene.tells_events else height // 2), "1fr"]
        elif width >= WIDE:
            rows = [min(standings, int(height * 0.6)), "1fr"]
        elif scene.has_focus_within:
            rows = [min(standings, height // 4), "1fr", height // 6]
        elif isinstance(self.focused, FloorLog | Input):
            rows = [min(standings, height // 4), height // 4, "1fr"]
        elif scene.kind == "result":
            rows = [min(standings, int(height * 0.3)), "1fr", max(3, height // 8)]
        else:
            rows = [min(standings, int(height * 0.42)), "5fr", "3fr"]
        self.query_one("#floor").styles.grid_rows = [str(row) for row in rows]
        self.call_after_refresh(self.redraw)

    def draw(self) -> None:
        playhead, notices = self.playhead, self.query_one("#notices", Static)
        self.write("#heading", heading(playhead, self.size.width))
        waits = playhead.timeline.floor.waits.at(playhead.frame)
        if (said := "\n".join(filter(None, [*playhead.feed.notices, waits]))) != str(notices.content):
            notices.update(Text(said))
            notices.display = bool(said)
        self.query_one(FloorLog).redraw(playhead.frame)
        standings, scene, feed = self.query_one(Standings), self.query_one(Scene), playhead.feed
        moment = playhead.frame, playhead.at_end, feed.loading, feed.is_stalled, id(feed.skill)
        if (key := (moment, playhead.place, standings.picked, standings.size, scene.sizes)) != self._drawn:
            self._drawn, kind = key, scene.kind
            self.write("#titles", standings.redraw())
            scene.redraw(standings.picked)
            if scene.kind != kind:
                self._arrange()

    def on_standings_opened(self, message: Standings.Opened) -> None:
        self.app.push_screen(DossierScreen(self.playhead, message.seat))

    def on_chosen(self, chosen: Chosen[int]) -> None:
        self.playhead.bring_up(chosen.value)
        self._show_log(False)

    def action_follow(self) -> None:
        """The table of the seat that is selected."""
        playhead = self.playhead
        playhead.place = None if playhead.place else self.query_one(Scene).place_near(self.query_one(Standings).picked)
        self._show_log(False)

    def action_see_as(self) -> None:
        seat = self.query_one(Standings).picked
        self.post_message(Reopened(self.playhead.seen_by(None if seat.id == self.playhead.feed.viewer else seat)))

    def action_toggle_log(self) -> None:
        self._show_log(not isinstance(self.focused, FloorLog | Input))

    def _show_log(self, wanted: bool) -> None:
        self._wants_log = wanted
        self._arrange()
        self.query_one(FloorLog if wanted else Standings).focus()

    def action_filter(self) -> None:
        self._show_log(True)
        self.query_one(Input).display = True
        self.query_one(Input).focus()

    def action_back(self) -> None:
        if self.query_one(Input).display:
            self.query_one(Input).value = ""
            self.on_input_submitted()
        elif self.playhead.place:
            self.action_follow()
        else:
            self.app.call_later(self.app.run_action, "leave_floor")

    def on_input_changed(self, message: Input.Changed) -> None:
        self.query_one(FloorLog).filter(message.value)
        self.redraw()

    def on_input_submitted(self) -> None:
        self.query_one(Standings).focus()
        self.query_one(Input).display = bool(self.query_one(Input).value)
