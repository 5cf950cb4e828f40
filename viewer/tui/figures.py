"""A board and an order book, as lines."""

from bisect import bisect_right
from itertools import zip_longest

from rich.cells import cell_len

from arena.viewer.timeline import Board, Orders, Place, Seat
from arena.viewer.tui import words
from arena.viewer.tui.spans import Line, ends, fit, wrap
from arena.viewer.tui.words import DIM, DOWN, GOLD, LINE, UP


def board_lines(place: Place, seats: list[Seat], frame: int, room: int) -> list[Line]:
    """A grid where the world gives one, or else the game's own text, for all or as each seat sees it."""
    lines: list[Line] = []
    if grid := place.grid.at(frame):
        colors = {seat.role.at(frame): seat.color for seat in seats}
        lines += _grid(grid, colors)
    texts = [(None, place.diagram.at(frame)), *((seat, seat.diagram.at(frame)) for seat in seats)]
    for seat, text in texts:
        if text:
            lines += [[(f"As {words.brief(seat.name)} sees it", f"bold {seat.color}")]] if seat else []
            lines += (part for line in text.split("\n") for part in wrap([(line, "")], room))
    return lines


def _grid(grid: Board, colors: dict[str | None, str]) -> list[Line]:
    size = max((cell_len(text) for row in (*grid.cells, grid.columns) for text in row), default=1) or 1
    size = size + 2 if size == 1 and len(grid.columns) <= 12 and grid.shape == "square" else size + 1
    margin = max(map(cell_len, grid.rows), default=0) + 1
    lines: list[Line] = [[(" " * margin + "".join(name.center(size) for name in grid.columns), DIM)]]
    for number, (name, row) in enumerate(zip(grid.rows, grid.cells, strict=True)):
        line: Line = [(" " * (number * size // 2 if grid.shape == "hex" else 0) + name.rjust(margin - 1) + " ", DIM)]
        for column, text in enumerate(row):
            style = f"bold {colors.get(text, '')}" if text else DIM
            line.append(
                ((text or "·").center(size), f"{style} on {LINE}" if (number, column) in grid.changed else style)
            )
        lines.append(line)
    return lines


def market_lines(place: Place, frame: int, room: int) -> list[Line]:
    bids, asks = place.book.at(frame) or ((), ())
    half, made = (room - 2) // 2, bisect_right(place.price.frames, frame)
    prices = [price or 0 for price in place.price.values[max(0, made - room) : made]]
    lines: list[Line] = [[("No trade yet", DIM)], []]
    if prices:
        span = f"  of {words.chips(min(prices))} to {words.chips(max(prices))}"
        last: Line = [("Last trade ", DIM), (words.chips(prices[-1]), f"bold {GOLD}"), (span, DIM)]
        lines = [last, [(words.sparkline(prices), GOLD)]]
    lines.append([*fit([("Bids", "bold")], half, "right"), ("  ", ""), ("Asks", "bold")])
    for bid, ask in zip_longest(_orders(bids, half, UP), _orders(asks, half, DOWN)):
        left = ends(bid[0], bid[1], half) if bid else fit([], half)
        lines.append([*left, ("  ", ""), *(ends(ask[1], ask[0], half) if ask else [])])
    return lines


def _orders(orders: Orders, room: int, color: str) -> list[tuple[Line, Line]]:
    prices = [(name, words.chips(price)) for name, price in orders]
    return [([(words.shorten(name, room - len(price) - 1), DIM)], [(price, f"bold {color}")]) for name, price in prices]
