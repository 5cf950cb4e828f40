"""The tables that have company, with their cards."""

from collections import defaultdict
from functools import cache

from rich.cells import cell_len
from rich.text import Text

from arena.viewer.timeline import LOBBY, Place, Seat, Timeline
from arena.viewer.tui import words
from arena.viewer.tui.lines import Lines
from arena.viewer.tui.words import DIM, GOLD, ends, fit

_NARROWEST = 37
_MOST_SEATS = 10
_FELT, _RAIL = "on #11382b", "#3d8a68"


class Tables(Lines):
    def redraw(self, timeline: Timeline, frame: int, only: int | None = None) -> int:
        """Returns the number of tables. `only` is the index of the one place to show."""
        company = defaultdict(list)
        for seat in timeline.seats:
            if (place := seat.place.at(frame)) not in (None, LOBBY) and only in (None, place):
                company[timeline.places[place or LOBBY]].append(seat)
        places = sorted(company, key=lambda place: (-len(company[place]), place.index))
        across = max(1, min(len(places), (self.room + 1) // (_NARROWEST + 1)))
        width = (self.room + 1) // across - 1
        # Each column is a list of (place, line), and the next table goes to the shortest.
        columns: list[list[tuple[Place, int]]] = [[] for _ in range(across)]
        for table in places:
            height = 3 + max(1, len(table.board.at(frame) or ())) + min(len(company[table]), _MOST_SEATS + 1)
            min(columns, key=len).extend((table, line) for line in range(height))

        @cache
        def drawn(place: Place) -> list[Text]:
            return _table(timeline, place, company[place], frame, width)

        def line(row: int) -> Text:
            return Text(" ").join(
                drawn(column[row][0])[column[row][1]] if row < len(column) else Text(" " * width) for column in columns
            )

        if places:
            self.show(max(map(len, columns)), line)
        else:
            self.show(
                1, lambda _: Text("You are not at a table." if only is not None else "Nobody is at a table.", DIM)
            )
        return len(places)


def _table(timeline: Timeline, place: Place, seats: list[Seat], frame: int, width: int) -> list[Text]:
    inner, board = width - 4, place.board.at(frame) or {}
    held = max(words.hand(seat.cards.at(frame) or []).cell_len for seat in seats[:_MOST_SEATS])
    held = max([held, *(min(words.hand(cards).cell_len, 20) - 6 for cards in board.values())])  # no stake follows these
    names = max(6, min(max(cell_len(seat.name) for seat in seats), inner - max(held, 8) - 9, 28))
    rows = [
        Text.assemble("  ", fit(Text(holder, DIM), names), " ", words.hand(cards)) for holder, cards in board.items()
    ]
    rows = rows or [Text()]
    for seat in seats[:_MOST_SEATS]:
        net, bet = seat.net.at(frame), seat.bet.at(frame)
        stake = words.signed(net) if net is not None else Text(f"● {words.chips(bet)}" if bet else "", GOLD)
        mark = Text("▸ " if seat.state.at(frame) == "thinking" else "  ", GOLD)
        name = fit(Text(words.shorten(seat.name, names), seat.color), names)
        rows.append(ends(Text.assemble(mark, name, " ", words.hand(seat.cards.at(frame) or [])), stake, inner))
    if len(seats) > _MOST_SEATS:
        rows.append(Text(f"  and {len(seats) - _MOST_SEATS:,} more", DIM))
    said = place.line.at(frame)
    rows.append(Text("" if said is None else words.brief(timeline.frames.text[said]), "italic #a9cdbb"))

    pot = Text(f" pot {words.chips(chips)} " if (chips := place.pot.at(frame)) else "", f"bold {GOLD}")
    title = Text(f" {words.shorten(words.place_title(place), max(4, inner - pot.cell_len - 2))} ", "bold")
    top = Text.assemble(
        ("╭─", _RAIL), title, ("─" * (inner - title.cell_len - pot.cell_len), _RAIL), pot, ("─╮", _RAIL)
    )
    body = [
        Text.assemble(("│", _RAIL), Text.assemble(" ", fit(row, inner), " ", style=_FELT), ("│", _RAIL)) for row in rows
    ]
    return [top, *body, Text(f"╰{'─' * (width - 2)}╯", _RAIL)]
