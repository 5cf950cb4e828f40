"""Suites, experiments in one file, and what a dry run foretells."""

import json
import re
from collections import Counter

import numpy as np
import pytest

from arena import JobConfig, load_job
from arena.plan.forecast import bills, detectable_gap
from arena.plan.tournament import plan_tournament
from arena.ranking.rating import Score
from arena.ranking.standings import rank
from tests.support import ROOT, arena, bot, llm, write_roster


def test_a_whole_experiment_is_one_file_and_its_dry_run_is_one_screen(cli, tmp_path, model, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    (file := tmp_path / "study.yaml").write_text(
        "suite: Standard\nuntil: settled\nfloors: 400\ntotal-budget-usd: 500\nagents:\n"
        + "".join(f"  - {{name: m{n}, agent: llm, model: gpt-5.5}}\n" for n in range(4))
    )
    status, printed, said = cli("tournament", "--config", file, "--dry-run")
    assert status == 0, said
    cells = json.loads(printed)
    assert {cell["game"]: len(cell["seats"]) for cell in cells} == {
        **dict.fromkeys(("six-deck-blackjack-s17", "leduc-poker", "heads-up-no-limit-holdem"), 1),
        "connect_four": 2,
        "werewolf": 5,
    }
    assert len(said.splitlines()) <= 24 and "at most 400" in said
    assert len(re.findall(r"m\d: [\d,]+ calls, \$[\d.]+ to \$[\d.]+", said)) == 4
    assert re.search(r"Detects: a gap of about [\d.]+ points", said)
    assert model.requests == []


def test_the_manuals_experiment_passes_a_dry_run(cli, tmp_path):
    [block] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/leagues.md").read_text(), re.S)
    (file := tmp_path / "study.yaml").write_text(block)
    status, printed, said = cli("tournament", "--config", file, "--dry-run")
    assert (status, len(json.loads(printed))) == (0, 600), said


def test_a_suites_file_is_found_beside_the_config_and_read_as_people_save_it(cli, tmp_path):
    text = "\ufeffGames:\r\n\r\n  - World: Casino\r\n    Game: kuhn-poker\r\n    Against: HOUSE\r\n"
    (tmp_path / "mine.yaml").write_text(text, newline="")
    (file := tmp_path / "study.yaml").write_text("suite: mine.yaml\n")
    status, printed, said = cli("tournament", "--config", file, "--dry-run")
    assert (status, Counter(cell["game"] for cell in json.loads(printed))) == (0, {"kuhn-poker": 15}), said


@pytest.mark.parametrize(
    ("entry", "flags", "said"),
    [
        ("{world: werwolf}", [], "suite.yaml:3: unknown benchmark 'werwolf'"),
        ("{world: werewolf, seats: 7}", [], "suite.yaml:3: werewolf has 7 seats, 4 more than the roster"),
        ("{world: werewolf}", [], "needs 5 to 12 seats"),
        ("{world: werewolf, fill: random}", [], "`fill` needs `seats`"),
        ("{world: werewolf, seats: 5, fill: clever}", [], "has no 'clever'"),
        ("{world: werewolf, against: house}", [], "has no house bot"),
        ("{world: rock-paper-scissors}", [], "give it a `spread`"),
        ("{world: casino, game: kuhn-poker}", [], "is given twice"),
        ("{world: casino, hand: 5}", [], "suite.yaml:3: unknown key 'hand'"),
        ("{world: casino}", ["--game", "leduc-poker"], "--game is set by the suite"),
        ("{world: casino}", ["market"], "a suite names its own worlds"),
    ],
)
def test_a_bad_suite_is_refused_at_its_line(cli, tmp_path, entry, flags, said):
    (file := tmp_path / "suite.yaml").write_text(f"games:\n- {{world: casino, game: kuhn-poker}}\n- {entry}\n")
    status, _, errors = cli("tournament", "--suite", file, *flags, "--dry-run")
    assert (status, said in errors) == (2, True), errors


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["tournament", "--suite", "standrad"], "standard"),
        (["tournament", "werewolf", "--against", "house"], "has no house bot"),
        (["tournament", "--game", "pot-limit-omaha", "--against", "house"], "kuhn-poker"),
        (["tournament", "--against", "me"], "--against: must be 'house'"),
        (["tournament", "--agent", "bot", "--until", "settled"], "needs two agents"),
    ],
)
def test_flags_that_cannot_rank_are_refused(cli, flags, said):
    status, _, errors = cli(*flags, "--dry-run")
    assert (status, said in errors) == (2, True), errors


def test_a_mix_in_which_one_game_drowns_another_is_warned_of(cli):
    said = cli("tournament", "--game", "kuhn-poker", "--game", "heads-up-no-limit-holdem", "--dry-run")[2]
    assert "heads-up-no-limit-holdem will drown kuhn-poker" in said


def test_the_forecast_is_near_what_a_model_then_takes(tmp_path, model):
    roster = write_roster(tmp_path, llm(price={"input": 2, "output": 10}))
    settings = {"game": "kuhn-poker", "against": "house", "hands": 60, "floors": 1, "seed": 1}
    bill = bills(plan_tournament(JobConfig(roster=roster, **settings)))["llm"]
    flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
    assert arena("tournament", "--agents", roster, *flags, "--out", tmp_path / "job").returncode == 0
    [seat] = next(load_job(tmp_path / "job").runs()).floor.results
    assert bill.calls == pytest.approx(seat.llm_calls, rel=0.25)
    sent = sum(len(json.dumps(request.body)) for request in model.requests) / 4
    assert 0.3 < bill.dollars[0] / (2e-6 * sent) < 1.5


@pytest.mark.parametrize("against", [{}, {"against": "house"}])
def test_the_gap_that_is_foretold_is_found_about_four_times_in_five(against):
    roster = {"agents": [bot(name="a"), bot(name="b")]}
    plan = plan_tournament(JobConfig(roster=roster, game="kuhn-poker", floors=20, **against))
    [game], gap, rng, found = plan.games, detectable_gap(plan), np.random.default_rng(0), []
    for _ in range(200):
        played = [
            Score(seat, seat, game.name, cell.example, cell.name, lead * (1 if seat == "a" else -1), 0.5)
            for cell, _ in plan.floors
            for lead in [rng.normal(gap / 2, game.spread)]
            for seat in cell.seats
        ]
        found.append(rank(played, {game.name: game})[0]["versus"][0]["separated"])
    assert 0.65 < np.mean(found) < 0.9
