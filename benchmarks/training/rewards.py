"""What one learner makes of each reward, at equal hands and tuning: `python -m arena.benchmarks.training.rewards`."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from arena.records.events import Json
from arena.training.evaluation import evaluate
from arena.training.make import make_gym_env

REWARDS = ("chips", "skill", "regret")
STEP_SIZES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


class Trial(NamedTuple):
    game: str
    opponent: str | None
    stake: float
    """In chips. Rewards are divided by it, so that the same step sizes suit every game."""
    hands: int
    tuning_seeds: range
    reported_seeds: range


TRIALS = (
    Trial("kuhn-poker", "reckless", 1, 1000, range(3), range(100, 112)),
    Trial("infinite-deck-blackjack", None, 10, 3000, range(2), range(100, 105)),
)


class Result(NamedTuple):
    step_size: float
    gap: float
    standard_error: float


class Table:
    """A softmax for each prompt, trained by REINFORCE. Its baseline is the mean of the prompt's earlier returns."""

    def __init__(self) -> None:
        self._logits: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._means: defaultdict[str, float] = defaultdict(float)
        self._visits = Counter[str]()

    def chances(self, info: Json) -> list[float]:
        own = self._logits[info["prompt"][-1]["content"]]
        logits = [own[choice] for choice in range(len(info["legal_actions"]))]
        weights = [math.exp(logit - max(logits)) for logit in logits]
        return [weight / sum(weights) for weight in weights]

    def learn(self, info: Json, choice: int, earned: float, step_size: float) -> None:
        prompt = info["prompt"][-1]["content"]
        advantage = earned - self._means[prompt]
        self._visits[prompt] += 1
        self._means[prompt] += advantage / self._visits[prompt]
        for at, chance in enumerate(self.chances(info)):
            self._logits[prompt][at] += step_size * advantage * ((at == choice) - chance)


def gap_after(trial: Trial, reward: str, step_size: float, seed: int) -> float:
    """How far the trained table is from best play: exactly, in stakes a hand. A seed deals alike for every reward."""
    opponents = [trial.opponent] if trial.opponent else []
    env = make_gym_env("casino-tournament", game=trial.game, hands=1, opponents=opponents, reward=reward, style="brief")
    table, rng = Table(), random.Random(seed)
    for hand in range(trial.hands):
        (_, info), moves, is_over = env.reset(seed=None if hand else seed), [], False
        while not is_over:
            [choice] = rng.choices(range(len(info["legal_actions"])), table.chances(info))
            _, paid, terminated, truncated, following = env.step(choice)
            moves.append((info, choice, paid / trial.stake))
            info, is_over = following, terminated or truncated
        earned = 0.0
        for info, choice, paid in reversed(moves):
            earned += paid
            table.learn(info, choice, earned, step_size)
    found = evaluate(table.chances, trial.game, trial.opponent, style="brief")
    return found.best_value - found.value


def measure(trial: Trial, reward: str, step_sizes: Sequence[float] = STEP_SIZES) -> Result:
    """The step size is chosen on some seeds and reported on others, so that the choice flatters no reward."""
    best = min(step_sizes, key=lambda size: fmean(gap_after(trial, reward, size, seed) for seed in trial.tuning_seeds))
    gaps = [gap_after(trial, reward, best, seed) for seed in trial.reported_seeds]
    return Result(best, fmean(gaps), stdev(gaps) / math.sqrt(len(gaps)))


if __name__ == "__main__":
    print("| Game | Hands | Reward | Step size | Gap to best play |")
    for trial in TRIALS:
        print(f"| {trial.game} | 0 | | | {gap_after(trial._replace(hands=0), 'chips', 0, 0):.4f} |")
        for reward in REWARDS:
            size, gap, error = measure(trial, reward)
            print(f"| {trial.game} | {trial.hands:,} | {reward} | {size:g} | {gap:.4f} ± {error:.4f} |", flush=True)
