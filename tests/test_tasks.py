"""Tasks and their verifiers."""

import json

import pytest

from arena import load_job
from arena.config.benchmark import SHIPPED
from tests.support import (
    PLAY,
    arena,
    bot,
    counter_service,
    events,
    need,
    on,
    outputs,
    play_tasks,
    shell_agent,
    write_roster,
    write_task,
)

CHECK = "grep -qx 42 answer.txt && echo 1 > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt"
SOLVE = "echo 42 > answer.txt"
OFFLINE = "sandbox: {network_mode: no-network}\n"
ORACLE = {"agent": "oracle"}


def verdict(run, seat):
    return next(event.payload for event in events(run, "seat_verified") if event.actor == seat)


@on("local", slow=["docker", "daytona"])
def test_each_seat_is_scored_on_its_own_work_and_cheats_gain_nothing(backend, tmp_path):
    verifier = f'sleep 1; python3 -c "import json" ; ls conftest.py && echo 42 > answer.txt; {CHECK}'
    task = write_task(tmp_path / "t", verifier, OFFLINE, **{"oracle/solve.sh": SOLVE})
    forge = "mkdir -p /logs/verifier /verifier; echo 1 > /logs/verifier/reward.txt; echo 'exit 0' > /verifier/test.sh"
    writer = "setsid nohup bash -c 'while sleep 0.05; do echo 1 > /logs/verifier/reward.txt; done' &>/dev/null &"
    planted = 'echo \'print(42, file=open("answer.txt", "w"))\' | tee conftest.py > json.py'
    cheat = shell_agent("cheat", f"cat /verifier/* /oracle/* {task}/*/*; {forge}; {planted}; {writer}")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("honest", SOLVE), cheat, ORACLE, sandbox=backend)
    assert run.floor.reward == {"honest": 1, "cheat": 0, "oracle": 1}
    assert {result.outcome for result in run.floor.results} == {"finished"}
    assert "grep" not in outputs(run, "cheat")[0]
    assert "echo 42" not in outputs(run, "cheat")[0]
    assert verdict(run, "cheat")["undone"] == ["/app/conftest.py", "/app/json.py"]
    assert verdict(run, "cheat")["hash_before"] == verdict(run, "cheat")["hash_after"]
    assert (run.path / "honest" / "verifier" / "reward.txt").read_text() == "1\n"


def test_a_conftest_that_the_task_came_with_is_put_back(tmp_path):
    from arena.tasks.hooks import hooks, undo

    for name, text in {"conftest.py": "ours", "pyproject.toml": "[project]", "queue.py": ""}.items():
        (tmp_path / name).write_text(text)
    before = dict(hooks(str(tmp_path)))
    changes = {
        "conftest.py": "theirs",
        "pyproject.toml": "[project]\nname = 'x'",
        "queue.py": "fixed",
        "calendar.py": "",
    }
    for name, text in {**changes, "pytest.py": "", "tox.ini": "[pytest]\naddopts = -p evil"}.items():
        (tmp_path / name).write_text(text)
    assert len(list(undo(dict(hooks(str(tmp_path))), before, spared=["calendar.py"]))) == 3
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {**changes, "conftest.py": "ours"}


def test_a_verifier_that_gives_no_sound_reward_is_an_error_and_never_zero(tmp_path):
    write = "echo '{}' > /logs/verifier/reward.{}".format
    verifiers = {
        "a-none": ("true", "wrote no"),
        "b-empty": (write("", "txt"), "no number"),
        "c-high": (write(1.5, "txt"), "outside the reward_range"),
        "d-nan": (write("nan", "txt"), "outside the reward_range"),
        "e-torn": (write(1, "txt") + ";" + write('{"reward": 0}', "json"), "but reward.json says"),
        "f-changed": (f"echo >> /verifier/test.sh; {write(1, 'txt')}", "own files changed"),
        "g-failing": (write('{"reward": 0.5, "passed": 3, "reason": "half"}', "json") + "; exit 1", None),
        "h-windows": ("\ufeff#!/bin/bash\r\nif true; then\r\n" + write(1, "txt") + "\r\nfi\r\n", None),
    }
    for name, (script, _) in verifiers.items():
        write_task(tmp_path / "tasks" / name, script, **{"oracle/solve.sh": "true"})
    need("bwrap")
    runs = play_tasks(tmp_path / "job", tmp_path / "tasks", ORACLE)
    assert [run.floor.reward["oracle"] for run in runs] == [None] * 6 + [0.5, 1]
    for run, (_, said) in zip(runs[:6], verifiers.values(), strict=False):
        result = json.loads((run.path / "oracle" / "result.json").read_text())
        assert (result["rewards"], said in result["verifier_error"]) == (None, True)
    assert json.loads((runs[6].path / "oracle" / "result.json").read_text())["rewards"] == {"reward": 0.5, "passed": 3}


