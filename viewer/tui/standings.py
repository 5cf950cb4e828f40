"""Who is ahead."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len
from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.message import Message

from arena.viewer.timeline import LOBBY, Seat, Usage
from arena.viewer.tui import words
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.playhead import Playhead
from arena.viewer.tui.spans import Line, fit, joined
from arena.viewer.tui.words import DIM, DOWN, STATE_COLORS

_GAP = " "
_NO_USAGE = Usage(None, None, None)


@dataclass
class _Column:
    title: str
    width: int
    cell: Callable[[Seat], Line]
    side: Literal["left", "right"] = "right"


def state_of(playhead: Playhead, seat: Seat) -> Line:
    return [(state := playhead.state_of(seat), STATE_COLORS.get(state, DOWN))]


def skill_of(playhead: Playhead, seat: Seat) -> Line:
    sheet = playhead.feed.skill
    final = sheet.final.get(seat.index) if playhead.at_end else None
    return words.estimate(sheet.at(seat, playhead.frame), final.stderr if final else None)


def net_of(playhead: Playhead, seat: Seat) -> Line:
    score, start = seat.score.at(playhead.frame), playhead.timeline.start
    return [words.signed(None if score is None or start is None else score - start)]


class Standings(Lines):
    BINDINGS = [
        Binding("enter", "open", "Dossier"),
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move(-15)", show=False),
        Binding("pagedown", "move(15)", show=False),
    ]

    @dataclass
    class Opened(Message):
        seat: Seat

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self._longest = max([4, *(cell_len(seat.name) for seat in playhead.timeline.seats)])
        self._longest_alias = max((cell_len(seat.alias) for seat in playhead.timeline.seats), default=0)
        self._order: list[Seat] = []
        self._picked = next((seat for seat in playhead.timeline.seats if seat.id == playhead.feed.viewer), None)
        """The cursor keeps to a seat as its rank changes. Until one is picked it is on the leader."""

    @property
    def picked(self) -> Seat:
        return self._picked or (self._order or self._playhead.timeline.seats)[0]

    def redraw(self) -> Line:
        """Returns the line of column titles."""
        frame = self._playhead.frame
        behind = {seat: -(seat.score.at(frame) or 0) for seat in self._playhead.timeline.seats}
        self._order = order = sorted(behind, key=behind.__getitem__)
        columns = self._columns(lambda seat: 1 + bisect_left(order, behind[seat], key=behind.__getitem__))

        def line(row: int) -> Line:
            cells = joined((fit(column.cell(order[row]), column.width, column.side) for column in columns), _GAP)
            return self.highlighted(cells) if order[row] is self.picked else cells

        self.show(len(order), line)
        return joined((fit([(column.title, DIM)], column.width, column.side) for column in columns), _GAP)

    def _columns(self, rank_of: Callable[[Seat], int]) -> list[_Column]:
        """Those that have something to say. What room is left goes to names, aliases, the trend and places."""
        playhead, frame, seats = self._playhead, self._playhead.frame, self._order
        ends = [*seats[:1], *seats[-1:]]
        is_known = playhead.feed.viewer is None or all(seat.score.at(frame) is not None for seat in seats)
        rank = _Column("#", len(str(len(seats))), lambda seat: [(str(rank_of(seat)) * is_known, DIM)])
        name = _Column("seat", 0, lambda seat: [(words.shorten(seat.name, name.width), seat.color)], "left")
        chips_width = max(
            [8, len(playhead.timeline.unit), *(len(f"{seat.score.at(frame) or 0:,.2f}") for seat in ends)]
        )
        chips = _Column(playhead.timeline.unit, chips_width, lambda seat: [(words.chips(seat.score.at(frame)), "bold")])
        net = _Column("net", chips_width + 1, lambda seat: net_of(playhead, seat))
        trend = _Column(" trend", 9, lambda seat: self._trend(seat, trend.width - 2), "left")
        where = _Column(" place", 0, self._where, "left")
        columns = [rank, name, chips, net] if playhead.timeline.start else [rank, name, chips]
        if playhead.feed.skill.final:
            columns.append(_Column("skill", 11 if playhead.at_end else 7, lambda seat: skill_of(playhead, seat)))
        columns += [
            trend,
            _Column("state", 11 if playhead.at_end else 8, lambda seat: state_of(playhead, seat), "left"),
        ]
        if any(seat.faults.frames for seat in seats):
            columns.append(_Column("illegal", 7, lambda seat: [(f"{sum(seat.faults.at(frame) or ()):,.0f}", DIM)]))
        if any(seat.usage.frames for seat in seats):
            columns += [
                _Column("tokens", 6, lambda seat: [(words.compact((seat.usage.at(frame) or _NO_USAGE).tokens), "")]),
                _Column("cost", 7, lambda seat: [(words.dollars((seat.usage.at(frame) or _NO_USAGE).cost), "")]),
            ]
        spare = self.room - sum(column.width + len(_GAP) for column in columns) + len(_GAP)
        if spare < min(self._longest, 16) and net in columns:
            columns.remove(net)
            spare += net.width + len(_GAP)
        name.width = max(4, min(self._longest, spare, 36))
        spare -= name.width
        if 0 < (alias_width := self._longest_alias) < spare:
            columns.insert(2, _Column("alias", alias_width, lambda seat: [(seat.alias, DIM)], "left"))
            spare -= alias_width + len(_GAP)
        trend.width += (more := max(0, min(spare, 17 if spare > 40 else 5)))
        if (where_width := spare - more - len(_GAP)) >= 12:
            where.width = where_width
            columns.append(where)
        return columns

    def _trend(self, seat: Seat, points: int) -> Line:
        frames = (self._playhead.frame * point // (points - 1) for point in range(points))
        start = self._playhead.timeline.start or 0
        scores = [start if (score := seat.score.at(frame)) is None else score for frame in frames]
        return [(f" {words.sparkline(scores)}", seat.color)]

    def _where(self, seat: Seat) -> Line:
        place = seat.place.at(self._playhead.frame)
        title = "" if place is None else words.place_title(self._playhead.timeline.places[place])
        return [(f" {title}", DIM if place == LOBBY else "")]

    def action_move(self, rows: int) -> None:
        if self._order:
            row = max(0, min(self._order.index(self.picked) + rows, len(self._order) - 1))
            self._picked = self._order[row]
            self.scroll_to_region(Region(0, row, 1, 1), animate=False, immediate=True)
            self.redraw()

    def action_open(self) -> None:
        if self._order:
            self.post_message(self.Opened(self.picked))

    def on_click(self, event: events.Click) -> None:
        if (row := self.row_at(event)) is not None:
            self._picked = self._order[row]
            self.redraw()
            self.action_open()
