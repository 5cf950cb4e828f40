"""`arena.evaluate`, against OpenSpiel's figures and against play."""

import random
import re
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import expected_game_score, exploitability

from arena import InputError, evaluate, make_env, make_gym_env
from arena.services.worlds.casino.bots import STYLES
from arena.services.worlds.casino.catalog import GAMES
from arena.training.small_poker import bot_strategy


def uniform(info):
    return [1 / len(info["legal_actions"])] * len(info["legal_actions"])


def arbitrary(cards, betting, verbs):
    """Other chances in every situation, for every suit."""
    weights = [random.Random(f"{cards} {betting} {verb}").random() ** 2 for verb in verbs]
    return {verb: weight / sum(weights) for verb, weight in zip(verbs, weights, strict=True)}


def by_situation(info):
    view, cards = info["observation"]["public"]["round"], info["observation"]["private"]["cards"]
    return arbitrary([*cards, *view["board"]], view["betting"], [action["verb"] for action in info["legal_actions"]])


class InOpenSpiel(spiel_policy.Policy):
    """`choose` takes what `arbitrary` takes."""

    def __init__(self, game, ours, choose):
        super().__init__(game, [0, 1])
        self.ours, self.choose = ours, choose

    def action_probabilities(self, state, player_id=None):
        seen, betting = [self.ours.deck[state.history()[state.current_player()]]], []
        for move in state.full_history()[2:]:
            seen += [self.ours.deck[move.action]] * (move.player < 0)
            betting.append("/" if move.player < 0 else self.verb(betting, move.action))
        chances = self.choose(seen, betting, self.ours.node(tuple(betting)).moves)
        return {action: chances[self.verb(betting, action)] for action in state.legal_actions()}

    def verb(self, betting, action):
        faces_a_bet = betting[-1:] in (["bet"], ["raise"])
        if self.ours.id == "kuhn-poker":
            return (("check", "bet"), ("fold", "call"))[faces_a_bet][action]
        return (("fold", "check", "bet"), ("fold", "call", "raise"))[faces_a_bet][action]


@pytest.mark.parametrize("game", ["kuhn-poker", "leduc-poker"])
def test_poker_figures_are_openspiels(game):
    theirs, ours = pyspiel.load_game(game.replace("-", "_")), GAMES[game]
    bot = bot_strategy(ours, "reckless")
    hero = InOpenSpiel(theirs, ours, arbitrary)
    rival = InOpenSpiel(theirs, ours, lambda seen, betting, _: bot(tuple(seen), tuple(betting)))
    first, second = (
        expected_game_score.policy_value(theirs.new_initial_state(), p) for p in ([hero, rival], [rival, hero])
    )
    found = evaluate(by_situation, game, "reckless")
    assert found.value == pytest.approx((first[0] + second[1]) / 2, abs=1e-9)
    assert found.exploitability == pytest.approx(exploitability.exploitability(theirs, hero), abs=1e-9)
    assert found.best_value == pytest.approx(exploitability.exploitability(theirs, rival), abs=1e-9)


@pytest.mark.parametrize("style", STYLES)
def test_a_bots_strategy_is_what_it_plays(style):
    game, rng = GAMES["leduc-poker"], random.Random(0)
    for card, betting in (("Qs", ()), ("Kh", ("check", "bet")), ("Js", ("bet",))):
        view, actions = {"cards": [card], "board": [], "betting": betting}, game.node(betting).moves
        moves = (STYLES[style].move(game, view, [{"verb": v, "args": {}} for v in actions], rng) for _ in range(4000))
        played = Counter(move["verb"] for move in moves)
        assert {verb: played[verb] / 4000 for verb in actions} == pytest.approx(
            bot_strategy(game, style)((card,), betting), abs=0.03
        )


@pytest.mark.parametrize(
    ("game", "opponent", "stake"),
    [("kuhn-poker", "reckless", 1), ("leduc-poker", "cautious", 1), ("infinite-deck-blackjack", None, 10)],
)
def test_a_policys_regrets_in_play_average_to_its_exact_distance_from_the_best(game, opponent, stake):
    found, rng, returns = evaluate(uniform, game, opponent, style="brief"), random.Random(0), []
    env = make_gym_env(
        "casino-tournament", game=game, hands=20, opponents=[opponent] * bool(opponent), reward="regret", style="brief"
    )
    for seed in range(100):
        (_, info), total, done = env.reset(seed=seed), 0, False
        while not done:
            _, reward, done, _, info = env.step(rng.choice(info["legal_actions"]))
            total += reward
        returns.append(total / 20 / stake)
    error = np.std(returns) / 10
    assert np.mean(returns) == pytest.approx(found.value - found.best_value, abs=3 * error)
    assert error < abs(found.value - found.best_value) / 20


@pytest.mark.parametrize(
    "game", ["infinite-deck-blackjack", pytest.param("six-deck-blackjack-s17", marks=pytest.mark.slow)]
)
def test_the_optimal_bot_has_the_best_value_at_blackjack(game):
    def optimal(info):
        move = GAMES[game].advise(info["observation"]["public"]["round"], info["legal_actions"], None, 0)
        return {move["verb"]: 1}

    found = evaluate(optimal, game, style="brief")
    assert (found.value, found.exploitability) == (pytest.approx(found.best_value, abs=1e-9), None)


@pytest.mark.parametrize(("game", "style"), [("leduc-poker", "brief"), ("kuhn-poker", "full")])
def test_a_policy_is_evaluated_on_the_prompts_of_play(game, style):
    asked = set()
    evaluate(lambda info: asked.add(str(info["prompt"])) or uniform(info), game, style=style)
    env = make_env("casino-tournament", game=game, hands=1, style=style)
    for seed in range(30):
        env.reset(seed=seed)
        while not env.last()[2]:
            assert str(env.last()[4]["prompt"]) in asked
            env.step(seed % len(env.last()[4]["legal_actions"]))
    assert len(asked) == {"leduc-poker": 288, "kuhn-poker": 12}[game]


@pytest.mark.parametrize(
    ("policy", "arguments", "said"),
    [
        (lambda info: [1], ["kuhn-poker"], "legal verbs are check, bet"),
        (lambda info: {"hit": 1}, ["kuhn-poker"], "legal verbs are check, bet"),
        (lambda info: [2, -1], ["kuhn-poker"], "adding up to 1"),
        (lambda info: [float("nan"), 1], ["kuhn-poker"], "adding up to 1"),
        (uniform, ["heads-up-limit-holdem"], "too large"),
        (uniform, ["kuhn-poker", "recless"], "reckless"),
        (uniform, ["infinite-deck-blackjack", "random"], "leave opponent out"),
    ],
)
def test_bad_input_is_refused_with_the_fix(policy, arguments, said):
    with pytest.raises(InputError, match=re.escape(said)):
        evaluate(policy, *arguments)
