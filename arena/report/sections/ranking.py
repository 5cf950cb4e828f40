"""The leaderboard."""

from functools import partial

from arena.ranking.sentences import verdicts
from arena.records.events import Json
from arena.report.canvas import Canvas, note_rows, plot_intervals
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject
from arena.report.wording import bounds, decimals, number, percent

_MOST_COMPARED = 8
"""With more agents, only the head-to-head table says how neighbours compare."""


def ranking(subject: Subject) -> Section:
    places = decimals(row["skill"] for row in subject.rows)
    caption = f"{subject.axis}, best first"
    if subject.has_intervals:
        caption += ", with 95% intervals." + _has_ranges(subject) * (
            " A rank is the range of places that the comparisons of all pairs leave open, at 95% for all at once."
        )
    else:
        caption += f". There are no intervals, since they take at least two {subject.sample}s"
        caption += " of each game." if len(subject.games) > 1 else "."
    cells = (_cells(subject, at, row, places) for at, row in enumerate(subject.rows, 1))
    table = Table.of("ranking", caption + _about_wins(subject), cells)
    figure = f"{subject.axis}." + " The bars are 95% intervals." * subject.has_intervals
    charts = [Chart("ranking", figure, partial(_draw, subject))] if subject.placed else []
    is_compared = subject.has_intervals and len(subject.rows) <= _MOST_COMPARED
    compared = [subject.rows] if is_compared else [[row] for row in subject.rows]
    sentences = [sentence for rows in compared for sentence in verdicts(rows)]
    return Section("Ranking", charts=charts, tables=[table], findings=sentences)


def _cells(subject: Subject, at: int, row: Json, places: int) -> dict[Column, str | None]:
    is_bot = subject.league.agents.get(row["agent"], {}).get("agent") == "bot"
    return {
        Column("#"): None if row["skill"] is None else str(at),
        AGENT: row["agent"],
        Column("Model", "name"): f"{row['model'] or 'default'} (bot)" if is_bot else row["model"],
        Column(subject.measure): None if row["skill"] is None else number(row["skill"], places),
        Column("95% interval"): bounds(row, places),
        Column("Rank"): _rank(row) if _has_ranges(subject) else None,
        Column("Win rate"): percent(row["win_rate"]),
        Column("Floors"): f"{row['floors']:,}",
        Column(f"{subject.sample.title()}s"): f"{row['sets']:,}",
    }


def _about_wins(subject: Subject) -> str:
    games = (game for row in subject.rows for game in row["games"] if game["win_rate"] is not None)
    names = list(dict.fromkeys(subject.title_of(game["game"]) for game in games))
    where = f" is the mean over {', '.join(names)}, and" if len(subject.games) > 1 else ""
    return f" The win rate{where} counts a draw as half." if names else ""


def _has_ranges(subject: Subject) -> bool:
    return subject.has_intervals and len(subject.placed) > 1


def _rank(row: Json) -> str | None:
    return row["rank_low"] and "–".join(map(str, sorted({row["rank_low"], row["rank_high"]})))


def _draw(subject: Subject, canvas: Canvas) -> None:
    label = canvas.text(subject.axis, 30, lines=3)
    extra = 0.42 + 0.12 * label.count("\n") + 0.12 * _has_ranges(subject)
    [axes] = canvas.panels([row["agent"] for row in subject.placed], extra=extra)
    plot_intervals(axes, subject.placed)
    axes.set_xlabel(label)
    if _has_ranges(subject):
        note_rows(axes, [_rank(row) or "" for row in subject.placed], "Rank")
