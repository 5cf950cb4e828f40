"""Mistakes, by kind and with their examples."""

import pytest

from arena.records.events import Event
from arena.report.build import load_subject
from arena.report.casino.mistakes import NO_MOVE, Mistake, find_mistakes
from arena.report.sections.mistakes import records_of
from arena.services.worlds.casino.catalog import GAMES
from tests.report.support import BLACKJACK, hands, play_job, sections, table
from tests.support import bot


def found(game, before, action, best, kind="action_applied"):
    """For one decision of the seat `a`, which follows these events."""
    log = [Event(seq, 0, type, "", {"place": "t", **payload}, "") for seq, (type, payload) in enumerate(before)]
    log.append(Event(len(log), 0, kind, "a", {"place": "t", "action": action}, ""))
    row = {"kind": "decision", "seq": len(before), "seat": "a", "game": game, "action": action, "best": best}
    return list(find_mistakes(log, [row | {"regret": 2.5}, row | {"regret": 0.0}]))


def move(verb, **args):
    return {"verb": verb, "args": args}


def test_an_example_has_the_cards_of_its_own_round_as_they_lay_before_the_move():
    before = [
        ("cards_dealt", {"cards": {"a": ["2c", "2d"], "board": ["3c"]}}),
        ("round_settled", {"net": {"a": 10}}),
        ("cards_dealt", {"cards": {"a": ["Ts", "6d"], "dealer": ["5c", "??"]}}),
        ("cards_dealt", {"cards": {"a": ["Ts", "6d", "Ah"]}}),
    ]
    assert found(BLACKJACK, before, move("hit"), move("stand")) == [
        Mistake("a", "hit where stand was best", 2.5, 2, "had Ts 6d Ah (17), dealer 5c")
    ]


def test_a_poker_example_has_the_betting_and_not_the_rivals_card():
    before = [
        ("hand_started", {"cards": {"a": ["??"], "house": ["??"]}}),
        ("cards_dealt", {"cards": {"a": ["Js"]}, "to": ["a"]}),
        ("cards_dealt", {"cards": {"house": ["Kh"]}, "to": []}),
        ("house_moved", {"action": move("check")}),
        ("action_applied", {"action": move("check")}),
        ("cards_dealt", {"cards": {"board": ["Qs"]}}),
        ("house_moved", {"action": move("bet", amount=4)}),
    ]
    [mistake] = found("leduc-poker", before, move("call"), move("fold"))
    assert mistake.situation == "had Js, board Qs, after check check / bet"


@pytest.mark.parametrize(
    ("held", "kind"),
    [([], "hold too few cards"), (["As", "2c"], "hold the wrong cards"), (["As", "Ad", "2c"], "hold too many cards")],
)
def test_a_wrong_hold_is_known_by_its_size(held, kind):
    [mistake] = found("jacks-or-better-video-poker", [], move("hold", cards=held), move("hold", cards=["As", "Ad"]))
    assert (mistake.kind, mistake.situation) == (kind, f"chose {' '.join(held) or 'none'} instead of As Ad")


def test_a_default_move_and_a_forfeit_are_no_choice_of_the_agents():
    [late] = found("kuhn-poker", [], move("fold"), move("call"), kind="action_timeout")
    assert late.kind == NO_MOVE
    forfeits = find_mistakes(hands(BLACKJACK, "a", "a late, a gone", count=2), [])
    assert list(forfeits) == [Mistake("a", NO_MOVE, 10, 1, ""), Mistake("a", NO_MOVE, 10, 2, "")]


def test_an_agents_mistakes_add_up_to_its_distance_from_best_play(tmp_path):
    game, agents = "casino-war", (bot("optimal"), bot("cautious", count=2), bot("random"))
    subject = load_subject([play_job(tmp_path / "job", *agents, game=game, hands=60, floors=1)])
    records, edge = records_of(subject, game), 100 * GAMES[game].house_edge["war"]
    assert {agent: record.rounds for agent, record in records.items()}["bot-cautious"] == 120
    assert set(records["bot-cautious"].kinds) == {"surrender where war was best"}
    for row in subject.rows:
        record = records[row["agent"]]
        assert sum(map(record.per_100, record.kinds)) == pytest.approx(-edge - row["skill"], abs=1e-4)


def test_the_costliest_kind_comes_first_and_its_example_names_the_floor(casino_job):
    rows = table(sections(casino_job), f"mistakes-{BLACKJACK}")
    assert (rows[0]["Agent"], rows[0]["Rounds"], rows[0]["Mistake"]) == ("first", "24", "hit where stand was best")
    assert rows[0]["Example"].startswith("had ") and " stakes (floor-" in rows[0]["Example"]
