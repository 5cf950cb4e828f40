import random

import pytest

from arena.benchmarks.ranking.rounds import careless
from arena.review.gates.luck import SUSPICIOUS, surprise
from arena.review.pack import review
from arena.services.worlds.casino.bots import POLICIES
from arena.services.worlds.casino.world import Casino
from arena.world.appraisal import Luck
from arena.world.base import Setup
from arena.world.chance import Chance, new_seed
from arena.world.referee import Referee
from tests.support import bot, play

HIT, MISS = (35 + 1 / 37, 1), (-1 + 1 / 37, 1)


def test_26_numbers_of_27_are_suspicious_and_a_royal_flush_is_not():
    assert surprise([HIT] * 13 + [MISS] + [HIT] * 13) > 30
    assert surprise([(7990, 10)] + [(-10, 10), (10, 10)] * 20) < SUSPICIOUS


def rounds_of(game, policy, seed, hands):
    referee = Referee(Casino(Setup(("a",), 10**6, game, hands), Chance(new_seed(seed))))
    referee.world.appraising = True
    referee.start()
    while not referee.world.is_done("a"):
        referee.act("a", (turn := referee.observe("a"))["request_id"], policy(turn))
    return [(found.luck, found.exposure) for _, found in referee.take_appraisals(0) if isinstance(found, Luck)]


@pytest.mark.parametrize("seats", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_under_one_honest_seat_in_a_hundred_is_flagged(seats, record_property):
    games = ["european-roulette", "infinite-deck-blackjack", "craps", "sic-bo", "keno", "casino-war", "big-six-wheel"]
    flagged = 0
    for seed in range(seats):
        policy = [POLICIES["random"], POLICIES["reckless"], careless(0.05)][seed % 3](random.Random(seed))
        rounds = rounds_of(games[seed % len(games)], policy, seed, 40)
        assert all(luck >= -exposure - 0.01 for luck, exposure in rounds)
        flagged += surprise(rounds) >= SUSPICIOUS
    print(f"{flagged} of {seats} were flagged")
    assert flagged < seats / 100


def test_a_bot_that_knows_the_seed_is_flagged(tmp_path, monkeypatch):
    """It plays each round first in a casino of its own, and bets high only if that won."""
    previews = iter(rounds_of("european-roulette", lambda turn: turn["legal_actions"][0], 7, 60))

    def seer(turn):
        action = turn["legal_actions"][0]
        return {**action, "args": {**action["args"], "amount": 100 if next(previews)[0] > 0 else 1}}

    monkeypatch.setitem(POLICIES, "seer", lambda _: seer)
    run = play(tmp_path, bot("seer", name="seer"), bot(), game="european-roulette", hands=60, seed=7, bankroll=9000)
    pack = review([run.path], (), 0)
    assert pack.verdict == "mergeable-with-quarantines"
    assert [(check.gate, check.seat) for check in pack.checks if check.is_finding] == [("V-LUCK", "seer")]
