"""Against the house bot: how many hands does skill save, is it unbiased, and how strong is the bot?

    python -m arena.benchmarks.casino.house [--scale 0.1] [GAME ...]

docs/house.md has the results. The seeds are fixed, and are not those that the bot and its worths were fitted on.
"""

import argparse
import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from arena.benchmarks.casino.bias import errors_from_zero, is_unbiased
from arena.benchmarks.casino.enumeration import enumerate_game
from arena.benchmarks.casino.house_hands import HERO, Watched, always, hands, local_best_response
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.house_bot.game import AgainstHouse
from arena.services.worlds.casino.house_bot.outlook import Reals
from arena.services.worlds.casino.house_bot.small import SmallAgainstHouse
from arena.services.worlds.casino.simulation import Player, player
from arena.world.chance import new_seed

MISTAKES = 0.02
GOOD = "`optimal`, 2% random moves"
GOOD_HANDS = {"heads-up-limit-holdem": 3000, "heads-up-no-limit-holdem": 12_000}
"""At no-limit a few large pots make most of the variance, so a saving takes many hands to measure."""
OTHER_HANDS = 600
SMALL_GOAL, HOLDEM_GOAL = 200, 10

_SMALL_PLAYERS = {GOOD: MISTAKES, "`optimal`, 5% random moves": 0.05, "`optimal`, 20% random moves": 0.2, "`random`": 1}
_HOLDEM_PLAYERS = {
    GOOD: player("optimal", MISTAKES),
    "`optimal`, 20% random moves": player("optimal", 0.2),
    **{f"`{policy}`": player(policy) for policy in ("cautious", "reckless", "random")},
    "Always folds to a bet": always("fold"),
    "Always calls": always(),
    "Always raises the least": always("bet", "raise"),
    "Local best response": local_best_response(0),
    "Local best response from the turn": local_best_response(4),
}
_NO_LIMIT_PLAYERS = {
    "Always raises the pot": always("bet", "raise", size="pot"),
    "Always all in": always("bet", "raise", size="max"),
}


class Measure(NamedTuple):
    """Of one hand, in stakes."""

    hands: int | None
    """None if every hand was enumerated."""
    skill: float
    chips_sd: float
    skill_sd: float
    luck: float
    luck_sd: float
    saving_range: tuple[float, float] | None = None
    """A 95% bootstrap interval."""

    @property
    def saving(self) -> float:
        """How many times fewer hands skill needs than chips, for the same error."""
        return (self.chips_sd / self.skill_sd) ** 2

    @property
    def luck_in_errors(self) -> float:
        return errors_from_zero(self.luck, self.luck_sd, self.hands)

    @property
    def unbiased(self) -> bool:
        return is_unbiased(self.luck_in_errors, self.hands)

    def cells(self) -> list[str]:
        saving = f"{self.saving:.{int(self.saving < 100)}f}"
        sds = f"{self.chips_sd:.2f}", f"{self.skill_sd:.3f}"
        if not (self.hands and self.saving_range):
            return ["all", f"{100 * self.skill:+.2f}", *sds, saving, "0" if self.unbiased else f"{self.luck:.1e}"]
        result = f"{100 * self.skill:+.0f} ± {196 * self.skill_sd / math.sqrt(self.hands):.0f}"
        low, high = (f"{end:.{int(end < 100)}f}" for end in self.saving_range)
        return [f"{self.hands:,}", result, *sds, f"{saving} ({low} to {high})", f"{self.luck_in_errors:+.1f} SE"]


def results(game_id: str, hero: Player, rounds: int, seed: int = 1) -> tuple[Reals, Reals]:
    """The chips and the skill of each round, in stakes."""
    game = HOUSE_GAMES[game_id]
    played = hands(game if game.has_exact_skill else Watched(game), hero, new_seed(seed))
    net, luck = np.array([(result.net[HERO], result.luck[HERO]) for _, result in islice(played, rounds)]).T
    return net / game.stake, (net - luck) / game.stake


def skills(game_id: str, hero: Player, rounds: int, seed: int = 1) -> list[float]:
    """Of each round, in stakes. `simulation.player` makes a `hero` of a bot."""
    return [float(skill) for skill in results(game_id, hero, rounds, seed)[1]]


def measure(game_id: str, mistakes: float = MISTAKES, rounds: int | None = None) -> Measure:
    """For `optimal` with that share of random moves. Kuhn and Leduc are enumerated, whatever `rounds` is."""
    if not (game := HOUSE_GAMES[game_id]).has_exact_skill:
        return sampled(game_id, player("optimal", mistakes), rounds or GOOD_HANDS[game_id])
    exact = enumerate_game(game, mistakes)
    return Measure(None, exact.skill.mean, exact.net.sd, exact.skill.sd, *exact.luck)


def sampled(game_id: str, hero: Player, rounds: int, seed: int = 1) -> Measure:
    net, skill = results(game_id, hero, rounds, seed)
    again = np.random.default_rng(0).integers(rounds, size=(1000, rounds))
    low, high = np.quantile(net[again].var(axis=1) / skill[again].var(axis=1), (0.025, 0.975))
    luck = net - skill
    return Measure(rounds, skill.mean(), net.std(), skill.std(), luck.mean(), luck.std(), (low, high))


def report(game: AgainstHouse, scale: float) -> list[str]:
    """Prints the game's table, and returns what fails."""
    print(f"\n`{game.id}`, against `{game.bot}`:\n")
    titles = "Player", "Hands", f"Skill, {game.unit} per 100", "SD of chips", "SD of skill", "Times fewer hands"
    print(f"| {' | '.join(titles)} | Mean luck |\n|---|{'--:|' * 6}")
    players = _HOLDEM_PLAYERS | (_NO_LIMIT_PLAYERS if "no-limit" in game.id else {})
    found = {}
    for seed, name in enumerate(_SMALL_PLAYERS if game.has_exact_skill else players, 1):
        if game.has_exact_skill:
            found[name] = measure(game.id, _SMALL_PLAYERS[name])
        else:
            rounds = max(20, round(scale * (GOOD_HANDS[game.id] if name == GOOD else OTHER_HANDS)))
            found[name] = sampled(game.id, players[name], rounds, seed)
        print(f"| {name} | {' | '.join(found[name].cells())} |", flush=True)
    goal = SMALL_GOAL if game.has_exact_skill else HOLDEM_GOAL
    print(f"\nSkill needs {found[GOOD].saving:.1f} times fewer hands than chips (goal: {goal}).")
    if isinstance(game, SmallAgainstHouse):
        gain = abs(game.best_value(False) + game.best_value(True)) / 2
        print(f"The best reply wins {gain:.7f} antes a hand, which is the bot's exploitability.")
    biased = [f"{game.id}: luck does not average zero for {name}" for name in found if not found[name].unbiased]
    return biased + [f"{game.id}: the saving is below {goal}"] * int(found[GOOD].saving < goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", nargs="*", metavar="GAME", help="all four, by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the hands of hold'em")
    options = parser.parse_args()
    if unknown := set(options.games) - set(HOUSE_GAMES):
        parser.error(f"the house bot does not play {min(unknown)}; choose from: {', '.join(HOUSE_GAMES)}")
    failures = [line for game in options.games or HOUSE_GAMES for line in report(HOUSE_GAMES[game], options.scale)]
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
