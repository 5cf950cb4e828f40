"""Poker's statistics, on hands whose right counts are known. The last seat has the button."""

from arena.report.casino.poker import count_hands
from arena.services.worlds.casino.house_bot.world import CasinoHouse
from tests.report.support import hands

HEADS_UP, SIX_MAX = "heads-up-no-limit-holdem", "six-max-no-limit-holdem"


def counted(*args, **settings):
    return {seat: dict(+counts) for seat, counts in count_hands(hands(*args, **settings)).items()}


def test_a_blind_is_not_voluntary_and_a_walk_is_no_chance_to_play():
    assert counted(HEADS_UP, "ab", "b fold") == {"a": {"hands": 1}, "b": {"hands": 1, "chances": 1}}


def test_a_limp_is_voluntary_and_the_big_blinds_check_is_not():
    assert counted(HEADS_UP, "ab", "b call, a check, a bet, b fold") == {
        "a": {"hands": 1, "chances": 1, "flops": 1, "raises": 1},
        "b": {"hands": 1, "chances": 1, "voluntary": 1, "flops": 1},
    }


def test_a_hand_counts_once_before_the_flop_and_aggression_counts_each_move_after_it():
    moves = (
        "c raise, a fold, b raise, c raise, b call, b bet, c raise, b call, b check, c bet, b call, b check, c check"
    )
    log = hands(SIX_MAX, "abc", moves)
    counts, [net] = count_hands(log), [event.payload["net"] for event in log if event.type == "round_settled"]
    both = {"hands": 1, "chances": 1, "voluntary": 1, "raised": 1, "flops": 1, "showdowns": 1}
    assert +counts["a"] == {"hands": 1, "chances": 1}
    winner = max(net, key=net.get)
    assert +counts["b"] == both | {"raises": 1, "calls": 2} | ({"won": 1} if winner == "b" else {})
    assert +counts["c"] == both | {"raises": 2} | ({"won": 1} if winner == "c" else {})


def test_a_hand_with_a_move_made_for_the_seat_counts_for_nothing_else():
    counts = counted(HEADS_UP, "ab", "b raise, a late, a gone, b raise", count=3)
    assert counts["a"] == {"forced": 3}
    assert counts["b"] == {"hands": 3, "chances": 2, "voluntary": 2, "raised": 2}


def test_an_ante_is_not_voluntary_and_leducs_shared_card_is_its_flop():
    assert counted("leduc-poker", "ab", "a check, b check, a bet, b raise, a fold") == {
        "a": {"hands": 1, "chances": 1, "flops": 1, "raises": 1},
        "b": {"hands": 1, "chances": 1, "flops": 1, "raises": 1},
    }


def test_kuhns_only_street_gives_every_figure():
    counts = counted("kuhn-poker", "ab", "a check, b bet, a call")
    assert sorted(own.pop("won", 0) for own in counts.values()) == [0, 1]
    both = {"hands": 1, "chances": 1, "voluntary": 1, "flops": 1, "showdowns": 1}
    assert counts == {"a": both | {"calls": 1}, "b": both | {"raised": 1, "raises": 1}}


def test_the_house_bot_has_no_style():
    assert counted("kuhn-poker", "a", "a gone", world=CasinoHouse) == {"a": {"forced": 1}}
