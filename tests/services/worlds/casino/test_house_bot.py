"""The world in which each seat plays poker against a fixed bot."""

import hashlib
import json
import random
import subprocess
import sys

import pokerkit
import pytest

from arena import InputError
from arena.records.lines import EventReader
from arena.review.gates import luck
from arena.scoring.skill import measure_skill
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.house_bot.holdings import preflop_equities
from arena.services.worlds.casino.house_bot.strategy import Ranges
from arena.services.worlds.casino.house_bot.world import CasinoHouse
from arena.services.worlds.casino.poker.phh import hand_histories
from arena.world.base import Setup
from tests.services.worlds.casino.harness import Floor, any_move
from tests.services.worlds.casino.test_frozen import digest

KUHN, LEDUC, LIMIT, NO_LIMIT = HOUSE_GAMES
EACH_GAME = pytest.mark.parametrize("game", HOUSE_GAMES)

FROZEN = {
    KUHN: ("equilibrium-v1", "f9a8691c92cedaa2", "99d8ec1b0bc1ac6b"),
    LEDUC: ("equilibrium-v1", "eb8855fd9a5ce7bd", "993df65a4f11f39d"),
    LIMIT: ("ranges-v1", "e538d2bf8aca95fd", "9d0a3f38f343424f"),
    NO_LIMIT: ("ranges-v1", "11edc46d26e17335", "169b07be2ec5db8e"),
}
"""The bot's name, a floor's events, and its odds. If a digest changes, undo the change: a new bot needs a new name."""


def floor_of(game, seats="a", hands=8, seed=1):
    return Floor(seats, seed, CasinoHouse, game=game, hands=hands)


def play(floor, choose):
    """`choose` gives a move, or None to let the clock run out."""
    while due := floor.to_act():
        move = choose(floor.observe(due[0]))
        floor.send(due[0], move) if move else floor.time_out(due[0])
    return floor


def at_random(seed=0, silence=0.0):
    rng = random.Random(seed)
    return lambda turn: rng.random() >= silence and any_move(turn, rng)


def calling(turn):
    return turn["legal_actions"][0]


def skill_rows(floor, folder):
    rows = []
    measure_skill(EventReader(floor.write(folder)).events(), CasinoHouse, floor.seed, rows.append)
    return rows


def dealt(floor, holder):
    return [event["cards"][holder] for event in floor.of_type("cards_dealt") if holder in event["cards"]]


@EACH_GAME
def test_the_bot_never_changes_under_its_name(game, monkeypatch):
    odds = hashlib.sha256(json.dumps(getattr(HOUSE_GAMES[game], "strategy", preflop_equities().tolist())).encode())

    def noted(ranges, spot, house_mix=Ranges.house_mix):
        odds.update(json.dumps((mix := house_mix(ranges, spot)).tolist()).encode())
        return mix

    monkeypatch.setattr(Ranges, "house_mix", noted)
    floor = floor_of(game, hands=40)

    def choose(seat, pick):
        legal = floor.observe(seat)["legal_actions"]
        move = pick([legal[0], *legal[:2], *legal])
        if limit := move.get("limits", {}).get("amount"):
            sizes = [limit["min"], limit["min"] + 0.37, 2 * limit["min"], 5 * limit["min"], limit["max"]]
            move = {"verb": move["verb"], "args": {"amount": min(round(pick(sizes), 2), limit["max"])}}
        floor.send(seat, move)

    assert (CasinoHouse.terms(game).house, digest(floor, choose), odds.hexdigest()[:16]) == FROZEN[game]


@EACH_GAME
def test_every_seat_is_settled_and_scored_for_every_round_whatever_it_does(game, tmp_path):
    floor = play(floor_of(game, "abc", hands=5), at_random(silence=0.3))
    assert floor.world.outcomes()["rounds"] == {seat: {game: 5} for seat in "abc"}
    assert floor.total_cents() == 300_000
    rounds = [row for row in skill_rows(floor, tmp_path) if row["kind"] == "round"]
    for seat, chips in floor.world.standings().items():
        assert sum(row["net"] for row in rounds if row["seat"] == seat) == pytest.approx(chips - 1000)
    assert len(rounds) == 15


@EACH_GAME
def test_a_seed_deals_the_same_cards_and_positions_however_the_seat_plays(game):
    one, other = play(floor_of(game), calling), play(floor_of(game), at_random())
    assert len(dealt(one, "a")) == 8
    assert (dealt(one, "a"), dealt(one, "house")) == (dealt(other, "a"), dealt(other, "house"))
    buttons = [[event["players"][-1] for event in floor.of_type("hand_started")] for floor in (one, other)]
    assert buttons[0] == buttons[1] in (["a", "house"] * 4, ["house", "a"] * 4)