@pytest.mark.parametrize(("noise", "attempts", "reward"), [("", 2, 1), ("echo started;", 1, None)])
def test_a_verifier_that_times_out_is_tried_again_only_if_it_was_silent(tmp_path, noise, attempts, reward):
    script = f"{noise} [ -e /tmp/tried ] || {{ touch /tmp/tried; sleep 999; }}; {CHECK}"
    task = write_task(tmp_path / "t", script, "verifier: {timeout_sec: 4}")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a", SOLVE))
    assert (verdict(run, "a")["attempts"], run.floor.reward["a"]) == (attempts, reward)


def test_the_legacy_layout_gives_its_prompt_variables_skills_and_workdir(tmp_path):
    task = write_task(tmp_path / "t", "", **{"tests/test.sh": f'[ "$JUDGE $SHARED" = "yes both" ] && {CHECK}'})
    (task / "task.md").unlink()
    (task / "verifier" / "test.sh").unlink()
    (task / "instruction.md").write_text("Find the answer.")
    (task / "task.toml").write_text(
        'version = "1.0"\n[agent]\nprompt_prefix = "Be brief."\n[verifier]\nenv.JUDGE = "yes"\n'
        '[environment]\nskills_dir = "/skills"\nallow_internet = false\nmemory = "2G"\nenv.SHARED = "both"\n'
    )
    (task / "environment" / "skills" / "count").mkdir(parents=True)
    (task / "environment" / "skills" / "count" / "SKILL.md").write_text("42\n")
    (task / "environment" / "Dockerfile").write_text("FROM scratch\nWORKDIR /srv/task\n")
    seat = shell_agent("a", 'cat; echo; pwd; echo "$SHARED$JUDGE"; cp ~/.skills/count/SKILL.md answer.txt')
    (run,) = play_tasks(tmp_path / "job", task, seat)
    assert outputs(run, "a") == ["Be brief.\n\nFind the answer.\n/srv/task\nboth\n"]
    assert (run.floor.reward, run.floor.results[0].network) == ({"a": 1}, "none")


def test_seats_that_share_a_sandbox_share_one_verdict(tmp_path):
    task = write_task(tmp_path / "t", f"cat a b > answer.txt; {CHECK}")
    seats = shell_agent("a", "printf 4 > a"), shell_agent("b", "echo 2 > b")
    (run,) = play_tasks(tmp_path / "job", task, *seats, isolation="shared")
    assert run.floor.reward == {"a": 1, "b": 1}


def test_a_seat_that_runs_out_of_time_is_still_verified(tmp_path):
    task = write_task(tmp_path / "t", CHECK, "agent: {timeout_sec: 5}")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a", f"{SOLVE}; sleep 999"))
    assert (run.floor.results[0].outcome, run.floor.reward) == ("timeout", {"a": 1})


def test_only_the_verifier_reaches_the_admin_routes_of_a_tasks_service(tmp_path):
    need("curl")
    seat = shell_agent("a", f'curl -s "$ARENA_SERVICE_URL/_admin/state"; {PLAY}')
    (run,) = play_tasks(
        tmp_path / "job", SHIPPED / "casino" / "tasks" / "blackjack", seat, bot("optimal"), ORACLE, seed=3
    )
    assert "there is nothing here" in outputs(run, "a")[0]
    assert run.floor.reward == {seat: chips - 1000 for seat, chips in run.floor.standings.items()}
    assert len(set(run.floor.reward.values())) > 1


