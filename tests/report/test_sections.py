"""What the report says of each kind of job."""

import shutil

import pytest

from arena import load_job
from arena.config.suite import Suite
from arena.report.build import load_subject
from arena.report.sections.cost import usual_cost
from arena.tasks.plan import plan_tasks
from tests.report.support import BLACKJACK, edited, play_job, prose, sections, table
from tests.support import FIXTURES, ROOT, bot, shell_agent, write_task


def test_the_ranking_is_the_leaderboards(casino_job):
    rows, expected = table(sections(casino_job), "ranking"), load_job(casino_job).leaderboard
    assert [row["Agent"] for row in rows] == [row["agent"] for row in expected]
    for row, known in zip(rows, expected, strict=True):
        figures = f"{row['Skill']}, {row['95% interval'][1:-1]}".replace("−", "-").split(", ")
        assert [*map(float, figures)] == pytest.approx([known["skill"], known["low"], known["high"]], abs=0.06)


def test_the_methods_name_versions_hashes_and_settings_and_only_what_applies(casino_job):
    found, job = sections(casino_job), load_job(casino_job)
    methods = prose(found, "Methods")
    prompts = {seat.prompt_sha256[:16] for run in job.runs() for seat in run.floor.results if seat.prompt_sha256}
    hashes = {game.conditions[name][-16:] for game in job.record.games for name in ("prompts", "rules")}
    said = [*prompts, *hashes, f"arena {next(job.runs()).floor.arena_version}", "Robbins", "No floor was left out"]
    assert prompts and [words for words in said if words not in methods] == []
    assert [word for word in ("Wilson", "Bonferroni", "spread", "least squares", "draw") if word in methods] == []
    assert "top_p=0.5" in {row["Agent"]: row for row in table(found, "agents")}["first"]["Settings"]


def test_an_interrupted_job_of_the_release_is_reported_with_what_it_lacks():
    found = sections(FIXTURES / "format_1_job")
    assert "95% interval" not in table(found, "ranking")[0]
    for words in ("the first release", "(interrupted)", "(not played)", "too few sets", "no hash of the system prompt"):
        assert words in prose(found, "Methods")
    assert "did not count illegal moves" in prose(found, "Failures")
    assert table(found, "cost")[0]["Cost per 100 rounds"] == "$0.0400"  # $0.0008 for the 2 rounds that are ranked


def test_a_game_that_was_never_reached_is_said_to_be_missing(casino_job, tmp_path):
    job = load_job(shutil.copytree(casino_job, tmp_path / "job"))
    for cell in (cell for cell in job.record.floors if cell.game == "kuhn-poker"):
        shutil.rmtree(job.path / cell.name)
    found = sections(job.path)
    assert "No floor of kuhn-poker has finished" in prose(found, "Methods")
    assert "Style at poker" not in found


def test_cost_is_for_the_same_amount_of_play_and_unknown_is_not_zero(tmp_path):
    jobs = []
    for seed, (name, hands, floors) in enumerate([("short", 2, 2), ("long", 4, 1), ("unpriced", 2, 1)]):
        job = play_job(tmp_path / name, bot(name=name), game=BLACKJACK, hands=hands, floors=floors, seed=seed)
        paid = {"agent": "llm", "total_tokens": 9, "cost_usd": None if name == "unpriced" else 0.01 * hands}
        jobs.append(edited(job, tmp_path / f"{name}-paid", lambda _, paid=paid: paid))
    subject = load_subject(jobs)
    assert [usual_cost(subject, name) for name in ("short", "long", "unpriced")] == [1, 1, None]
    assert "The cost of unpriced is unknown" in prose(sections(*jobs), "Skill against cost")


def test_the_illegal_rate_comes_with_its_counts(casino_job, tmp_path):
    counts = {"moves": 10, "forced_moves": 4, "illegal_moves": 3, "unreadable_replies": 1}
    found = sections(edited(casino_job, tmp_path / "job", lambda _: counts))
    expected = {"Tries": "80", "Illegal": "24", "Unreadable": "8", "Rate": "40.0%"}
    assert [row | expected for row in table(found, "faults")] == table(found, "faults")
    assert found["Illegal moves and failures"].charts
    assert not sections(casino_job)["Illegal moves and failures"].charts


def test_a_suite_has_points_roles_and_style_under_its_own_names_and_no_fillers(tmp_path):
    games = [
        {"world": "casino", "game": "leduc-poker", "against": "house", "hands": 8, "name": "cards"},
        {"world": "werewolf", "hands": 1, "seats": 5, "fill": "trusting"},
    ]
    found = sections(play_job(tmp_path / "job", bot(), suite=Suite(name="ours", games=games), floors=6))
    assert [row["Agent"] for row in table(found, "ranking")] == ["bot-random"]
    assert list(table(found, "points")[0]) == ["Agent", "cards", "werewolf"]
    assert "As werewolf" in table(found, "roles")[0]
    assert table(found, "style-cards")[0]["Hands"] == table(found, "mistakes-cards")[0]["Rounds"] == "8"
    assert "Head to head" not in found
    assert "the suite ours" in prose(found, "Methods") and "fixed spread" in prose(found, "Methods")


def test_a_world_file_is_reported_without_being_run(tmp_path):
    (world := tmp_path / "world.py").write_text((ROOT / "arena/authoring/world_template.py").read_text())
    job = play_job(
        tmp_path / "job", bot(name="a", count=2), bot(name="b", count=2), benchmark=str(world), hands=1, floors=2
    )
    world.write_text("raise SystemExit('it was run')")
    assert list(sections(job)) == [
        "Ranking",
        "The game in detail",
        "Head to head",
        "Illegal moves and failures",
        "Methods",
    ]


@pytest.mark.slow
def test_tasks_are_shown_one_by_one_and_a_missing_score_is_said(tmp_path):
    for name, verifier in [("easy", "echo 1"), ("hard", "echo 0"), ("broken", "exit 3;")]:
        write_task(tmp_path / "tasks" / name, f"{verifier} > /logs/verifier/reward.txt")
    job = play_job(tmp_path / "job", shell_agent("a", "true"), planner=plan_tasks, tasks_dir=tmp_path / "tasks")
    found = sections(job)
    assert {row["Task"]: row["a"] for row in table(found, "tasks")} == {
        "broken": "–",
        "easy": "1.00 (1)",
        "hard": "0.00 (1)",
    }
    methods = prose(found, "Methods")
    assert "Wilson" in methods and "Left out: 1 result" in methods and "Robbins" not in methods
