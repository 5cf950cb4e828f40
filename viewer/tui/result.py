"""How the floor ended, as lines."""

from arena.viewer.result import Figures, Result
from arena.viewer.timeline import Timeline
from arena.viewer.tui.columns import in_columns
from arena.viewer.tui.spans import Line, wrap
from arena.viewer.tui.words import DIM, DOWN, GOLD, UP, brief

_MOST_BY_GAME = 20
"""Seats."""


def result_lines(result: Result, timeline: Timeline, room: int) -> list[Line]:
    """The ranking comes first, since a small screen shows little more."""
    columns = [name for name in result.columns if room >= 90 or name != "Rounds"]
    names: dict[int, Line] = {seat.index: [(brief(seat.name), seat.color)] for seat in timeline.seats}
    head: list[Line] = [[(title.lower(), DIM)] for title in ("#", "Seat", *columns)]
    rows: list[list[Line]] = [
        [[(row.rank, DIM)], names[row.seat], *_cells(row.figures, columns)] for row in result.rows
    ]
    lines: list[Line] = [*wrap([(result.headline, f"bold {GOLD}")], room), *in_columns([head, *rows], room, [1], 1)]
    for row in result.rows:
        lines += wrap([*names[row.seat], (f": {row.error}", DOWN)], room) if row.error else []
        if row.output:
            lines.append([("The verifier's output for ", "bold"), *names[row.seat]])
            lines += (part for line in row.output.expandtabs().split("\n") for part in wrap([(line, "")], room))
    lines += (part for sentence in result.sentences for part in wrap([(sentence, DIM)], room))
    if games := [(row.seat, *game) for row in result.rows[:_MOST_BY_GAME] for game in row.games.items()]:
        columns = list(games[0][2])
        head = [[(title.lower(), DIM)] for title in ("Seat", result.part, *columns)]
        rows = [[names[seat], [(game, "")], *_cells(figures, columns)] for seat, game, figures in games]
        some = f", for the first {_MOST_BY_GAME} seats" if len(result.rows) > _MOST_BY_GAME else ""
        lines += [[], [(f"By {result.part}{some}", "bold")], *in_columns([head, *rows], room, [0, 1], 1)]
    return lines


def _cells(figures: Figures, columns: list[str]) -> list[Line]:
    parts = (figures.get(column, "").partition(" ± ") for column in columns)
    return [[(value, {"+": UP, "-": DOWN}.get(value[:1], "")), (sign + error, DIM)] for value, sign, error in parts]
