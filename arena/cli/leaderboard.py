"""The tables that end a job."""

import shlex
from collections.abc import Iterator

from arena.cli.columns import Row, figure, print_table
from arena.cli.output import say, wrapped
from arena.ranking.leaderboard import POINTS
from arena.ranking.sentences import verdicts
from arena.records.events import Json
from arena.records.job import Job

_MOST_COMPARED = 8
"""With more agents, only leaderboard.json has every pair."""
_MOST_LISTED = 50


def print_leaderboard(job: Job) -> None:
    rows, record = job.leaderboard, job.record
    if rows and record.kind == "tasks" and len(record.floors) <= _MOST_LISTED:
        print_table(list(_by_task(job)), "floor", "Tasks", words=["seat"], prose="outcome")
    if rows and not any(row["floors"] for row in rows) and record.state != "finished":
        rows = []
    print_ranking(rows, record.kind == "tasks", job.outcomes)
    if record.state == "finished" and record.settled is not None:
        say(f"The order is {'settled' if record.settled else 'still not settled'} after {len(record.floors):,} floors.")
    folder = shlex.quote(str(job.path))
    if record.state != "finished":
        done = sum(cell.state == "finished" for cell in record.floors)
        why = record.error if record.state == "budget" else f"the job was {record.state.replace('failed', 'cut short')}"
        say(wrapped(f"Only {done} of {len(record.floors)} floors are ranked: {why}."))
        say(f"Resume:  arena resume {folder}{' --total-budget-usd MORE' if record.state == 'budget' else ''}")
    elif record.kind == "tournament":
        say(f"Report:  arena report {folder} --out DIR")
    say(f"Replay:  arena view {folder}")


def print_ranking(rows: list[Json], is_tasks: bool, outcomes: list[Json]) -> None:
    if not rows:
        return
    unit = rows[0]["unit"]
    titles = {"reward": "Mean reward", POINTS: "Points: the mean over the games, each on its own fixed scale"}
    print_table(list(_overall(rows, "tasks" if is_tasks else "sets")), "agent", titles.get(unit, f"Skill, in {unit}"))
    if len(games := {result["game"]: result["unit"] for row in rows for result in row["games"]}) > 1:
        print_table([_by_game(row, list(games)) for row in rows], "agent", "By game")
        if unit == POINTS:
            print_table([_in_points(row, list(games)) for row in rows], "agent", "By game, in points")
    if roles := sorted({result["role"] for row in rows for result in row.get("roles", ())}):
        print_table(
            [_by_role(row, roles) for row in rows], "agent", "Mean score a round by role, and in how many rounds"
        )
    if outcomes:
        print_table([*map(_outcome, outcomes)], "outcome", "A floor's mean outcomes")
    if not is_tasks and 1 < len(rows) <= _MOST_COMPARED:
        print_table(list(_head_to_head(rows)), "agent", "Sets won-lost-tied")
    for sentence in verdicts(rows):
        say(wrapped(sentence))


def _overall(rows: list[Json], samples: str) -> Iterator[Row]:
    has_faults = any(row.get("illegal_rate") or row["total_tokens"] or "idle" in row["outcomes"] for row in rows)
    has_wins = any(row.get("win_rate") is not None for row in rows)
    for row in rows:
        ahead = sum(other["skill"] > row["skill"] for other in rows if None not in (other["skill"], row["skill"]))
        faults = {"illegal": row.get("illegal_moves"), "unreadable": row.get("unreadable_replies")}
        counts = faults | {"idle": row["outcomes"].get("idle", 0)} if has_faults else {}
        counts |= {"floors": row["floors"], samples: row["sets"], "errors": row["errors"], "timeouts": row["timeouts"]}
        yield {
            "rank": "-" if row["skill"] is None else str(ahead + 1),
            **({"could be": _places(row)} if "rank_low" in row and len(rows) > 1 else {}),
            "agent": row["agent"],
            row["unit"] if row["unit"] in ("reward", POINTS) else "skill": figure(row["skill"], "+,.2f"),
            "95% interval": "unknown" if row["low"] is None else f"{row['low']:+,.2f} to {row['high']:+,.2f}",
            **({"win rate": figure(row["win_rate"], ".0%")} if has_wins else {}),
            **{name: figure(count) for name, count in counts.items()},
            "late turns": figure(row["turn_timeouts"]),
            "cost": figure(row["cost_usd"], ",.4f", "$"),
        }


def _places(row: Json) -> str:
    best, worst = row["rank_low"], row["rank_high"]
    return "-" if best is None else str(best) if best == worst else f"{best} to {worst}"


def _by_task(job: Job) -> Iterator[Row]:
    for run in job.runs():
        for seat in run.floor.results:
            reward, fault = figure(run.floor.reward[seat.seat], "g"), seat.verifier_error
            outcome = f"verifier error: {fault:.100}" if fault else seat.outcome
            yield {"floor": run.path.name, "seat": seat.seat, "reward": reward, "outcome": outcome}


def _by_game(row: Json, games: list[str]) -> Row:
    cells = {"agent": row["agent"], **dict.fromkeys(games, "-")}
    for result in row["games"]:
        cells[result["game"]] = f"{result['skill']:+,.2f} ({_span(result)})"
    return cells


def _in_points(row: Json, games: list[str]) -> Row:
    points = {result["game"]: result["points"] for result in row["games"]}
    return {"agent": row["agent"], **{game: figure(points.get(game), "+,.2f") for game in games}}


def _span(result: Json) -> str:
    """Not as a margin, since an interval that meets the end of what a game pays is shorter on that side."""
    return "?" if result["low"] is None else f"{result['low']:,.2f} to {result['high']:,.2f}"


def _by_role(row: Json, roles: list[str]) -> Row:
    cells = {"agent": row["agent"], **{f"as {role}": "-" for role in roles}}
    for result in row.get("roles", ()):
        cells[f"as {result['role']}"] = f"{result['score']:,.2f} ({_span(result)}) in {result['rounds']}"
    return cells


def _outcome(mean: Json) -> Row:
    bounds = "unknown" if mean["low"] is None else f"{mean['low']:,.3f} to {mean['high']:,.3f}"
    name = mean["name"] + (f" in {mean['game']}" if mean["game"] else "")
    return {"outcome": name, "mean": f"{mean['mean']:,.3f}", "95% interval": bounds}


def _head_to_head(rows: list[Json]) -> Iterator[Row]:
    """The columns name the agents by number, since names are too wide."""
    numbers = {row["agent"]: number for number, row in enumerate(rows, 1)}
    for row in rows:
        sets = {match["agent"]: f"{match['won']}-{match['lost']}-{match['tied']}" for match in row["versus"]}
        cells = {f"v {number}": sets.get(agent, "") for agent, number in numbers.items()}
        yield {"agent": f"{numbers[row['agent']]}. {row['agent']}", **cells}
