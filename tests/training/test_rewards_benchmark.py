import pytest

from arena.benchmarks.training import rewards
from arena.benchmarks.training.rewards import REWARDS, TRIALS, gap_after, measure

KUHN, BLACKJACK = TRIALS


@pytest.mark.parametrize("reward", REWARDS)
def test_each_reward_teaches_the_table_kuhn_poker(reward):
    untrained = gap_after(KUHN._replace(hands=0), reward, 1, seed=0)
    assert untrained == pytest.approx(7 / 16)
    assert gap_after(KUHN._replace(hands=300), reward, 1, seed=0) < untrained / 2


def test_the_table_learns_blackjack():
    before, after = (gap_after(BLACKJACK._replace(hands=hands), "regret", 10, seed=0) for hands in (0, 500))
    assert 0 < after < 0.9 * before


def test_the_step_size_is_chosen_on_the_tuning_seeds_and_reported_on_the_others(monkeypatch):
    gaps = {(1, 0): 0.5, (2, 0): 0.4, (1, 7): 0.0, (1, 8): 0.0, (2, 7): 0.1, (2, 8): 0.3}
    monkeypatch.setattr(rewards, "gap_after", lambda trial, reward, size, seed: gaps[size, seed])
    trial = KUHN._replace(tuning_seeds=range(1), reported_seeds=range(7, 9))
    assert measure(trial, "chips", step_sizes=(1, 2)) == pytest.approx((2, 0.2, 0.1))
    assert not any(set(trial.tuning_seeds) & set(trial.reported_seeds) for trial in TRIALS)
