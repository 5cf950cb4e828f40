"""`arena extend`, `arena rank`, suites and `--until settled`, on real jobs."""

import csv
import json
import shutil
import signal

import pytest

from arena import JobConfig, Runtime, load_job, run_job
from tests.support import FIXTURES, PLAY, arena, bot, llm, shell_agent, start, until, write_roster

BLACKJACK = "infinite-deck-blackjack"
RELEASED = FIXTURES / "format_1_job"
PAIR = [bot("optimal"), bot("random")]
SUITE = [
    {"world": "casino", "game": "kuhn-poker", "against": "house", "hands": 4},
    {"world": "openspiel", "game": "tic_tac_toe"},
    {"world": "werewolf", "seats": 5, "fill": "trusting", "options": {"messages": 0}},
]
JOBS = {
    "pair": {},
    "third": {"agents": [bot("cautious")], "floors": 2, "hands": 8},
    "same-deals": {"agents": [bot("cautious"), bot("random")], "seed": 1},
    "prompted": {"prompt": "Play well.", "floors": 1},
    "impostor": {"agents": [bot("reckless", name="bot-optimal")], "floors": 1},
    "six-deck": {"game": "six-deck-blackjack-s17", "floors": 1},
    "kuhn": {"game": "kuhn-poker"},
    "kuhn-linked": {"game": "kuhn-poker", "agents": [bot("random"), bot("cautious")]},
    "kuhn-apart": {"game": "kuhn-poker", "agents": [bot("reckless"), bot("cautious")], "floors": 1},
    "kuhn-talk": {"game": "kuhn-poker", "options": {"talk": True}, "floors": 1},
    "kuhn-house": {"game": "kuhn-poker", "against": "house"},
    "suite": {"game": None, "hands": None, "suite": SUITE, "floors": 18},
    "settled": {"floors": 60, "hands": 50, "until": "settled", "concurrency": 2},
    "unsettled": {"agents": [bot("optimal", name="a"), bot("optimal", name="b")], "until": "settled"},
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    with Runtime():
        for seed, (name, own) in enumerate(JOBS.items(), 1):
            settings = {"game": BLACKJACK, "hands": 4, "floors": 4, "seed": seed, "agents": PAIR} | own
            run_job(JobConfig(roster={"agents": settings.pop("agents")}, out=folder / name, **settings))
    return folder


@pytest.fixture
def ranked(cli):
    def rank(*folders):
        status, printed, said = cli("rank", *folders, "--json")
        assert status == 0, said
        return {row["agent"]: row for row in json.loads(printed)}

    return rank


def logs(job):
    return {log.parent.name: log.read_bytes() for log in job.glob("*/events.jsonl")}


def seeds(job):
    return [list(run.events())[-1].payload["seed"] for run in load_job(job).runs()]


def test_one_job_is_ranked_as_its_own_leaderboard_however_often_it_is_given(jobs, ranked, tmp_path):
    copy = shutil.copytree(job := jobs / "pair", tmp_path / "copy")
    assert [*ranked(job).values()] == [*ranked(job, job, copy).values()] == load_job(job).leaderboard


def test_agents_that_play_alone_keep_their_scores_in_a_league(jobs, ranked, cli):
    league, apart = ranked(jobs / "pair", jobs / "third"), ranked(jobs / "pair") | ranked(jobs / "third")
    assert {a: (row["skill"], row["low"]) for a, row in league.items()} == {
        a: (row["skill"], row["low"]) for a, row in apart.items()
    }
    assert "could be" in cli("rank", jobs / "pair", jobs / "third")[1]


def test_the_same_deals_in_two_jobs_are_one_sample(jobs, ranked):
    row = ranked(jobs / "pair", jobs / "same-deals")["bot-random"]
    assert (row["floors"], row["sets"]) == (8, 2)


def test_head_to_head_jobs_are_joined_through_a_common_agent(jobs, ranked):
    league, first = ranked(jobs / "kuhn", jobs / "kuhn-linked"), ranked(jobs / "kuhn")
    assert len(league) == 3 and sum(row["skill"] for row in league.values()) == pytest.approx(0, abs=1e-4)
    lead = league["bot-optimal"]["skill"] - league["bot-random"]["skill"]
    assert lead == pytest.approx(first["bot-optimal"]["skill"] * 3 / 2, abs=1e-4)


def test_the_same_agents_in_other_games_are_ranked_in_points(jobs, ranked):
    row = ranked(jobs / "pair", jobs / "kuhn")["bot-optimal"]
    assert (row["unit"], [game["game"] for game in row["games"]]) == ("points", [BLACKJACK, "kuhn-poker"])


@pytest.mark.parametrize(
    ("one", "other", "said"),
    [
        ("pair", "prompted", "differs in its prompts"),
        ("pair", "impostor", 'the agent bot-optimal differs in its model: "optimal"'),
        ("kuhn", "kuhn-talk", 'differs in its options: {"talk": false}'),
        ("kuhn", "kuhn-house", "differs in its house bot"),
        ("kuhn", "kuhn-apart", "have not met at kuhn-poker"),
        ("third", "kuhn", f"has not played {BLACKJACK}"),
        ("pair", "pair/floor-1", "give the folder of a job"),
    ],
)
def test_what_is_not_comparable_is_refused_by_name(jobs, cli, one, other, said):
    status, _, errors = cli("rank", jobs / one, jobs / other)
    assert status == 2
    assert said in errors


def test_a_released_job_is_ranked_with_all_its_fields_and_is_not_mixed_with_todays_prompts(ranked, cli, jobs):
    rows, before = ranked(RELEASED), load_job(RELEASED).leaderboard
    for old in before:
        new = rows[old["agent"]]
        assert new.keys() >= old.keys() | {"rank_low", "rank_high", "win_rate", "illegal_rate"}
        assert (new["skill"], new["unit"], new["cost_usd"]) == (old["skill"], old["unit"], old["cost_usd"])
        assert new["games"][0].keys() >= old["games"][0].keys() and new["versus"][0].keys() >= old["versus"][0].keys()
    assert "1 floor of format_1_job (interrupted)" in cli("rank", RELEASED)[2]
    assert "differs in its prompts" in cli("rank", RELEASED, jobs / "six-deck")[2]


def test_a_released_leaderboard_that_was_changed_fails_review(cli, tmp_path):
    rows = (job := load_job(shutil.copytree(RELEASED, tmp_path / "job"))).leaderboard
    rows[0] |= {"low": rows[0]["skill"], "high": rows[0]["skill"]}
    (job.path / "leaderboard.json").write_text(json.dumps(rows))
    assert "does not follow from the floors" in cli("review", job.path)[1]


def test_a_suite_totals_its_games_in_points_and_shows_each(jobs):
    job = load_job(jobs / "suite")
    spreads = {game.name: game.spread for game in job.record.games}
    assert {row["agent"] for row in job.leaderboard} == {"bot-optimal", "bot-random"}
    for row in job.leaderboard:
        points = [game["skill"] / spreads[game["game"]] for game in row["games"]]
        assert (len(points), row["unit"], row["skill"]) == (3, "points", pytest.approx(sum(points) / 3, abs=1e-5))
        assert [game["win_rate"] is None for game in row["games"]] == [True, False, False]
    [flat, _] = csv.DictReader((job.path / "leaderboard.csv").open())
    assert float(flat["werewolf win_rate"]) == job.leaderboard[0]["games"][2]["win_rate"]


def test_against_the_house_each_agent_has_its_own_floors_and_the_same_cards(jobs):
    job = load_job(jobs / "kuhn-house")
    assert [len(cell.seats) for cell in job.record.floors] == [1] * 4
    assert len(set(seeds(job.path))) == 2


def test_until_settled_stops_at_the_first_whole_set_that_tells_the_agents_apart(jobs, cli, tmp_path):
    job = load_job(jobs / "settled")
    assert (job.record.state, job.record.settled) == ("finished", True)
    assert len(job.record.floors) == len(logs(job.path)) < 60
    assert [(row["agent"], row["rank_high"]) for row in job.leaderboard] == [("bot-optimal", 1), ("bot-random", 2)]
    shutil.rmtree((shorter := shutil.copytree(job.path, tmp_path / "job")) / job.record.floors[-1].name)
    shutil.rmtree(shorter / job.record.floors[-2].name)
    assert "cannot be told apart" in cli("rank", shorter)[1]
    assert "still not settled after 4 floors" in cli("resume", jobs / "unsettled")[1]


def test_a_new_agent_that_plays_alone_costs_only_its_own_floors(jobs, tmp_path):
    before = logs(job := shutil.copytree(jobs / "pair", tmp_path / "job"))
    done = arena("extend", job, "--agents", write_roster(tmp_path, *PAIR, bot("cautious")), "--json")
    assert done.returncode == 0, done.stderr
    assert logs(job).items() >= before.items()
    assert [cell.seats for cell in load_job(job).record.floors[4:]] == [["bot-cautious"]] * 4
    assert [row["floors"] for row in json.loads(done.stdout)] == [4, 4, 4]
    assert len(set(seeds(job))) == 6 and not list(job.glob("**/.private.json"))
    assert arena("review", job).returncode == 0


@pytest.mark.slow
def test_an_interrupted_extension_of_a_suite_resumes(jobs, tmp_path):
    before = logs(job := shutil.copytree(jobs / "suite", tmp_path / "job"))
    roster = write_roster(tmp_path, bot("cautious"))
    driver = start("extend", job, "--agents", roster, "--concurrency", 1, cwd=tmp_path)
    until((job / "floor-20").exists, "the second new floor")
    driver.send_signal(signal.SIGINT)
    driver.communicate()
    assert load_job(job).record.state == "interrupted"
    assert arena("resume", job).returncode == 0
    assert logs(job).items() >= before.items()
    assert all("bot-cautious" in cell.seats for cell in load_job(job).record.floors[18:])
    assert [(len(row["games"]), row["low"] is None) for row in load_job(job).leaderboard] == [(3, False)] * 3


@pytest.mark.parametrize("name", ["kuhn", "kuhn-house", "pair"])
@pytest.mark.parametrize("has_settings", [True, False])
def test_more_floors_seat_the_same_agents_in_new_sets(jobs, cli, tmp_path, name, has_settings):
    job = shutil.copytree(jobs / name, tmp_path / "job")
    if not has_settings:
        (job / ".settings.json").unlink()
    before = (job / "job.json").read_bytes()
    status, printed, said = cli("extend", job, "--floors", 4, "--dry-run")
    assert status == 0, said
    old, new = load_job(job).record.floors, json.loads(printed)
    assert [(cell["name"], cell["example"]) for cell in new] == [(f"floor-{n}", (n - 1) // 2) for n in range(5, 9)]
    assert sorted(cell["seats"] for cell in new) == sorted(cell.seats for cell in old)
    assert (job / "job.json").read_bytes() == before


@pytest.mark.parametrize(
    ("agents", "said"),
    [
        (None, "there is nothing to add"),
        (PAIR, "has all of these agents already"),
        ([bot("reckless", name="bot-random")], "give the new one another `name`"),
        ([llm()], "needs a key"),
    ],
)
def test_an_extension_that_is_refused_changes_nothing(jobs, cli, tmp_path, monkeypatch, agents, said):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    job = shutil.copytree(jobs / "kuhn", tmp_path / "job")
    before = {file: file.read_bytes() for file in job.iterdir() if file.is_file()}
    status, _, errors = cli("extend", job, *(["--agents", write_roster(tmp_path, *agents)] if agents else []))
    assert (status, said in errors) == (2, True), errors
    assert before == {file: file.read_bytes() for file in job.iterdir() if file.is_file()}


def test_a_settled_job_is_not_paid_for_again(jobs, cli):
    assert "settled already" in cli("extend", jobs / "settled", "--until", "settled")[2]


def test_a_floors_ranking_that_was_changed_fails_review(jobs, cli, tmp_path):
    file = shutil.copytree(jobs / "pair/floor-1", tmp_path / "run") / "floor.json"
    floor = json.loads(file.read_text())
    file.write_text(json.dumps(floor | {"ranking": floor["ranking"][::-1]}))
    assert "ranking is [" in cli("review", file.parent)[1]


def test_an_unfinished_job_or_one_whose_prompts_are_gone_is_not_extended(jobs, cli, tmp_path):
    assert "arena resume" in cli("extend", shutil.copytree(RELEASED, tmp_path / "old"), "--floors", 2)[2]
    ((job := shutil.copytree(jobs / "prompted", tmp_path / "job")) / ".settings.json").unlink()
    assert "differs in its prompts" in cli("extend", job, "--floors", 2)[2]


def test_a_finished_job_keeps_no_secret_of_its_roster_and_asks_for_that_entry_again(cli, tmp_path):
    roster = write_roster(tmp_path, shell_agent("own", PLAY, env={"TOKEN": "hunter2"}))
    done = arena("tournament", "--agents", roster, "--hands", 1, "--floors", 1, "--out", job := tmp_path / "job")
    assert done.returncode == 0, done.stderr
    assert not [file for file in job.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    assert "has not kept the settings of own" in cli("extend", job, "--floors", 1, "--dry-run")[2]
    assert cli("extend", job, "--floors", 1, "--agents", roster, "--dry-run")[0] == 0
