"""Casino floors through the referee alone, with no Ray and no log."""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping

from arena.services.worlds.casino.bots import POLICIES
from arena.world.appraisal import Luck
from arena.world.base import Policy, Setup, World
from arena.world.chance import Chance
from arena.world.referee import Referee

Player = Callable[[random.Random], Policy]


def careless(mistakes: float) -> Player:
    """`optimal`, with that share of its moves made at random."""

    def player(rng: random.Random) -> Policy:
        best, wild = POLICIES["optimal"](rng), POLICIES["random"](rng)
        return lambda turn: (wild if rng.random() < mistakes else best)(turn)

    return player


def play_floor(world: type[World], players: Mapping[str, Player], setup: Setup, seed: str) -> dict[str, list[Luck]]:
    """Each seat's rounds."""
    chance = Chance(seed)
    referee = Referee(world(setup, chance))
    referee.world.appraising = True
    referee.start()
    for_seat = {s: players[s](random.Random(chance.sub_seed("seat", n, s))) for n, s in enumerate(setup.seats)}
    while due := [seat for seat in setup.seats if referee.turn(seat).status == "your_turn"]:
        turn = referee.observe(due[0])
        referee.act(due[0], turn["request_id"], for_seat[due[0]](turn))
    rounds = defaultdict(list)
    for _, finding in referee.take_appraisals(0):
        if isinstance(finding, Luck):
            rounds[finding.seat].append(finding)
    return rounds
