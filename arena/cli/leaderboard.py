"""The tables that end a job."""

import shlex

from rich import box
from rich.console import Console
from rich.table import Table

from arena.cli.output import console, printable
from arena.records.events import Json
from arena.records.job import Job
from arena.scoring.verdicts import verdicts

_MOST_COMPARED = 8
"""With more agents, only leaderboard.json has every pair."""
_MOST_LISTED = 50


def print_leaderboard(job: Job) -> None:
    rows, record = job.leaderboard, job.record
    wide = Console(markup=False, highlight=False, emoji=False, width=1000)
    if rows and record.kind == "tasks" and len(record.floors) <= _MOST_LISTED:
        wide.print(_by_task(job))
    if rows:
        wide.print(_overall(rows, "tasks" if record.kind == "tasks" else "sets"))
        if len({result["game"] for row in rows for result in row["games"]}) > 1:
            wide.print(_by_game(rows))
        if record.kind == "tournament" and 1 < len(rows) <= _MOST_COMPARED:
            wide.print(_head_to_head(rows))
    for sentence in verdicts(rows):
        console.print(printable(sentence), soft_wrap=True)
    folder = printable(shlex.quote(str(job.path)))
    if record.state != "finished":
        done = sum(cell.state == "finished" for cell in record.floors)
        why = record.error if record.state == "budget" else f"the job was {record.state.replace('failed', 'cut short')}"
        console.print(f"Only {done} of {len(record.floors)} floors are ranked: {why}.", soft_wrap=True)
        more = " --total-budget-usd MORE" if record.state == "budget" else ""
        console.print(f"Resume:  arena resume {folder}{more}", soft_wrap=True)
    console.print(f"Replay:  arena view {folder}", soft_wrap=True)


def _table(title: str, *columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, title=title, title_justify="left")
    for name in columns:
        table.add_column(
            printable(name), justify="left" if name in ("agent", "floor", "seat", "outcome") else "right", no_wrap=True
        )
    return table


def _overall(rows: list[Json], samples: str) -> Table:
    plain = rows[0]["unit"] == "reward"
    title, score = ("Mean reward", "reward") if plain else (f"Skill, in {rows[0]['unit']}", "skill")
    columns = ("rank", "agent", score, "95% interval", "floors", samples, "errors", "timeouts", "late turns", "cost")
    table = _table(title, *columns)
    for row in rows:
        ahead = sum(other["skill"] > row["skill"] for other in rows if None not in (other["skill"], row["skill"]))
        table.add_row(
            "-" if row["skill"] is None else str(ahead + 1),
            printable(row["agent"]),
            "-" if row["skill"] is None else f"{row['skill']:+,.2f}",
            "unknown" if row["low"] is None else f"{row['low']:+,.2f} to {row['high']:+,.2f}",
            *(f"{row[name]:,}" for name in ("floors", "sets", "errors", "timeouts", "turn_timeouts")),
            "-" if row["cost_usd"] is None else f"${row['cost_usd']:,.4f}",
        )
    return table


def _by_task(job: Job) -> Table:
    table = _table("Tasks", "floor", "seat", "reward", "outcome")
    for run in job.runs():
        for seat in run.floor.results:
            reward, fault = run.floor.reward[seat.seat], seat.verifier_error
            outcome = f"verifier error: {fault:.100}" if fault else seat.outcome
            table.add_row(
                *map(printable, (run.path.name, seat.seat, "-" if reward is None else f"{reward:g}", outcome))
            )
    return table


def _by_game(rows: list[Json]) -> Table:
    games = list(dict.fromkeys(result["game"] for row in rows for result in row["games"]))
    table = _table("By game", "agent", *games)
    for row in rows:
        cells = {
            result["game"]: f"{result['skill']:+,.2f} ± "
            + ("?" if result["low"] is None else f"{result['high'] - result['skill']:,.2f}")
            for result in row["games"]
        }
        table.add_row(printable(row["agent"]), *(cells.get(game, "-") for game in games))
    return table


def _head_to_head(rows: list[Json]) -> Table:
    agents = [row["agent"] for row in rows]
    table = _table("Sets won-lost-tied", "agent", *(f"v {agent}" for agent in agents))
    for row in rows:
        cells = {match["agent"]: f"{match['won']}-{match['lost']}-{match['tied']}" for match in row["versus"]}
        table.add_row(printable(row["agent"]), *(cells.get(agent, "") for agent in agents))
    return table
