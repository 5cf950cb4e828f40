"""From scores to places: who played best, and how sure that is. docs/ranking.md gives the method."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise, permutations
from statistics import fmean

from arena.ranking.interval import (
    ALPHA,
    Bounds,
    Estimate,
    Interval,
    figures,
    growth_needed,
    interval,
    unseen_variance,
    wilson,
)
from arena.ranking.rating import Score, meetings, rate
from arena.records.events import Json
from arena.records.job import GameRecord

_SCORED_AS_WINS = ({0, 1}, {-1, 0, 1})


class GameResults:
    """One game's scores, rated."""

    def __init__(self, game: GameRecord, scores: Sequence[Score], is_tasks: bool) -> None:
        self.game = game = _completed(game, {score.value for score in scores}, is_tasks)
        self.any_time = not is_tasks  # a job's tasks are all that there are, so nobody can stop on a good look
        self.is_pass_or_fail = is_tasks and game.pays == (0, 1) and {score.value for score in scores} <= {0, 1}
        self._step = 0 if is_tasks else _step({score.value for score in scores})
        self.own: defaultdict[str, list[Score]] = defaultdict(list)
        for score in scores:
            self.own[score.agent].append(score)
        alone = game.alone or is_tasks
        self._met = meetings(scores, alone)
        self._ratings = ratings = rate(self._met, alone)
        self._column = {agent: at for at, agent in enumerate(ratings.agents) if agent not in game.fillers}
        self._unseen = {
            agent: unseen_variance(game.swing or 0, ratings.sets[at] if is_tasks else sum(s.units for s in own))
            for agent, at in self._column.items()
            for own in [self.own[agent]]
        }

    def __contains__(self, agent: str) -> bool:
        return agent in self._column

    def estimate(self, agent: str, rival: str | None = None) -> Estimate:
        """Of its rating, or of its lead over the rival, in which the luck of a set that both played cancels."""
        _, means, covariance, counts = self._ratings
        signs = {agent: 1} if rival is None else {agent: 1, rival: -1}
        at, weights = [self._column[name] for name in signs], list(signs.values())
        sets = min(counts[column] for column in at)
        variance = None if covariance is None or sets < 2 else abs(float(covariance[at][:, at] @ weights @ weights))
        if variance is not None:  # with whole scores a few sets often agree exactly, which shows no steadiness
            steps = ((self._step / len(self.own[name])) ** 2 * counts[self._column[name]] for name in signs)
            variance = max(variance, sum(steps) / 12)
        return Estimate(float(means[at] @ weights), variance, sets, sum(self._unseen[name] for name in signs))

    def interval(self, agent: str) -> Interval:
        estimate = self.estimate(agent)
        if self.is_pass_or_fail and estimate.variance is not None:
            return wilson(estimate.mean, estimate.sets)
        return interval([estimate], any_time=self.any_time).within(self.game.pays)

    def win_rate(self, agent: str) -> float | None:
        """A draw counts as half."""
        if not (self.game.win_or_lose and self.game.pays):
            return None
        worst, best = self.game.pays
        return round((fmean(score.value for score in self.own[agent]) - worst) / (best - worst), 6)

    def records(self) -> Counter[tuple[str, str, str]]:
        """For an agent and a rival, the sets `won`, `lost` and `tied`, on the floors where the two met."""
        leads: defaultdict[tuple[str, str, Hashable], float] = defaultdict(float)
        for sample, results in self._met:
            pooled = defaultdict(list)
            for agent, value in results:
                pooled[agent].append(value)
            for (agent, own), (rival, other) in permutations([(a, fmean(v)) for a, v in pooled.items()], 2):
                leads[agent, rival, sample] += own - other
        return Counter(
            (agent, rival, "tied" if not round(lead, 6) else "won" if lead > 0 else "lost")
            for (agent, rival, _), lead in leads.items()
        )


def rank(
    scores: Sequence[Score], games: Mapping[str | None, GameRecord], in_points: bool = False, is_tasks: bool = False
) -> list[Json]:
    """Best first. An agent that has missed a game has no place, since games differ in what they pay."""
    by_game = defaultdict(list)
    for score in scores:
        by_game[score.game].append(score)
    results = [GameResults(games[name], played, is_tasks) for name, played in by_game.items()]
    weighted = [(one, 1 / len(results) / (one.game.spread or 1 if in_points else 1)) for one in results]
    agents = dict.fromkeys(score.agent for score in scores if score.agent not in games[score.game].fillers)
    rows = [_row(agent, weighted, in_points) for agent in agents]
    rows.sort(key=lambda row: (row["skill"] is None, -(row["skill"] or 0), row["agent"]))
    placed = [row["agent"] for row in rows if row["skill"] is not None]
    alpha, floors = pair_alpha(len(placed)), len({score.floor for score in scores})
    records = sum((one.records() for one in results), Counter[tuple[str, str, str]]())
    for row in rows:
        agent = row["agent"]
        for rival in (other["agent"] for other in rows if other is not row):
            gap = _gap(agent, rival, weighted, alpha, floors) if {agent, rival}.issubset(placed) else _NO_GAP
            sets = {result: records[agent, rival, result] for result in ("won", "lost", "tied")}
            row["versus"].append({"agent": rival, **gap, **sets})
        if agent in placed:
            leads = [match["difference"] > 0 for match in row["versus"] if match["separated"]]
            row |= {"rank_low": 1 + leads.count(False), "rank_high": len(placed) - leads.count(True)}
    return rows


