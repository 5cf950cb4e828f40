"""The ranking taken apart: by game or task, by role, and the figures that a world reports of its floors."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean

from arena.ranking.outcomes import mean_outcomes
from arena.records.events import Json
from arena.report.canvas import Canvas, plot_intervals
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject
from arena.report.wording import bounds, decimals, estimate, number, percent


def games(subject: Subject) -> Section | None:
    if subject.league.is_tasks:
        return Section("Task by task", tables=[_by_task(subject)])
    charts, tables = [], list[Table]()
    if len(subject.games) > 1:
        caption = "Each game's result, with a 95% interval where there are enough sets. Each panel has its own scale."
        charts.append(Chart("games", caption, partial(_draw, subject)))
        tables += _by_game(subject)
    tables += [*_by_role(subject), *_outcomes(subject)]
    return Section("Game by game" if charts else "The game in detail", charts=charts, tables=tables) if tables else None


def _results(subject: Subject, game: str | None) -> list[Json | None]:
    return [next((result for result in row["games"] if result["game"] == game), None) for row in subject.rows]


def _unit(subject: Subject, game: str | None) -> str:
    return "mean reward" if (unit := subject.floors_of(game)[0].cell.unit) == "reward" else unit


def _by_game(subject: Subject) -> Iterator[Table]:
    cells: list[dict[Column, str | None]] = [{AGENT: agent} for agent in subject.agents]
    units = defaultdict(list)
    for game in subject.games:
        results, title = _results(subject, game), subject.title_of(game)
        places = decimals(result["skill"] for result in results if result)
        units[_unit(subject, game)].append(title)
        for row, result in zip(cells, results, strict=True):
            row[Column(title)] = estimate(result, "skill", places) if result else None
    told = "; ".join(f"{unit} ({', '.join(titles)})" for unit, titles in units.items())
    yield Table.of("games", f"Each game's result, with any 95% interval in brackets. The units are {told}.", cells)
    if subject.league.in_points:
        caption = "Each game's result in points. An agent's score is the mean of its row."
        yield Table.of("points", caption, _across_games(subject, lambda result: number(result["points"])))
    if any(row["win_rate"] is not None for row in subject.rows):
        caption = "The win rate in each game that is won or lost. A draw counts as half."
        yield Table.of("wins", caption, _across_games(subject, lambda result: percent(result["win_rate"])))


def _across_games(subject: Subject, cell: Callable[[Json], str | None]) -> Iterator[dict[Column, str | None]]:
    for row in subject.rows:
        cells = dict.fromkeys(subject.games) | {result["game"]: cell(result) for result in row["games"]}
        yield {AGENT: row["agent"]} | {Column(subject.title_of(game)): text for game, text in cells.items()}


def _by_task(subject: Subject) -> Table:
    rewards = defaultdict(list)
    for floor in subject.floors:
        for seat in floor.run.floor.results:
            if (reward := floor.run.floor.reward.get(seat.seat)) is not None:
                rewards[floor.cell.task, seat.entry].append(reward)
    rows = [
        [str(task)]
        + [f"{number(fmean(own))} ({len(own)})" if (own := rewards[task, agent]) else "–" for agent in subject.agents]
        for task in dict.fromkeys(floor.cell.task for floor in subject.floors)
    ]
    caption = "The mean reward on each task, with the number of scored attempts in parentheses."
    return Table("tasks", caption, [Column("Task", "name"), *map(Column, subject.agents)], rows)


def _by_role(subject: Subject) -> Iterator[Table]:
    if roles := sorted({result["role"] for row in subject.rows for result in row.get("roles", ())}):
        rows = (
            {AGENT: row["agent"]}
            | {Column(f"As {role}"): None for role in roles}
            | {Column(f"As {r['role']}"): f"{estimate(r, 'score')} ({r['rounds']:,})" for r in row.get("roles", ())}
            for row in subject.rows
        )
        caption = "The mean score for a round in each role, with any 95% interval and the number of rounds."
        yield Table.of("roles", caption, rows)


def _outcomes(subject: Subject) -> Iterator[Table]:
    rows = [
        {
            Column("Outcome", "name"): mean["name"],
            Column("Game", "name"): mean["game"],
            Column("Mean"): number(mean["mean"], 3),
            Column("95% interval"): bounds(mean, 3),
            Column("Sets"): f"{mean['sets']:,}",
        }
        for mean in mean_outcomes(subject.floors)
    ]
    if rows:
        yield Table.of("outcomes", "The figures that the world reports for a whole floor.", rows)


def _draw(subject: Subject, canvas: Canvas) -> None:
    panels = canvas.panels(subject.agents, len(subject.games), extra=0.75)
    for axes, game in zip(panels, subject.games, strict=True):
        plot_intervals(axes, _results(subject, game))
        axes.set_title(canvas.text(subject.title_of(game), 27))
        axes.set_xlabel(canvas.text(_unit(subject, game), 27))
