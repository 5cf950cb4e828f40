"""Each agent's rating in one game: what it would score, on average, against all the others."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


class Score(NamedTuple):
    """One seat on one floor."""

    agent: str
    seat: str
    game: str | None
    sample: Hashable
    """Its duplicate set or task."""
    floor: str
    value: float
    units: float = 1
    """The floor's length, as `GameRecord.units_a_floor`."""


class Meeting(NamedTuple):
    """The floors of one set that have the same seats."""

    sample: Hashable
    results: list[tuple[str, float]]
    """For each seat, its agent and its mean."""


class Ratings(NamedTuple):
    agents: list[str]
    means: Matrix
    covariance: Matrix | None
    """None if some set is all that links two groups of agents."""
    sets: list[int]


def meetings(scores: Sequence[Score], alone: bool) -> list[Meeting]:
    """Agents that play alone meet in every set that they share, since they get the same cards."""
    floors: defaultdict[Hashable, list[Score]] = defaultdict(list)
    for score in scores:
        floors[score.sample if alone else score.floor].append(score)
    values: defaultdict[tuple[Hashable, frozenset[str]], defaultdict[tuple[str, str], list[float]]]
    values = defaultdict(lambda: defaultdict(list))
    for played in floors.values():
        by_seat = values[played[0].sample, frozenset(score.seat for score in played)]
        for score in played:
            by_seat[score.agent, "" if alone else score.seat].append(score.value)
    return [
        Meeting(sample, [(agent, fmean(own)) for (agent, _), own in by_seat.items()])
        for (sample, _), by_seat in values.items()
    ]


def groups(met: Sequence[Meeting]) -> list[set[str]]:
    """The agents that have met, directly or through others. The largest group is first."""
    found: list[set[str]] = []
    for table in dict.fromkeys(frozenset(agent for agent, _ in meeting.results) for meeting in met):
        linked = [group for group in found if group & table]
        found = [*(group for group in found if not group & table), set(table).union(*linked)]
    return sorted(found, key=lambda group: (-len(group), sorted(group)))


def rate(met: Sequence[Meeting], alone: bool) -> Ratings:
    """Agents outside the largest group get no rating. The covariance is the jackknife's, over sets."""
    if not alone:
        linked = groups(met)[0]
        met = [meeting for meeting in met if meeting.results[0][0] in linked]
    agents = list(dict.fromkeys(agent for meeting in met for agent, _ in meeting.results))
    rows = {sample: row for row, sample in enumerate(dict.fromkeys(meeting.sample for meeting in met))}
    columns = {agent: column for column, agent in enumerate(agents)}
    tables = [(rows[sample], [columns[a] for a, _ in results], [v for _, v in results]) for sample, results in met]
    counts, sums = np.zeros((2, len(rows), len(agents)))
    for row, seated, values in tables:
        np.add.at(counts[row], seated, 1)
        np.add.at(sums[row], seated, values)
    if alone or len({tuple(sorted(seated)) for _, seated, _ in tables}) == 1:
        means = sums.sum(axis=0) / counts.sum(axis=0)
        without: Matrix | None = (sums.sum(axis=0) - sums) / np.maximum(counts.sum(axis=0) - counts, 1)
    else:
        means, without = _fit(tables, len(rows), len(agents), sums.sum() / counts.sum())
    sets = (counts > 0).sum(axis=0)
    pulls = None if without is None else (without - means) * np.sqrt((sets - 1) / sets)
    return Ratings(agents, means, None if pulls is None else pulls.T @ pulls, sets.tolist())


def _fit(
    tables: list[tuple[int, list[int], list[float]]], sets: int, agents: int, level: float
) -> tuple[Matrix, Matrix | None]:
    """The ratings from all sets, and from all but each.

    A result is the sum of the agent's own effect and its rivals' mean effect on others. Where one wins what the other
    loses, this is least squares on the pairs' differences. The second effect keeps what a shared score says too.
    """
    gram, moments = np.zeros((sets, 2 * agents, 2 * agents)), np.zeros((sets, 2 * agents))
    seats = Counter[int]()
    for row, seated, values in tables:
        own = np.eye(agents)[seated]
        design = np.hstack([own, (own.sum(axis=0) - own) / max(1, len(seated) - 1)])
        gram[row] += design.T @ design
        moments[row] += design.T @ (np.array(values) - level)
        seats |= Counter(seated)
    field = np.array([seats[agent] for agent in range(agents)]) - np.eye(agents)
    against_all = np.hstack([np.eye(agents), field / field.sum(axis=1, keepdims=True)])
    gram = gram.sum(axis=0) - np.concatenate([np.zeros_like(gram[:1]), gram])
    moments = moments.sum(axis=0) - np.concatenate([np.zeros_like(moments[:1]), moments])
    effects = np.linalg.pinv(gram, 1e-10, hermitian=True) @ moments[..., None]
    ratings = level + effects[..., 0] @ against_all.T
    links = gram[:, :agents, agents:]
    laplacian = links.sum(axis=2)[..., None] * np.eye(agents) - links
    present = (links.sum(axis=2) > 1e-6).sum(axis=1)  # an agent with one set has no interval, but the others do
    stay_linked = (np.linalg.matrix_rank(laplacian, 1e-6, hermitian=True) == present - 1).all()
    return ratings[0], ratings[1:] if stay_linked else None
