"""Under a tournament's rules, neither small bets nor silence can win."""

import random

import pytest

from arena import IllegalMove, InputError
from arena.services.worlds.casino.bots import POLICIES
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.tournament import CasinoTournament
from arena.world.base import Setup
from arena.world.chance import Chance
from arena.world.referee import Referee

BLACKJACK, HOLDEM = "infinite-deck-blackjack", "heads-up-no-limit-holdem"
RANKED = [game.id for game in GAMES.values() if game.has_decisions]


def table(game, seats="ab", hands=6, seed="s"):
    CasinoTournament.check_setup(setup := Setup(tuple(seats), game=game, hands=hands))
    referee = Referee(CasinoTournament(setup, Chance(seed)))
    return referee, referee.start()


def play_out(referee, choose):
    """`choose` gives a move, or None to let the clock run out."""
    log = []
    while due := [seat for seat in referee.world.seats if referee.turn(seat).status == "your_turn"]:
        turn = referee.observe(seat := due[0])
        move = choose(seat, turn)
        log += referee.act(seat, turn["request_id"], move) if move else referee.time_out(seat)
    assert all(referee.world.is_done(seat) for seat in referee.world.seats)
    return log


def first(seat, turn):
    return turn["legal_actions"][0]


def gains(referee):
    return {seat: round(chips - 1000, 2) for seat, chips in referee.world.standings().items()}


@pytest.mark.parametrize("game", RANKED)
def test_every_seat_is_settled_for_every_round_whatever_it_does(game):
    rng = random.Random(game)
    bot = POLICIES["random"](rng)
    for silence in (0, 0.3, 0.8):
        referee, _ = table(game, "abcd" if GAMES[game].seats != 2 else "ab", seed=str(silence))
        referee.world.appraising = game != "pot-limit-omaha" and "video" not in game
        play_out(referee, lambda seat, turn, silence=silence: rng.random() >= silence and bot(turn))
        outcomes = referee.world.outcomes()
        assert {sum(rounds.values()) for rounds in outcomes["rounds"].values()} == {6}
        assert sum(gains(referee).values()) + outcomes["house"] == pytest.approx(0)


def test_the_opening_bet_is_fixed_and_nobody_can_leave():
    referee, _ = table("three-card-poker")
    turn = referee.observe("a")
    assert turn["legal_actions"] == [{"verb": "bet", "args": {"on": "ante", "amount": 10}}]
    for move in ({"verb": "bet", "args": {"on": "ante", "amount": 1}}, {"verb": "leave"}):
        with pytest.raises(IllegalMove):
            referee.act("a", turn["request_id"], move)


def test_a_silent_or_absent_seat_loses_a_stake_for_each_round():
    referee, _ = table(BLACKJACK, "ab", hands=200)
    referee.remove("a", "error")
    play_out(referee, lambda seat, turn: None)
    assert gains(referee) == {"a": -2000, "b": -2000}


def test_a_timeout_in_mid_round_loses_the_stake_even_with_a_winning_hand():
    referee, _ = table(BLACKJACK, "a", hands=30)
    log = play_out(referee, lambda seat, turn: first(seat, turn)["verb"] == "bet" and first(seat, turn))
    after_timeouts = [log[n + 1].payload["net"] for n, event in enumerate(log) if event.type == "action_timeout"]
    assert len(after_timeouts) > 20
    assert all(net == {"a": -10} for net in after_timeouts)


def test_an_absent_poker_seat_folds_every_hand_to_a_rival_who_must_still_play():
    referee, _ = table(HOLDEM, hands=10)
    referee.remove("a", "error")
    assert not referee.world.is_done("b")
    play_out(referee, first)
    assert gains(referee) == {"a": -15, "b": 15}


def test_two_absent_poker_seats_both_lose():
    referee, _ = table(HOLDEM, hands=20)
    play_out(referee, lambda seat, turn: None)
    assert max(gains(referee).values()) < 0


def test_stacks_are_restored_each_round():
    def all_in(seat, turn):
        raises = [action for action in turn["legal_actions"] if "limits" in action]
        return {**raises[0], "args": {"amount": raises[0]["limits"]["amount"]["max"]}} if raises else first(seat, turn)

    referee, _ = table(HOLDEM, hands=60)
    log = play_out(referee, all_in)
    assert {stack for e in log if e.type == "hand_started" for stack in e.payload["stacks"].values()} == {200}


def test_the_same_seed_gives_a_slot_the_same_cards_whoever_sits_there():
    def cards_of(seats):
        referee, log = table(HOLDEM, seats)
        log += play_out(referee, lambda seat, turn: turn["legal_actions"][-1 if seat == "a" else 0])
        return [
            event.payload["cards"][seats[0]]
            for event in log
            if event.payload.get("to") == [seats[0]] and "cards" in event.payload
        ]

    assert len(cards_of("ab")) == 6
    assert cards_of("ab") == cards_of("ba")


def test_a_game_with_no_decision_is_refused():
    assert "european-roulette" not in RANKED
    with pytest.raises(InputError, match="no decision"):
        CasinoTournament.terms("european-roulette")


@pytest.mark.parametrize("game", [BLACKJACK, HOLDEM])
def test_the_rules_that_a_seat_asks_for_are_those_of_its_table(game):
    world = table(game)[0].world
    assert world.info("a", f"rules/{game}") == {"game": game, "rules": world.view("a")[0]["rules"]}
    assert world.info("a", "rules/chess") is None
