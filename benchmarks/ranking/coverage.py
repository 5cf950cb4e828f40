"""How often intervals hold the truth, and how often equal agents are called different.

A player's rounds are played once, by the real rules, and tournaments are then drawn from them. Their mean is thus the
exact truth. Each tournament is ranked by the leaderboard's own code after every set.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.benchmarks.ranking.rounds import careless, play_floor
from arena.config.job import JobConfig
from arena.plan.tournament import DEFAULT_SETS, plan_tournament
from arena.ranking.games import PER
from arena.ranking.rating import Score
from arena.ranking.standings import GameResults, rank
from arena.records.job import GameRecord
from arena.world.base import Setup
from arena.world.chance import new_seed
from arena.world.registry import find_world

LOOKS = 20
"""A user looks after each set, from the second to this one."""

Draw = Callable[[np.random.Generator], float]
"""One agent's score on one floor."""


class Source(NamedTuple):
    game: GameRecord
    draw: Draw
    truth: float


class Coverage(NamedTuple):
    usual: float
    """After the default number of sets."""
    always: float
    """At every look."""


def game_of(benchmark: str, game: str | None, **settings: object) -> GameRecord:
    return plan_tournament(JobConfig.model_validate({"benchmark": benchmark, "game": game, **settings})).games[0]


def skills(game: GameRecord, mistakes: float, rounds: int) -> NDArray[np.float64]:
    """In stakes, for each round. At a poker table its rivals are `optimal`."""
    seats = ["hero", *(f"rival-{number}" for number in range(1, 1 if game.alone else game.seats))]
    players = dict.fromkeys(seats, careless(0)) | {"hero": careless(mistakes)}
    setup = Setup(tuple(seats), game=game.name, hands=rounds)
    played = play_floor(find_world(game.world), players, setup, new_seed(1))["hero"]
    return np.array([(one.net - one.luck) / (one.stake or 1) for one in played])


def drawn_from(game: GameRecord, rounds: NDArray[np.float64]) -> Source:
    return Source(game, lambda rng: PER * float(rng.choice(rounds, game.hands).mean()), PER * float(rounds.mean()))


def winning(game: GameRecord, chance: float) -> Source:
    assert game.pays
    worst, best = game.pays
    return Source(game, lambda rng: best if rng.random() < chance else worst, worst + chance * (best - worst))


def coverage(source: Source, tournaments: int) -> Coverage:
    """A set gives the agent two floors, or one against the house: the fewest that a tournament can."""
    rng, game = np.random.default_rng(0), source.game.model_copy(update={"alone": True})
    floors, held = 1 if game.house else 2, []
    for _ in range(tournaments):
        scores = [
            Score("a", "a", game.name, at // floors, str(at), source.draw(rng), game.units_a_floor)
            for at in range(floors * LOOKS)
        ]
        looks = (GameResults(game, scores[: floors * sets], False).interval("a") for sets in range(2, LOOKS + 1))
        held.append([low is not None and high is not None and low <= source.truth <= high for _, low, high in looks])
    return Coverage(float(np.mean(held, axis=0)[DEFAULT_SETS - 2]), float(np.all(held, axis=1).mean()))


def task_coverage(tasks: int) -> float:
    """The lowest over all chances of passing from 0.1% to 99.9%, worked out exactly."""
    from scipy.stats import binom

    game, chances = GameRecord(name=None, world="tasks", pays=(0, 1)), np.linspace(0.001, 0.999, 999)
    held = np.zeros_like(chances)
    for passed in range(tasks + 1):
        scores = [Score("a", "a", None, task, str(task), task < passed) for task in range(tasks)]
        _, low, high = GameResults(game, scores, is_tasks=True).interval("a")
        held += binom.pmf(passed, tasks, chances) * ((low or 0) <= chances) * (chances <= (high or 0))
    return float(held.min())


def false_separations(source: Source, tournaments: int, looks: Sequence[int], agents: int = 8) -> float:
    """The share of tournaments of equal agents in which some pair is called different at some look."""
    rng, game, wrong = np.random.default_rng(0), source.game, 0
    for _ in range(tournaments):
        sets = [list(_equal_set(source, number, agents, rng)) for number in range(max(looks))]
        boards = (rank([score for one in sets[:look] for score in one], {game.name: game}) for look in looks)
        wrong += any(match["separated"] for rows in boards for row in rows for match in row["versus"])
    return wrong / tournaments


def _equal_set(source: Source, number: int, agents: int, rng: np.random.Generator) -> Iterator[Score]:
    game, names = source.game, [f"agent-{at}" for at in range(agents)]
    for floor, (one, other) in enumerate(permutations(names, 2)):
        if not game.alone:  # either side is as likely to be the one whose rounds were played
            value = source.draw(rng) * float(rng.choice([-1, 1]))
            yield Score(one, one, game.name, number, f"{number} {floor}", value, game.units_a_floor)
            yield Score(other, other, game.name, number, f"{number} {floor}", -value, game.units_a_floor)
    for floor in range((1 if game.house else agents) * game.alone):
        for name in names:
            yield Score(name, name, game.name, number, f"{number} {floor}", source.draw(rng), game.units_a_floor)
