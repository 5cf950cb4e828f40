"""Skill against the house bot is unbiased, and saves hands."""

import math
from collections import Counter
from itertools import islice, product

import numpy as np
import pytest

from arena.benchmarks.casino import house
from arena.benchmarks.casino.house_hands import HERO, Watched, always, hands
from arena.services.worlds.casino.cards import DECK
from arena.services.worlds.casino.house_bot.aivat import Move, appraise
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.house_bot.holdings import HOLDINGS, holding, numbered, strengths, without
from arena.services.worlds.casino.house_bot.outlook import RunOuts, all_in_edge
from arena.services.worlds.casino.house_bot.strategy import CALLS, FOLDS, RAISES, Ranges, Spot
from arena.services.worlds.casino.house_bot.values import Network
from arena.services.worlds.casino.poker import equity
from arena.services.worlds.casino.simulation import player
from tests.services.worlds.casino.harness import any_move

KUHN, LEDUC, LIMIT, NO_LIMIT = HOUSE_GAMES
BITS = equity.bits(DECK)


def any_size(game, view, actions, rng):
    return any_move({"legal_actions": actions}, rng)


def weights_on(**holdings):
    range_ = np.zeros(len(HOLDINGS))
    for cards, weight in holdings.items():
        range_[holding([cards[:2], cards[2:]])] = weight
    return range_


@pytest.mark.parametrize("game", [KUHN, LEDUC])
def test_in_the_small_games_luck_averages_exactly_zero_and_skill_saves_200_times_the_hands(game):
    good, bad = house.measure(game, 0.02), house.measure(game, 1)
    assert good.unbiased and bad.unbiased
    assert good.saving > 200
    assert bad.skill < good.skill < 0


@pytest.mark.parametrize(("game", "value"), [(KUHN, 1 / 18), (LEDUC, 0.085606)])
def test_the_best_reply_wins_no_more_than_the_known_value_of_the_game(game, value):
    values = [HOUSE_GAMES[game].best_value(on_button) for on_button in (False, True)]
    assert values == pytest.approx([-value, value], abs=1e-5)


def test_all_holdings_are_ranked_as_the_casino_ranks_them():
    rng = np.random.default_rng(0)
    boards = np.vstack(
        [equity.sample(deck, 5, 60, rng) for deck in (np.arange(52), np.arange(20), np.arange(0, 52, 2))]
    )
    for board, found in zip(boards, strengths(boards), strict=True):
        possible = ~np.isin(HOLDINGS, board).any(axis=1)
        expected = equity.strength(BITS[board].sum() | BITS[HOLDINGS[possible]].sum(axis=1))
        assert ((found > 0) == possible).all()
        assert (np.unique(found[possible], return_inverse=True)[1] == np.unique(expected, return_inverse=True)[1]).all()


def test_a_card_that_the_house_is_likely_to_hold_is_unlikely_to_be_dealt():
    flop, own = numbered(["2c", "7d", "Kh"]), holding(["Qs", "Qd"])
    cards, standing = RunOuts.after(flop, own).by_next_card(weights_on(AsAd=3, As5h=1), flop)
    chances = dict(zip((DECK[card] for card in cards), 45 * standing.weight / standing.weight.sum(), strict=True))
    assert [chances[card] for card in ("As", "Ad", "5h", "9c")] == pytest.approx([0, 0.25, 0.75, 1])


def test_an_all_in_before_the_flop_is_worth_its_equity_against_the_range():
    # Aces have 81.3% against kings of the other two suits.
    edge = all_in_edge(holding(["As", "Ah"]), weights_on(KcKd=1), np.random.default_rng(0))
    assert (1 + edge) / 2 == pytest.approx(0.813, abs=0.02)


@pytest.mark.parametrize("cards", [["As", "Ks"], ["7d", "2c"]])
def test_over_the_answers_of_the_house_skill_averages_the_same_for_any_worths(cards):
    shove, answer = Spot(0, 300, 100, 100, 19900, True, (400, 20000)), Spot(0, 20200, 19800, 200, 19800, False, None)
    mix = Ranges().after_rival(shove, 20000).house_mix(answer)
    chances = mix @ without(numbered(cards)) / (1000 * 1225)
    hands = [appraise(cards, True, [Move([], shove, RAISES, 20000, None), Move([], answer, kind, None, mix)], 0)
             for kind in (FOLDS, CALLS)]  # fmt: skip
    corrections = [hand.events[-1].correction(Network.of(NO_LIMIT)) for hand in hands]
    assert abs(corrections[CALLS]) > 100
    assert chances[:2] @ corrections == pytest.approx(0, abs=1e-6)


def test_the_house_moves_as_often_as_the_scoring_expects():
    game, made, expected = Watched(HOUSE_GAMES[NO_LIMIT]), Counter(), np.zeros(3)
    for round, _ in islice(hands(game, always("fold"), "odds", appraising=False), 150):
        for event in game.hand.appraisal(round.hole_cards[HERO]).events:
            if len(event.weights) == 3:
                made[event.happened] += 1
                expected += event.weights / event.weights.sum()
    assert all(abs(made[kind] - count) < 3 * math.sqrt(count) for kind, count in enumerate(expected))
    assert min(made.values()) > 3


@pytest.mark.parametrize(
    ("game", "rounds"),
    [(NO_LIMIT, 80), *(pytest.param(game, 3000, marks=pytest.mark.slow) for game in (LIMIT, NO_LIMIT))],
)
def test_in_holdem_luck_averages_zero_for_bets_of_any_size(game, rounds):
    assert house.sampled(game, any_size, rounds).unbiased


def test_in_holdem_most_of_a_sound_players_noise_goes():
    assert house.measure(LIMIT, rounds=60).saving > 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "hero"),
    [
        *product((LIMIT, NO_LIMIT), (always(), always("fold"), always("bet", "raise"), player("random"))),
        (NO_LIMIT, always("bet", "raise", size="max")),
    ],
)
def test_trivial_strategies_lose_clearly(game, hero):
    found = house.sampled(game, hero, 600)
    assert found.unbiased
    assert found.skill + 3 * found.skill_sd / math.sqrt(600) < 0
