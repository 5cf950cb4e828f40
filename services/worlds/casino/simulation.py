"""Many rounds of one game at its usual stake, with no lobby and no log."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.records.events import Json
from arena.scoring.spread import Spread
from arena.services.worlds.casino.bots import STYLES
from arena.services.worlds.casino.chips import CHIP
from arena.services.worlds.casino.dealer import Dealer
from arena.services.worlds.casino.game import Game, Prompt, Round
from arena.services.worlds.casino.table import Table
from arena.world.actions import match_action
from arena.world.chance import Chance

Player = Callable[[Game, Json, Sequence[Json], random.Random], Json]

BANKROLL = 10_000 * CHIP
"""Enough for every move, and restored each round."""


@dataclass
class Totals:
    """One player's rounds, in stakes."""

    net: Spread = field(default_factory=Spread)
    luck: Spread = field(default_factory=Spread)
    skill: Spread = field(default_factory=Spread)


def player(policy: str, mistakes: float = 0) -> Player:
    """A bot's way of playing, with that share of its moves made at random."""
    style, careless = STYLES[policy], STYLES["random"]
    return lambda game, view, actions, rng: (careless if rng.random() < mistakes else style).move(
        game, view, actions, rng
    )


def simulate(game: Game, rounds: int, seed: str, hero: Player, rival: Player) -> Totals:
    """The results of `hero`. In poker every other seat of a full table is a `rival`, and positions move on."""
    chance, totals, table = Chance(seed), Totals(), Table(game)
    rng = random.Random(chance.sub_seed("players"))
    table.players = ["hero", *(f"rival-{number}" for number in range(1, game.seats))]
    for number in range(rounds):
        round = Round(dict.fromkeys(table.players, BANKROLL), Dealer(chance, f"{game.id} {number}"), appraising=True)
        step = table.begin(round)
        while isinstance(step, Prompt):
            actions = [action.to_json() for action in step.actions]
            move = (hero if step.seat == "hero" else rival)(game, round.seen_by(step.seat), actions, rng)
            step = table.move(match_action(move, step.actions))
        net, luck = step.net["hero"] / game.stake, step.luck["hero"] / game.stake
        totals.net.add(net)
        totals.luck.add(luck)
        totals.skill.add(net - luck)
    return totals
