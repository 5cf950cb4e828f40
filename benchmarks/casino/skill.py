"""Does luck average zero, and how many times fewer rounds does skill need than chips? docs/scoring.md has the results.

python -m arena.benchmarks.casino.skill [--scale 10] [GAME ...]
"""

import argparse
import math
from typing import NamedTuple

from arena.benchmarks.casino.bias import errors_from_zero, is_unbiased
from arena.benchmarks.casino.enumeration import ENUMERABLE, enumerate_game
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.game import Game
from arena.services.worlds.casino.simulation import player, simulate
from arena.world.chance import new_seed

MISTAKES = 0.05
SEED = new_seed(1)
ROUNDS = {"house": 20_000, "heads-up": 3_000, "six-handed": 600}
"""For the good player; the bad one gets a quarter."""


class Measure(NamedTuple):
    rounds: int | None
    """None if every round was enumerated."""
    chips_sd: float
    skill_sd: float
    luck_mean: float
    luck_sd: float

    @property
    def standard_errors(self) -> float:
        return errors_from_zero(self.luck_mean, self.luck_sd, self.rounds)

    @property
    def unbiased(self) -> bool:
        return is_unbiased(self.standard_errors, self.rounds)

    def __str__(self) -> str:
        return f"{self.standard_errors:+.1f} SE" if self.rounds else "0" if self.unbiased else f"{self.luck_mean:.1e}"


def measure(game: Game, mistakes: float, rounds: int) -> Measure:
    if game.id in ENUMERABLE:
        exact = enumerate_game(game, mistakes)
        return Measure(None, exact.net.sd, exact.skill.sd, *exact.luck)
    totals = simulate(game, rounds, SEED, player("optimal", mistakes), player("optimal"))
    net, skill, luck = (spread.sd or math.nan for spread in (totals.net, totals.skill, totals.luck))
    return Measure(rounds, net, skill, totals.luck.mean, luck)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", metavar="GAME", help="all of them, by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rounds that are simulated")
    options = parser.parse_args()
    if unknown := set(options.games) - set(GAMES):
        parser.error(f"there is no game {min(unknown)}")
    print("| Game | Rounds | SD of chips | SD of skill | Times fewer rounds | Mean luck | Mean luck, random player |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    biased = []
    for game in map(GAMES.__getitem__, options.games or GAMES):
        family = "house" if game.seats == 1 else "heads-up" if game.seats == 2 else "six-handed"
        rounds = round(ROUNDS[family] * options.scale)
        good, bad = measure(game, MISTAKES, rounds), measure(game, 1, rounds // 4)
        ratio = (good.chips_sd / good.skill_sd) ** 2 if good.skill_sd > 1e-9 else math.inf
        fewer = "no noise left" if ratio == math.inf else f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
        cells = f"{good.rounds:,}" if good.rounds else "all", f"{good.chips_sd:.2f}", f"{good.skill_sd:.3f}", fewer
        print(f"| `{game.id}` | {' | '.join(cells)} | {good} | {bad} |", flush=True)
        if not (good.unbiased and bad.unbiased):
            biased.append(game.id)
    if biased:
        raise SystemExit(f"luck does not average zero in: {', '.join(biased)}")


if __name__ == "__main__":
    main()