def pair_alpha(agents: int) -> float:
    """Bonferroni's share for each pair, so that all comparisons hold at once."""
    return ALPHA / max(1, math.comb(agents, 2))


def is_settled(rows: Sequence[Json]) -> bool:
    """Whether each agent is told apart from the next."""
    return len(rows) > 1 and all(
        any(match["agent"] == lower["agent"] and match["separated"] for match in upper["versus"])
        for upper, lower in pairwise(rows)
    )


def unranked(agent: str) -> Json:
    places = dict.fromkeys(("rank_low", "rank_high", "win_rate"))
    return {"agent": agent, **figures("skill", None), **places, "floors": 0, "sets": 0, "games": [], "versus": []}


_Weighted = Sequence[tuple[GameResults, float]]
_NO_GAP: Json = {**figures("difference", None), "separated": False, "more_floors": None}


def _row(agent: str, weighted: _Weighted, in_points: bool) -> Json:
    played = [one for one, _ in weighted if agent in one]
    overall = None
    if len(weighted) == len(played) == 1 and not in_points:
        overall = played[0].interval(agent)
    elif len(weighted) == len(played):
        parts = (one.estimate(agent).times(weight) for one, weight in weighted)
        overall = interval(parts, any_time=played[0].any_time).within(_bounds(weighted))
    games: list[Json] = [
        {
            "game": one.game.name,
            **figures("skill", one.interval(agent)),
            "sets": one.estimate(agent).sets,
            "win_rate": one.win_rate(agent),
            **({"points": round(one.interval(agent).mean / (one.game.spread or 1), 6)} if in_points else {}),
        }
        for one in played
    ]
    wins = [game["win_rate"] for game in games if game["win_rate"] is not None]
    return unranked(agent) | {
        **figures("skill", overall),
        "win_rate": round(fmean(wins), 6) if wins else None,
        "floors": len({score.floor for one, _ in weighted for score in one.own[agent]}),
        "sets": sum(game["sets"] for game in games),
        "games": games,
    }


def _gap(agent: str, rival: str, weighted: _Weighted, alpha: float, floors: int) -> Json:
    parts, any_time = [one.estimate(agent, rival).times(weight) for one, weight in weighted], weighted[0][0].any_time
    bounds = _bounds(weighted)
    gap = interval(parts, alpha, any_time).within(bounds and (bounds[0] - bounds[1], bounds[1] - bounds[0]))
    growth = None if gap.excludes_zero else growth_needed(parts, alpha, any_time)
    more = growth and math.ceil(floors * (growth - 1))
    return {**figures("difference", gap), "separated": gap.excludes_zero, "more_floors": more}


def _bounds(weighted: _Weighted) -> Bounds | None:
    ends = [(one.game.pays[0] * weight, one.game.pays[1] * weight) for one, weight in weighted if one.game.pays]
    return (sum(low for low, _ in ends), sum(high for _, high in ends)) if len(ends) == len(weighted) else None


def _step(values: set[float]) -> float:
    """Between the nearest two scores, if all are whole or halves."""
    is_coarse = all(2 * value == round(2 * value) for value in values)
    return min((high - low for low, high in pairwise(sorted(values))), default=0) if is_coarse else 0


def _completed(game: GameRecord, values: set[float], is_tasks: bool) -> GameRecord:
    """Where a world does not say what it pays, its scores are the only guide."""
    if not game.pays and is_tasks:
        game = game.model_copy(update={"pays": (0, 1) if 0 <= min(values) <= max(values) <= 1 else None})
    elif not game.pays and game.units_a_floor == (game.hands or 1) == max(values) == 1:
        ends = next((ends for ends in _SCORED_AS_WINS if values <= ends), None)
        game = game.model_copy(update={"pays": (min(ends), 1), "win_or_lose": True} if ends else {})
    if game.swing is None:
        worst, best = game.pays or (min(values), max(values))
        return game.model_copy(update={"swing": (best - worst or 1) * game.units_a_floor})
    return game
