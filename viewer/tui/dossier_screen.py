"""One seat's dossier, in step with the floor."""

from functools import lru_cache

from rich.console import Console
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer, Static

from arena.viewer.dossier import Dossier
from arena.viewer.timeline import Seat
from arena.viewer.tui import words
from arena.viewer.tui.choices import Choices, Chosen
from arena.viewer.tui.dossier_pages import PAGES, Paragraph, remark, until
from arena.viewer.tui.heading import heading
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.replay_screen import ReplayScreen
from arena.viewer.tui.spans import Line, fit, joined
from arena.viewer.tui.standings import net_of, skill_of, state_of
from arena.viewer.tui.words import DIM, DOWN, GOLD, GROUND

_MARGIN = 6


class DossierScreen(ReplayScreen):
    BINDINGS = [
        Binding("escape", "dismiss", "Back"),
        Binding("tab", "turn_page", "Page", priority=True),
        Binding("u", "unfold", "Unfold"),
        *(Binding(str(number), f"open_page({number - 1})", show=False) for number in range(1, len(PAGES) + 1)),
    ]

    def __init__(self, playhead: Playhead, seat: Seat) -> None:
        super().__init__(playhead)
        self._seat, self._dossier = seat, Dossier(playhead.feed, seat)
        self._page = 0
        self._unfolded = False
        self._drawn: object = None

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield Static(id="who")
        yield Choices(classes="panel")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.call_after_refresh(self.action_open_page, 0)

    def draw(self) -> None:
        playhead, seat, panel = self.playhead, self._seat, self.query_one(Choices)
        self.write("#heading", heading(playhead, self.size.width))
        has_news = self._dossier.poll()
        self.write("#who", self._who())
        key = (playhead.frame, playhead.at_end, playhead.feed.skill.final, self._page, self._unfolded, panel.room)
        if not has_news and key == self._drawn:
            return
        self._drawn = key
        page = [*PAGES.values()][self._page](playhead, seat, self._dossier)
        page += [remark(notice, GOLD) for notice in self._dossier.notices]
        page += [remark(error, DOWN)] if (error := seat.error.at(playhead.frame)) else []
        panel.offer([(line, part.frame) for part in page for line in _lines(part, panel.room, self._unfolded)])

    def on_chosen(self, chosen: Chosen[int]) -> None:
        self.playhead.bring_up(chosen.value)
        self.dismiss()

    def _who(self) -> Line:
        playhead, seat, frame = self.playhead, self._seat, self.playhead.frame
        figures: dict[str, Line] = {playhead.timeline.unit: [(words.chips(seat.score.at(frame)), "")]}
        if playhead.timeline.start:
            figures["net"] = net_of(playhead, seat)
        if seat.index in playhead.feed.skill.final:
            figures["skill"] = skill_of(playhead, seat)
        if usage := self._dossier.usage_until(until(playhead)) or seat.usage.at(frame):
            figures |= {"tokens": [(words.compact(usage.tokens), "")], "cost": [(words.dollars(usage.cost), "")]}
        name = (f"{words.shorten(seat.name, self.size.width - 15)}  ", f"bold {seat.color}")
        alias = f"  known as {seat.alias}" if seat.alias else ""
        about = [name, *state_of(playhead, seat), (f"{alias}  {seat.agent} {seat.model}", DIM)]
        numbers = joined(([(f"{label} ", DIM), *value] for label, value in figures.items()), "  ")
        return joined((fit(line, self.size.width - 2) for line in (about, numbers)), "\n")

    def action_open_page(self, page: int) -> None:
        self._page, panel = page, self.query_one(Choices)
        panel.border_title = Text(" ").join(
            Text(f" {index + 1} {name} ", f"bold {GROUND} on {GOLD}" if index == page else DIM)
            for index, name in enumerate(PAGES)
        )
        panel.rewind(follows_end=page < 2)
        self._drawn = None
        self.redraw()

    def action_turn_page(self) -> None:
        self.action_open_page((self._page + 1) % len(PAGES))

    def action_unfold(self) -> None:
        self._unfolded = not self._unfolded
        self.redraw()


def _lines(paragraph: Paragraph, width: int, unfolded: bool) -> list[Line]:
    """What can be chosen takes one line, and a list of thousands then needs no wrapping."""
    if paragraph.frame is None:
        return _wrap(paragraph, width, unfolded)
    return [[(f"{paragraph.margin:>{_MARGIN - 1}} ", DIM), *paragraph.parts]]


@lru_cache(maxsize=1024)
def _wrap(paragraph: Paragraph, width: int, unfolded: bool) -> list[Line]:
    lines = list(Text.assemble(*paragraph.parts).wrap(_CONSOLE, max(10, width - _MARGIN), tab_size=4))
    if not unfolded and (hidden := len(lines) - paragraph.most_lines) > 1:
        lines[paragraph.most_lines :] = [Text(f"… {hidden} more lines (u unfolds)", f"italic {DIM}")]
    margins = [paragraph.margin, *[""] * len(lines)]
    return [[(f"{margin:>{_MARGIN - 1}} ", DIM), *_spans(line)] for margin, line in zip(margins, lines, strict=False)]


def _spans(text: Text) -> Line:
    text.stylize_before(text.style)
    return [(segment.text, segment.style or "") for segment in text.render(_CONSOLE)]


_CONSOLE = Console()
