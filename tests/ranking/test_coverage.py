"""Small, seeded runs of `python -m arena.benchmarks.ranking`."""

import numpy as np
import pytest

from arena.benchmarks.ranking.coverage import (
    coverage,
    drawn_from,
    false_separations,
    game_of,
    skills,
    task_coverage,
    winning,
)
from arena.benchmarks.ranking.demo import winners
from arena.ranking.interval import Estimate, interval
from arena.ranking.rating import Score
from arena.ranking.standings import pair_alpha, rank
from arena.records.job import GameRecord


@pytest.fixture(scope="module")
def strong_player():
    game = game_of("casino", "infinite-deck-blackjack")
    return drawn_from(game, skills(game, 0.004, 4000))


def test_intervals_hold_a_strong_players_rare_mistakes_and_would_not_without_the_allowance(strong_player):
    assert min(coverage(strong_player, 100)) >= 0.93
    careless = strong_player._replace(game=strong_player.game.model_copy(update={"swing": 0}))
    assert coverage(careless, 100).always < 0.7


@pytest.mark.parametrize("chance", [0.5, 0.9])
def test_intervals_hold_a_win_rate_at_every_look(chance):
    assert coverage(winning(game_of("werewolf", None), chance), 100).always >= 0.93


@pytest.mark.parametrize("tasks", [2, 3, 10, 50])
def test_intervals_hold_every_pass_rate(tasks):
    assert task_coverage(tasks) >= 0.94


def test_eight_equal_agents_are_seldom_called_different(strong_player):
    assert false_separations(strong_player, 30, looks=(2, 5)) <= 0.05


@pytest.mark.parametrize(("agents", "most"), [(2, 0.065), (3, 0.05), (8, 0.05), (20, 0.05)])
def test_equal_agents_with_normal_noise_and_no_allowance_are_seldom_separated_in_30_looks(agents, most):
    results = np.random.default_rng(1).normal(size=(4000, 30, agents))
    one, other = np.triu_indices(agents, 1)
    gaps, sets = results[..., one] - results[..., other], np.arange(1, 31)[:, None]
    means, squares = gaps.cumsum(axis=1) / sets, (gaps**2).cumsum(axis=1) / sets
    errors = np.sqrt((squares - means**2)[:, 1:] / (sets[1:] - 1))
    quantiles = [[interval([Estimate(0, 1, k)], pair_alpha(agents), any_time=True).high] for k in range(2, 31)]
    assert 0.01 < (abs(means[:, 1:]) > errors * quantiles).any(axis=(1, 2)).mean() <= most


def test_a_ratings_interval_holds_when_most_pairs_never_met():
    strength, rng, held = dict(zip("abcd", (3, 1, 0, -4), strict=True)), np.random.default_rng(0), []
    for _ in range(60):
        played = [
            Score(agent, agent, "g", (one, n), f"{one}{n}", sign * won)
            for one, other, sets in (("a", "b", 4), ("b", "c", 9), ("c", "d", 5))
            for n, won in enumerate(rng.normal(strength[one] - strength[other], 3, sets))
            for agent, sign in ((one, 1), (other, -1))
        ]
        rows = rank(played, {"g": GameRecord(name="g", world="w", swing=0)})
        held += [row["low"] <= strength[row["agent"]] * 4 / 3 <= row["high"] for row in rows]
    assert np.mean(held) >= 0.95


@pytest.mark.slow
def test_an_optimal_bot_comes_first_in_the_demo():
    assert sum(first.startswith("bot-optimal") for first, _ in winners(range(20))) >= 19
