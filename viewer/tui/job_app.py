"""The app of `arena watch JOB`: the leaderboard and the floors, each of which can be opened."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Footer, Static

from arena.errors import InputError
from arena.records.events import Json
from arena.records.text import one_line
from arena.viewer.job import FloorCard, JobFeed, JobSummary
from arena.viewer.tui import words
from arena.viewer.tui.app import WatchApp
from arena.viewer.tui.choices import Choices, Chosen
from arena.viewer.tui.columns import in_columns
from arena.viewer.tui.heading import BRAND
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.spans import Line, as_text, fit, joined, wrap
from arena.viewer.tui.words import DIM, DOWN, GOLD, UP

REFRESH = 1.0
_STATE_STYLES = {"finished": UP, "live": f"bold {GOLD}", "planned": DIM, "partial": GOLD}


class JobApp(WatchApp):
    AUTO_FOCUS = "Choices"

    def __init__(self, job: JobFeed) -> None:
        super().__init__(None)
        self._job = job
        self._summary: JobSummary | None = None
        self._drawn: object = None

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield Static(id="notices")
        yield Lines(id="leaderboard", classes="panel")
        yield Choices(id="floors", classes="panel")
        yield Footer(compact=True)

    def on_ready(self) -> None:
        self.run_worker(self._follow())

    async def _follow(self) -> None:
        while True:
            if len(self.screen_stack) == 1:
                self._summary = await asyncio.to_thread(self._job.summary)
            await asyncio.sleep(REFRESH)

    def draw_base(self) -> None:
        board, floors = self.query_one("#leaderboard", Lines), self.query_one(Choices)
        if not (job := self._summary) or self._drawn == (key := (job, self.size, floors.room, self.playhead)):
            return
        self._drawn = key
        title = [*BRAND, (f"{words.shorten(job.title, 30)}  ", "bold"), _state(job.state), (f"  {job.progress}", DIM)]
        self.query_one("#heading", Static).update(as_text(fit(title, self.size.width)))
        notices = self.query_one("#notices", Static)
        notices.update(Text(said := "\n".join(job.notices + [self.waiting_for] * bool(self.playhead))))
        notices.display = bool(said)
        lines = _leaderboard(job, floors.room)
        board.border_title = "Leaderboard" if job.state == "finished" else "Leaderboard so far"
        board.display, board.styles.height = bool(lines), min(len(lines) + 2, self.size.height // 2)
        board.show(len(lines), lines.__getitem__)
        playing = sum(card.state == "live" for card in job.floors)
        floors.border_title = f"Floors ({playing:,} in play)" if playing else "Floors"
        floors.border_subtitle = "Esc comes back from a floor"
        labels = in_columns([*map(_label, job.floors)], 10_000, range(3), 0) if job.floors else []
        rows = [[*label, ("  ", ""), *_about(card)] for label, card in zip(labels, job.floors, strict=True)]
        floors.offer([(row, card.name if card.opens else None) for row, card in zip(rows, job.floors, strict=True)])

    async def on_chosen(self, chosen: Chosen[object]) -> None:
        if isinstance(chosen.value, str):
            try:
                (feed := self._job.feed(chosen.value)).poll(1)
            except InputError as error:
                self.notify(str(error), markup=False)
            else:
                await self.open(Playhead(feed, following=feed.live or feed.is_stalled))

    async def action_leave_floor(self) -> None:
        await self.open(None)


def _state(state: str) -> tuple[str, str]:
    return state, _STATE_STYLES.get(state, DOWN)


def _label(card: FloorCard) -> list[Line]:
    return [[(words.shorten(card.name, 28), "bold")], [_state(card.state)], [(words.shorten(card.game, 24), DIM)]]


def _about(card: FloorCard) -> Line:
    seats: list[Line] = [
        [(words.brief(seat.name), seat.color), *([(" ", ""), words.signed(seat.figure, 1)] if card.measure else [])]
        for seat in card.seats
    ]
    seats += [[(f"and {card.count - len(seats):,} more", DIM)]] * (card.count > len(seats))
    seats += [[(f"({card.measure})", DIM)]] * bool(card.measure)
    return [(card.error, DOWN)] if card.error else joined(seats, "  ")


def _leaderboard(job: JobSummary, room: int) -> list[Line]:
    if not job.leaderboard:
        return []
    unit = one_line(job.leaderboard[0]["unit"])
    head: list[Line] = [
        [(title, DIM)] for title in ("place", "agent", "mean", "95% interval", "floors", "errors", "cost")
    ]
    lines = in_columns([head, *map(_agent, job.leaderboard)], room, [1], 1)
    sentences = [f"The mean is in {unit}." if unit != "reward" else "The mean is of the reward.", *job.verdicts]
    return lines + [part for sentence in sentences for part in wrap([(sentence, DIM)], room)]


def _agent(row: Json) -> list[Line]:
    best, worst = row.get("rank_low"), row.get("rank_high")
    place = words.UNKNOWN if best is None else str(best) if best == worst else f"{best} to {worst}"
    span = "unknown" if row["low"] is None else f"{row['low']:+,.2f} to {row['high']:+,.2f}"
    counts: list[Line] = [
        [(text, "")] for text in (f"{row['floors']:,}", f"{row['errors']:,}", words.dollars(row["cost_usd"]))
    ]
    return [[(place, DIM)], [(one_line(row["agent"]), "bold")], [words.signed(row["skill"])], [(span, "")], *counts]
