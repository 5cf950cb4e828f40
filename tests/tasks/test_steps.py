"""Tasks with several steps."""

import signal

import pytest

from arena import load_job
from tests.support import arena, events, need, on, outputs, play_tasks, shell_agent, start, until, write_roster

SETTINGS = """{top}
[agent]
timeout_sec = 60
[verifier]
env.SHARED = "yes"
[[steps]]
name = "one"
{one}
[[steps]]
name = "two"
verifier.env.WANTED = "given"
healthcheck = {{command = "test -e given.txt", retries = 1}}
[[steps]]
name = "three"
"""
OBEY = 'eval "$(cat)"'


def stepped_task(folder, top="", one="", **changes):
    files = {
        "task.toml": SETTINGS.format(top=top, one=one),
        "tests/helpers.sh": 'score() { "$@" && [ $SHARED = yes ]; echo $((! $?)) > /logs/verifier/reward.txt; }',
        "tests/test.sh": ". /tests/helpers.sh; score test -e three",
        "steps/one/tests/test.sh": ". /tests/helpers.sh; score test -e one",
        "steps/two/tests/test.sh": '. /tests/helpers.sh; echo checked; score grep -qx "$WANTED" two',
        "steps/two/workdir/draft.txt": "given\n",
        "steps/two/workdir/setup.sh": "mv draft.txt given.txt; rm setup.sh",
    }
    for step, work in {"one": "touch one", "two": "cp given.txt two", "three": "test -e one && touch three"}.items():
        files |= {f"steps/{step}/instruction.md": work, f"steps/{step}/solution/solve.sh": work}
    for name, text in (files | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def steps(run, seat):
    (verdict,) = (event.payload for event in events(run, "seat_verified") if event.actor == seat)
    return [(step["name"], step["rewards"] and step["rewards"]["reward"]) for step in verdict["steps"]]


@on("local", slow=["docker"])
def test_each_step_has_its_own_prompt_files_and_verifier_in_one_sandbox(backend, tmp_path):
    spy = shell_agent("spy", "touch one; cat /tests/* /logs/verifier/* /solution/* 2>/dev/null; ls")
    seats = shell_agent("worker", OBEY), spy, {"agent": "oracle"}
    (run,) = play_tasks(tmp_path / "job", stepped_task(tmp_path / "t"), *seats, sandbox=backend)
    assert run.floor.reward == {"worker": 1, "spy": pytest.approx(1 / 3), "oracle": 1}
    assert steps(run, "spy") == [("one", 1), ("two", 0), ("three", 0)]
    assert outputs(run, "spy") == ["one\n", "given.txt\none\n", "given.txt\none\n"]
    assert (run.path / "worker" / "verifier" / "steps" / "two" / "test-stdout.txt").read_text() == "checked\n"
    assert {result.outcome for result in run.floor.results} == {"finished"}


def test_a_missed_min_reward_stops_the_seat_and_a_step_that_runs_out_of_time_does_not(tmp_path):
    task = stepped_task(tmp_path / "t", 'multi_step_reward_strategy = "final"', "min_reward = 1\nagent.timeout_sec = 2")
    slow = shell_agent("slow", f"{OBEY}; test -e given.txt || sleep 999")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("idle", "true"), slow)
    assert (steps(run, "idle"), steps(run, "slow")) == ([("one", 0)], [("one", 1), ("two", 1), ("three", 1)])
    assert run.floor.reward == {"idle": 0, "slow": 1}


def test_an_agent_gains_nothing_by_leaving_or_by_breaking_a_later_step(tmp_path):
    leaver = shell_agent("leaver", OBEY, before_start="test -e one && exit 1")
    breaker = shell_agent("breaker", f"{OBEY}; mkdir given.txt given.txt/draft.txt setup.sh")
    (run,) = play_tasks(tmp_path / "job", stepped_task(tmp_path / "t"), leaver, breaker)
    assert run.floor.reward == {"leaver": pytest.approx(1 / 3), "breaker": None}
    assert "in the step two, it could not be set up" in run.floor.results[1].verifier_error


@pytest.mark.slow
def test_a_job_that_is_stopped_between_steps_plays_that_floor_again_from_its_first(tmp_path):
    need("bwrap")
    job, waiting = tmp_path / "job", {"steps/two/instruction.md": "sleep 999"}
    stepped_task(tmp_path / "tasks" / "a")
    stepped_task(tmp_path / "tasks" / "b", **waiting)
    roster = write_roster(tmp_path, shell_agent("worker", OBEY))
    driver = start("run", "--tasks-dir", "tasks", "--agents", roster, "--concurrency", 1, "--out", job, cwd=tmp_path)
    until((job / "b" / "worker" / "verifier" / "steps" / "one" / "reward.txt").exists, "the first step's score")
    driver.send_signal(signal.SIGINT)
    driver.communicate(timeout=120)
    assert [run.floor.reward["worker"] for run in load_job(job).runs()] == [1, None]
    stepped_task(tmp_path / "tasks" / "b")
    done = arena("resume", job)
    assert done.returncode == 0, done.stderr
    assert [steps(run, "worker") for run in load_job(job).runs()] == [[("one", 1), ("two", 1), ("three", 1)]] * 2
    assert [cell.attempts for cell in load_job(job).record.floors] == [1, 2]
    assert arena("verify", job / "b").returncode == 0


@pytest.mark.slow
def test_the_repeats_of_a_task_that_cannot_be_set_up_do_not_stop_the_other_tasks(tmp_path):
    need("bwrap")
    stepped_task(tmp_path / "tasks" / "a", **{"steps/one/workdir/setup.sh": "exit 3"})
    stepped_task(tmp_path / "tasks" / "b")
    flags = "--agent", "oracle", "--repeat", 3, "--concurrency", 1, "--out", tmp_path / "job"
    done = arena("run", "--tasks-dir", tmp_path / "tasks", *flags)
    assert [cell.state for cell in load_job(tmp_path / "job").record.floors] == ["failed"] * 3 + ["finished"] * 3
    assert "setup.sh ended with status 3" in done.stderr
