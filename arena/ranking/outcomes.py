"""What a job's floors say besides the ranking: each agent's score by role, and the world's own figures."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean

from arena.ranking.interval import Estimate, figures, interval, unseen_variance, wilson
from arena.ranking.league import Played
from arena.records.events import Json
from arena.records.results import RoleResult


def by_role(agent: str, floors: Sequence[Played]) -> list[Json]:
    """Its mean score for a round in each role. A duplicate set is one sample, as in the leaderboard."""
    roles: defaultdict[str, defaultdict[Hashable, list[RoleResult]]] = defaultdict(lambda: defaultdict(list))
    games = {}
    for played in (one for one in floors if one.is_ranked and "by_role" in one.run.floor.outcomes):
        for result in played.run.floor.results:
            for role, total in played.run.floor.roles_of(result.seat).items() if result.entry == agent else ():
                roles[role][played.sample].append(total)
                games[role] = played.game
    rows = []
    for role, sets in sorted(roles.items()):
        rounds, game = [sum(total.rounds for total in totals) for totals in sets.values()], games[role]
        means = [sum(total.score for total in own) / count for own, count in zip(sets.values(), rounds, strict=True)]
        pays = game.pays and (game.pays[0] / (game.hands or 1), game.pays[1] / (game.hands or 1))
        estimate = Estimate.of(means, unseen_variance(game.swing or 1, sum(rounds)))
        rows.append({"role": role, **figures("score", interval([estimate]).within(pays)), "rounds": sum(rounds)})
    return rows


def mean_outcomes(floors: Sequence[Played]) -> list[Json]:
    values: defaultdict[tuple[str | None, str], defaultdict[Hashable, list[float]]]
    values = defaultdict(lambda: defaultdict(list))
    for played in floors:
        for name, value in played.run.floor.headline.items() if played.is_ranked else ():
            values[played.game.name, name][played.sample].append(value)
    rows = []
    for (game, name), sets in values.items():
        estimate = Estimate.of([*map(fmean, sets.values())])
        is_a_share = len(sets) > 1 and {value for own in sets.values() for value in own} <= {0, 1}
        found = wilson(estimate.mean, len(sets)) if is_a_share else interval([estimate])
        rows.append({"name": name, "game": game, **figures("mean", found), "sets": len(sets)})
    return rows