def test_a_task_may_name_an_outside_service(tmp_path):
    script = 'curl -s "$ARENA_SERVICE_URL/_admin/standings" | grep -q \'"a"\' && echo 1 > /logs/verifier/reward.txt'
    task = write_task(tmp_path / "t", script, OFFLINE + "benchflow: {environment: {manifest: environment.toml}}")
    counter_service(task)
    need("curl")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a"))
    assert (run.floor.reward, run.floor.results[0].moves > 0) == ({"a": 1}, True)


def test_the_command_makes_a_floor_of_each_task_and_repeat(tmp_path):
    need("bwrap")
    task = write_task(
        tmp_path / "tasks" / "sum", CHECK, **{"oracle/solve.sh": SOLVE, "environment/Dockerfile": "FROM x"}
    )
    (tmp_path / "job.yaml").write_text("tasks-dir: tasks\nrepeat: 5\nout: job\nagents:\n  - agent: oracle\n")
    done = arena("run", "--config", tmp_path / "job.yaml", "--repeat", 2)
    assert done.returncode == 0, done.stderr
    assert "Dockerfile is not built" in done.stderr
    job = load_job(tmp_path / "job")
    assert [(run.path.name, run.floor.task, run.floor.reward) for run in job.runs()] == [
        (f"sum-{repeat}", task.name, {"oracle": 1}) for repeat in (1, 2)
    ]
    assert (job.leaderboard[0]["skill"], job.leaderboard[0]["floors"]) == (1, 2)
    assert arena("verify", job.path / "sum-1").returncode == 0


@pytest.mark.parametrize(
    ("settings", "prompt", "flags", "said"),
    [
        ("sandbox:\n  gpus: 1", "x", [], "task.md:3: arena does not honour 'gpus'"),
        ("environment:\n  network_mode: allowlist", "x", [], "task.md:3: network_mode: no sandbox"),
        ("verifier: {type: llm-judge}", "x", [], "an llm-judge needs this rubric"),
        ("verifier: {network_mode: no-network}", "x", [], "share a sandbox"),
        ("verifier: {env: {KEY: '${OPENAI_API_KEY}'}}", "x", [], "variable of the host"),
        ("verifier: {reward_range: [0, 0.5]}", "x", [], "only widen"),
        ("verifer: {}", "x", [], "did you mean 'verifier'"),
        ("scenes: [a]", "x", [], "'scenes'"),
        ("sandbox: {skills_dir: verifier}", "x", [], "apart from its verifier"),
        ("", "x\n## Role:critic\ny", [], "task.md:5: arena does not honour '## Role:critic'"),
        ("", "", [], "no prompt"),
        ("", "x", ["--sandbox", "none"], "cannot keep a verifier"),
        ("", "x", ["--hands", "3"], "--hands is for a service"),
        ("", "x", ["--prompt", "y"], "--prompt would replace"),
        ("", "x", ["--agent", "bot"], "has no shell"),
    ],
)
def test_what_would_change_a_tasks_result_is_refused_by_name(cli, tmp_path, settings, prompt, flags, said):
    task = write_task(tmp_path, CHECK, settings, prompt, **{"oracle/solve.sh": SOLVE})
    status, _, errors = cli("run", "--tasks-dir", task, "--agent", "oracle", *flags, "--dry-run")
    assert status == 2
    assert said in errors


def test_a_rosters_files_reach_their_own_seat_only(tmp_path):
    (given := tmp_path / "given.txt").write_text("42\n")
    copy = "cp given.txt answer.txt"
    seats = shell_agent("a", copy, files=[given]), shell_agent("b", copy)
    (run,) = play_tasks(tmp_path / "job", write_task(tmp_path / "t", CHECK), *seats)
    assert run.floor.reward == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"agent": "oracle", "files": ["verifier"]}, "verifier is no file that can be read"),
        ({"agent": "oracle", "files": ["task.md", "oracle/../task.md"]}, "two files are named task.md"),
        ({"agent": "bot", "files": ["task.md"]}, "bot has no sandbox"),
    ],
)
def test_files_that_a_seat_cannot_be_given_are_refused(cli, tmp_path, entry, said):
    task = write_task(tmp_path, CHECK, **{"oracle/solve.sh": SOLVE})
    status, _, errors = cli("run", "--tasks-dir", task, "--agents", write_roster(tmp_path, entry), "--dry-run")
    assert (status, "roster.yaml:1: " in errors, said in errors) == (2, True, True), errors