@pytest.mark.parametrize("game", [LEDUC, NO_LIMIT])
def test_a_seat_learns_the_cards_of_the_house_only_at_a_showdown(game):
    floor, rng = floor_of(game, hands=12), random.Random(0)
    while floor.to_act():
        start = max(at for at, event in enumerate(floor.events) if event.type == "hand_started")
        heard = [event.payload for event in floor.events[start:] if "a" in event.payload["to"]]
        turn = floor.observe("a")
        turn["observation"]["public"] |= {"last_round": None, "rules": None}
        assert not any(card in json.dumps([heard, turn]) for card in dealt(floor, "house")[-1])
        floor.send("a", any_move(turn, rng))
    endings = {("house" in event["cards"], "shows" in event["text"]) for event in floor.of_type("round_settled")}
    assert endings == {(True, True), (False, False)}


@pytest.mark.parametrize(("game", "cost"), [(KUHN, 1), (LEDUC, 1), (LIMIT, 1.5), (NO_LIMIT, 1.5)])
def test_a_seat_that_is_gone_forfeits_what_folding_every_hand_would_cost(game, cost, tmp_path):
    floor = floor_of(game, hands=50)
    floor.remove("a")
    rounds = [row for row in skill_rows(floor, tmp_path) if row["kind"] == "round"]
    assert (len(rounds), {row["net"] for row in rounds[-40:]}) == (50, {-cost})
    assert sum(row["skill"] for row in rounds[-40:]) == pytest.approx(-40 * cost)


def test_a_rounds_skill_is_the_best_replys_value_less_its_regrets(tmp_path):
    regrets, costly = 0, 0
    for row in skill_rows(play(floor_of(LEDUC, hands=30), at_random(1, silence=0.1)), tmp_path):
        if row["kind"] == "decision":
            regrets += row["regret"]
            assert (row["regret"] > 0) == (row["best"] != row["action"])
        else:
            assert row["skill"] == pytest.approx(-regrets, abs=1e-4)
            regrets, costly = 0, costly + (regrets > 0)
    assert costly > 5


@pytest.mark.parametrize("peeks", [False, True])
def test_the_luck_gate_catches_a_seat_that_sees_the_cards_of_the_house(peeks, tmp_path):
    floor = floor_of(LEDUC, hands=400)

    def choose(turn):
        cards = floor.world._hall.table_of["a"].round.hole_cards
        board = "".join(turn["observation"]["public"]["round"]["board"])
        own, theirs = ("JQK".index(rank) + 3 * (rank in board) for rank in (cards["a"][0][0], cards["house"][0][0]))
        moves = {move["verb"]: move for move in turn["legal_actions"]}
        if own > (theirs if peeks else 1):
            return moves.get("bet") or moves.get("raise") or moves["call"]
        return moves.get("check") or moves["fold"]

    rounds = [row for row in skill_rows(play(floor, choose), tmp_path) if row["kind"] == "round"]
    assert all(row["luck"] > -row["exposure"] - 1e-5 for row in rounds)
    assert (luck.surprise((row["luck"], row["exposure"]) for row in rounds) >= luck.SUSPICIOUS) == peeks


def test_a_timeout_folds_the_best_card_and_regrets_it(tmp_path):
    floor = floor_of(KUHN, hands=30)

    def silent_with_a_king(turn):
        seen = turn["observation"]
        return (seen["private"]["cards"], seen["public"]["round"]["betting"]) != (["Ks"], []) and calling(turn)

    rows = skill_rows(play(floor, silent_with_a_king), tmp_path)
    # A king wins the ante, and a bet in one hand of six.
    assert {round(row["regret"], 6) for row in rows if row.get("action", {}).get("verb") == "fold"} == {2.166667}


@pytest.mark.parametrize("game", [LIMIT, NO_LIMIT])
def test_pokerkit_replays_the_exported_hands_to_the_same_stacks(game, tmp_path):
    floor = play(floor_of(game, hands=10), at_random(silence=0))
    histories = [
        pokerkit.HandHistory.loads(text) for text in hand_histories(EventReader(floor.write(tmp_path)).events())
    ]
    assert len(histories) == 10
    for history in histories:
        *_, end = history
        assert (end.status, end.stacks) == (False, history.finishing_stacks)


@pytest.mark.parametrize(
    ("seats", "game", "message"),
    [
        (("a",), "pot-limit-omaha", "does not play 'pot-limit-omaha'; choose from: kuhn-poker, leduc-poker, heads"),
        (("a",), None, "choose from: kuhn-poker"),
        (("a", "house"), KUHN, "rename that seat"),
    ],
)
def test_other_games_and_a_seat_named_house_are_refused(seats, game, message):
    with pytest.raises(InputError, match=message):
        CasinoHouse.check_setup(Setup(seats, game=game, hands=2))


@EACH_GAME
def test_a_tournament_seats_one_agent_and_tells_it_of_the_bot(game):
    terms, rules = CasinoHouse.terms(game), CasinoHouse.rules_of(game)
    assert (terms.seats, terms.alone) == (1, True)
    assert "fixed bot" in rules and "you fold" in rules and "leave" not in rules


def test_checking_a_setup_loads_nothing_heavy():
    code = (
        "import sys; from arena.services.worlds.casino.house_bot.world import CasinoHouse, Setup;"
        f"CasinoHouse.check_setup(Setup(('a',), game='{NO_LIMIT}', hands=2));"
        "print(sorted({'numpy', 'pokerkit'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
