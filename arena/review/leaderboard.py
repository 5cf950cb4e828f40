"""Whether a job's leaderboard follows from its floors, by the method of the release that wrote it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from statistics import fmean

from arena.ranking.interval import Estimate, figures, interval
from arena.ranking.leaderboard import ADDED_UP, leaderboard
from arena.ranking.league import League, league_of
from arena.records.events import Json
from arena.records.job import Job

Samples = Mapping[str | None, Mapping[Hashable, float]]
"""An agent's mean in each set, by game."""

_UNCHANGED = ("floors", "sets", "unit", "model", "cost_usd", "total_tokens", "errors", "timeouts", "turn_timeouts")


def follows_from_floors(job: Job) -> bool:
    written, rows = job.leaderboard, leaderboard(league := league_of(job))
    if all("rank_low" in row for row in written):
        return written == rows
    samples, now = _samples(league), {row["agent"]: row for row in rows}
    games = {game for own in samples.values() for game in own}
    skills = [row["skill"] for row in written if row["skill"] is not None]
    return (
        sorted(row["agent"] for row in written) == sorted(now)
        and skills == sorted(skills, reverse=True)
        and all(_held_then(row, now[row["agent"]], samples, len(games)) for row in written)
    )


def _held_then(row: Json, now: Json, samples: Mapping[str, Samples], games: int) -> bool:
    """The first release gave Student's interval over the sets' means, and compared two agents set by set."""
    own = samples.get(row["agent"], {})
    expected = [(row, {name: now[name] for name in (*_UNCHANGED, *ADDED_UP, "outcomes") if name in row})]
    expected.append((row, _students("skill", own.values(), games)))
    expected += [(game, _students("skill", [own[game["game"]]], 1)) for game in row["games"]]
    for match in row["versus"]:
        other = samples[match["agent"]]
        gaps = (
            {n: v - other[game][n] for n, v in own[game].items() if n in other[game]} for game in own.keys() & other
        )
        gap = _students("difference", filter(None, gaps), games)
        apart = gap["low"] is not None and (gap["low"] > 0 or gap["high"] < 0)
        sets = next(new for new in now["versus"] if new["agent"] == match["agent"])
        expected.append((match, gap | {"separated": apart} | {name: sets[name] for name in ("won", "lost", "tied")}))
    return all(found | fields == found for found, fields in expected)


def _students(name: str, by_game: Iterable[Mapping[Hashable, float]], games: int) -> Json:
    parts = [Estimate.of([*sets.values()]).times(1 / games) for sets in by_game]
    return figures(name, interval(parts) if parts and len(parts) == games else None)


def _samples(league: League) -> dict[str, Samples]:
    values = defaultdict(list)
    for score in league.scores():
        values[score.agent, score.game, score.sample].append(score.value)
    samples: dict[str, dict[str | None, dict[Hashable, float]]] = {}
    for (agent, game, sample), own in values.items():
        samples.setdefault(agent, {}).setdefault(game, {})[sample] = fmean(own)
    return {**samples}
