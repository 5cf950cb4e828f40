"""A league's leaderboard: each agent's place, with what it cost and what went wrong. docs/formats.md has the fields."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TextIO

from arena.ranking.league import League
from arena.ranking.outcomes import by_role
from arena.ranking.standings import rank, unranked
from arena.records.csv_file import write_csv
from arena.records.events import Json
from arena.records.results import SeatResult, illegal_rate

POINTS = "points"
"""The unit of a suite's total."""
ADDED_UP = ("illegal_moves", "unreadable_replies", "provider_wait_sec")
_COLUMNS = (
    *("agent", "skill", "low", "high", "unit", "floors", "sets", "model"),
    *("cost_usd", "total_tokens", "errors", "timeouts", "turn_timeouts"),
    *(*ADDED_UP, "illegal_rate", "rank_low", "rank_high", "win_rate"),
)


def leaderboard(league: League) -> list[Json]:
    """Best first. Only finished floors are ranked, but every floor's cost and errors count."""
    rows = {row["agent"]: row for row in rank(list(league.scores()), league.games, league.in_points, league.is_tasks)}
    units = {floor.game.name: floor.cell.unit for floor in league.floors}
    seats = defaultdict(list)
    for floor in league.floors:
        for result in floor.run.floor.results:
            if result.entry not in floor.game.fillers:
                seats[result.entry].append(result)
    for agent, results in seats.items():
        row = rows.setdefault(agent, unranked(agent))
        row |= {"unit": POINTS if league.in_points else unit_of(units.values()), **_totals(results)}
        if roles := by_role(agent, league.floors):
            row["roles"] = roles
        for result in row["games"]:
            result["unit"] = units[result["game"]]
    return list(rows.values())


def write_leaderboard_csv(file: TextIO, rows: Sequence[Json]) -> None:
    by_game = [
        {
            f"{game['game']} {name}": game[name]
            for game in row["games"]
            for name in ("skill", "low", "high", "win_rate", "points")
            if game["game"] and name in game and (name != "win_rate" or game[name] is not None)
        }
        for row in rows
    ]
    columns = [*_COLUMNS, *dict.fromkeys(column for cells in by_game for column in cells)]
    write_csv(file, columns, (row | cells for row, cells in zip(rows, by_game, strict=True)))


def _totals(results: Sequence[SeatResult]) -> Json:
    costs = [result.cost_usd for result in results if result.cost_usd is not None]
    tokens = [result.total_tokens for result in results if result.total_tokens is not None]
    outcomes = Counter(result.outcome for result in results)
    return {
        "model": results[0].model,
        "cost_usd": round(sum(costs), 10) if costs else None,
        "total_tokens": sum(tokens) if tokens else None,
        "errors": sum(result.outcome == "error" or bool(result.verifier_error) for result in results),
        "timeouts": outcomes["timeout"],
        "turn_timeouts": sum(result.timeouts for result in results),
        "outcomes": dict(outcomes),
        **{name: _total(getattr(result, name) for result in results) for name in ADDED_UP},
        "illegal_rate": illegal_rate(results),
    }


def _total(counts: Iterable[float | None]) -> float | None:
    known = [count for count in counts if count is not None]
    return round(sum(known), 3) if known else None


def unit_of(units: Iterable[str]) -> str:
    """As in `stakes or big blinds per 100 rounds`."""
    parts = [unit.partition(" per ") for unit in dict.fromkeys(units)]
    return " or ".join(part[0] for part in parts) + "".join(parts[0][1:])
