"""`arena tournament`, on a real Ray."""

import csv
import json
import signal

import pytest

from arena import load_job
from tests.support import PLAY, arena, bot, family, living, outputs, shell_agent, start, until, write_roster

BLACKJACK = "infinite-deck-blackjack"


def first_cards(run, slot):
    seat = run.floor.results[slot].seat
    return next(e.payload["cards"][seat] for e in run.events() if seat in e.payload.get("cards", {}))


def sleepers(driver):
    """The agents that wait for the test, one for each floor in play. Ending its `sleep` lets an agent play."""
    return {process for process in family(driver) if living([process]) == [["sleep", "988"]]}


def test_a_job_outlives_a_lost_supervisor_and_a_signal_and_ranks_on_duplicate_deals(tmp_path):
    job = tmp_path / "job"
    spy = shell_agent("spy", f"ls {job} || echo unseen; sleep 988; {PLAY}")
    flags = ("--game", BLACKJACK, "--hands", 5, "--floors", 4, "--seats-per-actor", 2, "--concurrency", 2)
    driver = start(
        "tournament", "--agents", write_roster(tmp_path, bot("optimal"), spy), *flags, "--out", job, cwd=tmp_path
    )

    def two_floors(other_than=frozenset()):
        def waiting():
            found = sleepers(driver)
            return len(found) == 2 and found != other_than and found

        return until(waiting, "two floors in play")

    first = two_floors()
    next(p for p in family(driver) if "FloorSupervisor" in str(living([p]))).kill()
    for sleeper in two_floors(other_than=first):
        sleeper.kill()
    until(lambda: all(cell.state == "finished" for cell in load_job(job).record.floors[:2]), "two floors to end")
    two_floors()
    driver.send_signal(signal.SIGINT)
    said = "".join(driver.communicate())
    assert (driver.returncode, load_job(job).record.state) == (130, "interrupted"), said
    assert "is tried again" in said
    assert f"arena resume {job}" in said
    before = (job / "floor-1" / "events.jsonl").read_bytes()

    driver = start("resume", job, "--json", cwd=tmp_path)
    for sleeper in two_floors():
        sleeper.kill()
    printed, said = driver.communicate()
    assert driver.returncode == 0, said
    rows, runs = json.loads(printed), list(load_job(job).runs())
    assert (job / "floor-1" / "events.jsonl").read_bytes() == before
    assert [(row["agent"], row["floors"], row["sets"]) for row in rows] == [("bot-optimal", 4, 2), ("spy", 4, 2)]
    skills = [run.floor.skill["spy"].value for run in runs]
    assert rows[1]["skill"] == pytest.approx(100 * sum(skills) / (4 * 5 * 10), abs=1e-5)
    assert [row["agent"] for row in csv.DictReader((job / "leaderboard.csv").open())] == ["bot-optimal", "spy"]
    seeds = [list(run.events())[-1].payload["seed"] for run in runs]
    assert seeds[0] == seeds[1] != seeds[2] == seeds[3]
    assert runs[0].floor.results[0].seat == runs[1].floor.results[1].seat
    assert first_cards(runs[0], 0) == first_cards(runs[1], 0)
    assert all("unseen" in outputs(run, "spy")[0] for run in runs if outputs(run, "spy"))
    samples = [json.loads(line)["example_id"] for line in (job / "results.jsonl").open()]
    assert samples == [0, 0, 0, 0, 1, 1, 1, 1]
    assert not list(job.glob("**/.private.json"))
    assert arena("verify", job / "floor-1").returncode == 0


@pytest.mark.slow
def test_a_total_budget_stops_the_job_and_a_larger_one_finishes_it(tmp_path, model):
    seat = {"agent": "llm", "model": "openai/m", "price": {"input": 1000, "output": 1000}}
    flags = ("--game", BLACKJACK, "--hands", 2, "--floors", 2, "--concurrency", 1, "--total-budget-usd", 0.01)
    stopped = arena("tournament", "--agents", write_roster(tmp_path, seat), *flags, "--out", job := tmp_path / "job")
    assert (stopped.returncode, load_job(job).record.state) == (0, "budget"), stopped.stderr
    assert "--total-budget-usd MORE" in stopped.stdout
    assert not (job / "floor-2").exists()
    assert arena("resume", job, "--total-budget-usd", 1000).returncode == 0
    done = load_job(job)
    assert done.record.state == "finished"
    assert done.record.cost_usd == pytest.approx(done.leaderboard[0]["cost_usd"])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--game", "keno"], "no decision"),
        (["--game", BLACKJACK, "--game", BLACKJACK], "twice"),
        (["--game", BLACKJACK, "--game", "kuhn-poker", "--floors", "2"], "never reach kuhn-poker"),
        (["--floors", "0"], "--floors"),
        (["--bankroll", "20"], "at least 80"),
        (["--reward", "coop"], "ranks nobody"),
        (["--agent", "human"], "is a person"),
        (["--agent", "llm", "--model", "openai/unpriced", "--total-budget-usd", "5"], "no known price"),
        (["--agent", "claude", "--model", "claude-sonnet-5-5", "--sandbox", "none"], "job folder"),
    ],
)
def test_what_would_spoil_a_ranking_is_refused(cli, flags, said):
    status, _, errors = cli("tournament", *flags, "--dry-run")
    assert status == 2
    assert said in errors
