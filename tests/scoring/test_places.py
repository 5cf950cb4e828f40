"""The order of one floor's seats."""

import pytest

from arena import Run, load_run
from arena.cli.closing import print_closing
from arena.records.skill import Skill
from arena.scoring.places import SkillPerStake, merits
from tests.support import FIXTURES, bot, play

RELEASED = load_run(FIXTURES / "format_1")
A, B, C = (result.seat for result in RELEASED.floor.results)


def floor_of(rounds):
    """For each seat, its rounds as (skill, stake, exact)."""
    meter = SkillPerStake()
    for seat, own in rounds.items():
        for skill, stake, exact in own:
            meter.add({"kind": "round", "seat": seat, "skill": skill, "stake": stake, "exact": exact})
    skill = {seat: Skill(value=sum(r[0] for r in own), stderr=1, rounds=len(own)) for seat, own in rounds.items()}
    return RELEASED.floor.model_copy(update={"skill": skill, "skill_per_stake": meter.by_seat()})


def closing(floor, capsys):
    print_closing(Run(RELEASED.path, floor))
    return " ".join(capsys.readouterr().out.split())


def test_small_bets_do_not_win():
    floor = floor_of({A: [(-0.2, 1, True)] * 20, B: [(-0.5, 100, True)] * 20, C: []})
    assert [*merits(floor)] == [B, A, C]
    assert (floor.skill_per_stake[A].value, floor.skill_per_stake[B].value) == (-20, -0.5)


def test_a_few_good_hands_of_poker_do_not_outweigh_bad_play_that_is_known_exactly():
    floor = floor_of(
        {A: [(-2, 10, True)] * 10 + [(150, 2, False)], B: [(-0.1, 10, True)] * 10, C: [(-2, 2, False)] * 9}
    )
    assert [*merits(floor)] == [B, A, C]


def test_a_seat_that_stops_before_it_can_err_comes_last(capsys):
    floor = floor_of({A: [(0, 10, True)] * 2, B: [(-1, 10, True)] * 20, C: [(-2, 10, True)] * 20})
    assert [*merits(floor)] == [B, C, A]
    assert f"3 {A} *" in closing(floor, capsys)


@pytest.mark.parametrize(("rounds", "is_short"), [(3, True), (20, True), (500, False)])
def test_the_table_says_when_the_floor_is_too_short_to_tell(capsys, rounds, is_short):
    floor = floor_of({seat: [(-loss, 10, True)] * rounds for loss, seat in enumerate((A, B, C))})
    assert ("too short to tell" in closing(floor, capsys)) == is_short


def test_a_floor_without_skill_is_ranked_by_its_standings(capsys):
    standings = RELEASED.floor.standings
    assert [*merits(RELEASED.floor)] == sorted(standings, key=standings.get, reverse=True)
    assert "too short to tell skill from luck" in closing(RELEASED.floor, capsys)


def test_floor_json_has_the_best_player_first_even_when_another_won_more(tmp_path):
    settings = {"game": "infinite-deck-blackjack", "hands": 30, "seed": 2}
    floor = play(tmp_path / "run", bot("reckless"), bot("random"), bot("optimal"), **settings).floor
    assert floor.ranking[0] == "bot-optimal" != max(floor.standings, key=floor.standings.get)


@pytest.mark.parametrize(
    ("world", "settings", "columns"),
    [
        ("casino", {}, "chips reward"),
        ("openspiel", {"game": "tic_tac_toe"}, "seat reward"),
        ("openspiel", {"game": "tic_tac_toe", "reward": "coop"}, "seat score reward"),
    ],
)
def test_only_a_world_of_chips_shows_chips_and_points_count_from_nothing(tmp_path, capsys, world, settings, columns):
    print_closing(play(tmp_path / "run", bot(count=2), benchmark=world, hands=1, seed=1, **settings))
    shown = " ".join(capsys.readouterr().out.partition("Watch:")[0].split())
    assert columns in shown
    assert world == "casino" or not any(word in shown for word in ("chips", "1,00", "999"))
