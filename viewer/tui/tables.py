"""The tables that have company, with their cards."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache
from math import inf

from rich.cells import cell_len

from arena.viewer.timeline import LOBBY, Place, Seat, Timeline
from arena.viewer.tui import words
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.spans import Line, ends, fit, joined, over, width_of
from arena.viewer.tui.words import DIM, GOLD, INK

_NARROWEST, _NARROWEST_HAND = 37, 46
_MOST_SEATS = 10
_FELT, _RAIL = "on #11382b", "#3d8a68"


class Tables(Lines):
    def redraw(self, timeline: Timeline, frame: int, only: int | None = None) -> int:
        """Returns the number of tables. `only` is the index of the one place to show."""
        company = defaultdict(list)
        for seat in (*timeline.seats, *timeline.guests):
            if (place := seat.place.at(frame)) is not None and place != LOBBY and only in (None, place):
                company[place].append(seat)
        if not company:
            self.show(1, lambda _: [("Nobody is at a table." if only is None else "You are not at a table.", DIM)])
            return 0
        # By the number of seats, which never changes: a few get wide tables, and many get as many as fit.
        wanted = 1 + 4 * len(timeline.seats) // max(1, self.size.height)
        has_hands = any(seats[0].stack.at(frame) is not None for seats in company.values())
        narrowest = _NARROWEST_HAND if has_hands else _NARROWEST
        across = max(1, min(len(company), wanted, (self.room + 1) // (narrowest + 1)))
        width = (self.room + 1) // across - 1
        # The fullest table comes first, and each goes to the shortest column.
        heights = [0] * across
        columns: list[list[tuple[int, int]]] = [[] for _ in range(across)]
        for _, place in sorted([(-len(seats), place) for place, seats in company.items()]):
            shortest, board = heights.index(top := min(heights)), timeline.places[place].board.at(frame)
            columns[shortest].append((top, place))
            heights[shortest] += 3 + (len(board) if board else 1) + min(len(company[place]), _MOST_SEATS + 1)

        @cache
        def drawn(place: int) -> list[Line]:
            return table_lines(timeline, timeline.places[place], company[place], frame, width)

        def part(column: int, row: int) -> Line:
            if row >= heights[column]:
                return [(" " * width, "")]
            top, place = columns[column][bisect_right(columns[column], row, key=lambda table: table[0]) - 1]
            return drawn(place)[row - top]

        self.show(max(heights), lambda row: joined(part(column, row) for column in range(across)))
        return len(company)


def table_lines(
    timeline: Timeline, place: Place, seats: list[Seat], frame: int, width: int, *, caption: bool = True
) -> list[Line]:
    inner = width - 4
    shown = sorted(seats, key=lambda seat: inf if (chair := seat.chair.at(frame)) is None else chair)[:_MOST_SEATS]
    stacks = ["" if (left := seat.stack.at(frame)) is None else words.chips(left) for seat in shown]
    positions = [seat.position.at(frame) or "" for seat in shown]
    lead, behind = (
        widest and widest + 1 for widest in (max(map(len, column), default=0) for column in (positions, stacks))
    )
    board = {holder: words.hand(cards) for holder, cards in (place.board.at(frame) or {}).items()}
    hands = [words.hand(seat.cards.at(frame) or ()) for seat in shown]
    held = max(
        [0, *map(width_of, hands), *(min(width_of(cards), 20) - 6 for cards in board.values())]
    )  # no stake follows
    names = max(
        6, min(max((cell_len(seat.name) for seat in shown), default=0), inner - max(held, 8) - 9 - lead - behind, 28)
    )
    rows: list[Line] = [
        [
            (" " * (2 + lead), ""),
            *fit([(holder, DIM)], max(5, min(names + behind, inner - 18 - lead))),
            (" ", ""),
            *cards,
        ]
        for holder, cards in board.items()
    ]
    rows = rows or [[]]
    for seat, cards, position, stack in zip(shown, hands, positions, stacks, strict=True):
        net, bet = seat.net.at(frame), seat.bet.at(frame)
        stake = words.signed(net) if net is not None else (f"● {words.chips(bet)}" if bet else "", GOLD)
        mark = ("▸ " if seat.state.at(frame) == "thinking" else "  ", GOLD)
        has_folded = seat.cards.at(frame) == ()
        name = fit([(words.shorten(seat.name, names), DIM if has_folded else seat.color)], names)
        label = (position.ljust(lead), f"bold {INK}" if position == "BTN" else DIM)
        held_cards = [("folded", DIM)] if has_folded and stack else cards
        rows.append(ends([mark, label, *name, (stack.rjust(behind), ""), (" ", ""), *held_cards], [stake], inner))
    if len(seats) > _MOST_SEATS:
        rows.append([(f"  and {len(seats) - _MOST_SEATS:,} more", DIM)])
    if caption:
        said = place.line.at(frame)
        rows.append([("" if said is None else words.brief(timeline.frames.text[said]), "italic #a9cdbb")])

    pot = f" pot {words.chips(chips)} " if (chips := place.pot.at(frame)) else ""
    title = f" {words.shorten(words.place_title(place), max(4, inner - len(pot) - 2))} "
    rail = "─" * (inner - cell_len(title) - len(pot))
    top: Line = [("╭─", _RAIL), (title, "bold"), (rail, _RAIL), (pot, f"bold {GOLD}"), ("─╮", _RAIL)]
    body = [[("│", _RAIL), *over(_FELT, [(" ", ""), *fit(row, inner), (" ", "")]), ("│", _RAIL)] for row in rows]
    return [top, *body, [(f"╰{'─' * (width - 2)}╯", _RAIL)]]
