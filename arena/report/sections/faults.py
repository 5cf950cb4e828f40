"""Illegal moves, and what else went wrong for a seat."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from matplotlib.ticker import FuncFormatter, MaxNLocator

from arena.records.events import Json
from arena.report.canvas import COLOURS, TICKS, Canvas, note_rows
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject, own_seats
from arena.report.wording import percent

_ENDINGS = {"idle": "Ended idle", "timeout": "Hit deadline", "budget": "Spent budget"}


class _Tries(NamedTuple):
    row: Json
    total: int


def faults(subject: Subject) -> Section | None:
    chosen = defaultdict[str, int](int)
    for seat in (seat for floor in subject.league.floors for seat in own_seats(floor)):
        chosen[seat.entry] += seat.moves - (seat.forced_moves or 0)
    tries = {
        row["agent"]: _Tries(row, chosen[row["agent"]] + (row["illegal_moves"] or 0) + (row["unreadable_replies"] or 0))
        for row in subject.rows
        if row["illegal_rate"] is not None
    }
    rows = [_moves(row, tries.get(row["agent"])) | _troubles(subject, row) for row in subject.rows]
    what = "Illegal moves and unreadable replies, as a share of all tries at a move."
    caption = f"{what} " * bool(tries) + "The counts cover every floor that ended, whether or not it is ranked."
    if len((table := Table.of("faults", caption, rows)).columns) == 1:
        return None
    is_flawed = any(row["illegal_rate"] for row in subject.rows)
    charts = [Chart("illegal-moves", what, partial(_draw, list(tries.values())))] if is_flawed else []
    notes = []
    if tries and not is_flawed:
        notes.append("No illegal move or unreadable reply was counted.")
    if any(row["illegal_rate"] is None and chosen[row["agent"]] for row in subject.rows):
        notes.append("The first release of arena did not count illegal moves, so an agent in its jobs has no rate.")
    return Section("Illegal moves and failures" if tries else "Failures", notes, charts, [table])


def _moves(row: Json, tries: _Tries | None) -> dict[Column, str | None]:
    return {
        AGENT: row["agent"],
        Column("Tries"): f"{tries.total:,}" if tries else None,
        Column("Illegal"): f"{row['illegal_moves']:,}" if tries else None,
        Column("Unreadable"): f"{row['unreadable_replies'] or 0:,}" if tries else None,
        Column("Rate"): percent(row["illegal_rate"], 1),
    }


def _troubles(subject: Subject, row: Json) -> dict[Column, str | None]:
    """Those that some agent had."""

    def counts(row: Json) -> dict[str, int]:
        endings = {title: row["outcomes"].get(outcome, 0) for outcome, title in _ENDINGS.items()}
        return {"Late turns": row["turn_timeouts"], **endings, "Errors": row["errors"]}

    had = {title for other in subject.rows for title, count in counts(other).items() if count}
    return {Column(title): f"{count:,}" for title, count in counts(row).items() if title in had}


def _draw(tries: list[_Tries], canvas: Canvas) -> None:
    [axes] = canvas.panels([row["agent"] for row, _ in tries], extra=0.6)
    illegal = [100 * row["illegal_moves"] / count for row, count in tries]
    unreadable = [100 * (row["unreadable_replies"] or 0) / count for row, count in tries]
    bars = [
        axes.barh(range(len(tries)), illegal, 0.6, color=COLOURS[0]),
        axes.barh(range(len(tries)), unreadable, 0.6, illegal, color=COLOURS[1]),
    ]
    axes.set_xlim(0, 105 * max(row["illegal_rate"] for row, _ in tries))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{TICKS(share)}%"))
    axes.set_xlabel("Share of tries at a move")
    note_rows(axes, [f"{row['illegal_rate']:.1%} of {count:,}" for row, count in tries])
    canvas.legend(bars, ["Illegal move", "Unreadable reply"])
