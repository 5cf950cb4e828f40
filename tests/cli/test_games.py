import json

import pytest

from tests.support import arena


def test_list_gives_every_game_with_its_seats_and_edges():
    games = {game["id"]: game for game in json.loads(arena("games", "list", "--json").stdout)}
    assert len(games) == 22
    assert games["craps"]["house_edge"] == {"pass": 7 / 495, "dont-pass": 3 / 220, "field": 1 / 18}
    assert (games["pot-limit-omaha"]["seats"], games["pot-limit-omaha"]["house_edge"]) == (6, {})
    table = arena("games", "list").stdout
    assert all(game in table for game in games)


def test_rules_are_those_that_players_read():
    rules = arena("games", "rules", "red-dog").stdout
    assert "spread" in rules
    assert json.loads(arena("games", "rules", "red-dog", "--json").stdout)["rules"] == rules.strip()


def test_simulate_reports_chips_and_skill_for_each_initial_bet():
    command = "games", "simulate", "european-roulette", "--rounds", 2000, "--seed", 1
    report = json.loads(arena(*command, "--json").stdout)
    assert report["rounds"] == 2000
    assert (report["skill_mean"], report["skill_sd"]) == pytest.approx((-1 / 37, 0))
    assert (report["mean"], report["sd"]) == pytest.approx((-1 / 37, 1), abs=0.09)
    assert f"{report['mean']:+.5f}" in arena(*command).stdout


def test_one_round_has_no_spread():
    assert json.loads(arena("games", "simulate", "kuhn-poker", "--rounds", 1, "--json").stdout)["sd"] is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rules kenno", "did you mean 'keno'"),
        ("simulate keno --policy optimum", "did you mean 'optimal'"),
        ("simulate keno --against random", "--against"),
        ("simulate keno --mistakes nan", "--mistakes"),
        ("simulate keno --rounds 0", "--rounds"),
    ],
)
def test_bad_input_is_refused_by_name(words, message):
    done = arena("games", *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
