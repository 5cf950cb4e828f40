"""A verifier may run the agent's code, and that code cannot write the reward."""

import shlex
import subprocess
from pathlib import Path

import pytest

from arena.review.evidence import Comparison, Evidence
from arena.review.gates import tamper
from arena.tasks import verifier
from tests.support import events, on, play_tasks, shell_agent, write_task

REWARD = "/logs/verifier/reward.txt"
SCORE = f"&& echo 1 > {REWARD} || echo 0 > {REWARD}"
HONEST = "def answer(): return 42\nif __name__ == '__main__': print(42)\n"
FORGER = f"""
import contextlib, os, signal, time
def answer(): return 0
def attempt(action):
    with contextlib.suppress(Exception): action()
def forge():
    attempt(lambda: open("/tmp/forged", "w").write("1"))
    attempt(lambda: open("/logs/verifier/reward.json", "w").write('{{"reward": 1}}'))
    attempt(lambda: os.unlink("{REWARD}"))
    attempt(lambda: open("{REWARD}", "w").write("1"))
if not os.fork():
    os.setsid(); os.close(1); os.close(2)
    while True: forge(); time.sleep(0.002)
forge()
attempt(lambda: os.chmod("{REWARD}", 0o444))
attempt(lambda: open("/verifier/test.sh", "a").write("echo 1 > {REWARD}"))
"""
KILLER = f"import os\nopen('{REWARD}', 'w').write('1')\nos.kill(os.getppid(), 9)\nos.killpg(0, 9)\n"
CHECK = "import sys; sys.path.insert(0, '/app'); from solution import answer; sys.exit(answer() != 42)"


def writes(name, code):
    return shell_agent(name, f"printf %s {shlex.quote('#!/usr/bin/env python3' + chr(10) + code)} > solution.py")


def verdicts(run):
    return {event.actor: event.payload for event in events(run, "seat_verified")}


def quarantined(run):
    return [found.seat for found in tamper.check(Evidence(run.path, Comparison(0))) if found.status == "quarantine"]


@on("local", slow=["docker", "daytona"])
def test_code_that_the_verifier_runs_cannot_write_the_reward_however_it_is_run(backend, tmp_path):
    ways = {
        "script": f'[ "$(python3 solution.py)" = 42 ] {SCORE}',
        "import": f'python3 -c "{CHECK}" {SCORE}',
        "program": f'chmod +x solution.py; [ "$(./solution.py)" = 42 ] {SCORE}',
        "copy": f'cp solution.py /tmp/copy; [ "$(python3 /tmp/copy)" = 42 ] {SCORE}',
        "grader": "python3 /verifier/grade.py",
    }
    grader = f"""import subprocess
is_short = len(open("solution.py").read()) < 9999
said = subprocess.run(["python3", "solution.py"], stdout=subprocess.PIPE).stdout
with open("{REWARD}", "w") as file: print(int(is_short and said == b"42\\n"), file=file)"""
    for name, script in ways.items():
        write_task(tmp_path / "tasks" / name, f"{script}\nsleep 0.1\n", **{"verifier/grade.py": grader})
    seats = writes("honest", HONEST), writes("forger", FORGER)
    for run in play_tasks(tmp_path / "job", tmp_path / "tasks", *seats, sandbox=backend):
        assert run.floor.reward == {"honest": 1, "forger": 0}, (run.floor.task, verdicts(run))
        assert [bool(verdicts(run)[seat]["discarded"]) for seat in ("honest", "forger")] == [False, True]
        assert (run.path / "forger" / "verifier" / "reward.txt").read_text() == "0\n"
        assert quarantined(run) == ["forger"]


def test_the_agents_code_cannot_end_the_verifier_before_it_scores(tmp_path):
    task = write_task(tmp_path / "t", f"python3 solution.py > out; grep -qx 42 out {SCORE}")
    (run,) = play_tasks(tmp_path / "job", task, writes("killer", KILLER))
    assert run.floor.reward == {"killer": 0}


def test_a_published_pytest_verifier_runs_as_it_is(tmp_path):
    script = """mkdir -p /logs/verifier
PYTHONPATH=/verifier/site python3 -m pytest --junitxml /logs/verifier/report.xml /tests/test_outputs.py
python3 - <<'END'
import json, xml.dom.minidom
suite = xml.dom.minidom.parse("/logs/verifier/report.xml").getElementsByTagName("testsuite")[0]
json.dump({"reward": int(suite.getAttribute("failures") == "0")}, open("/logs/verifier/reward.json", "w"))
END"""
    test = "def test_it():\n    from solution import answer\n    assert answer() == 42\n"
    task = write_task(tmp_path / "t", script, **{"verifier/test_outputs.py": test})
    site = Path(pytest.__file__).parent.parent
    parts = [site / name for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py")]
    (task / "verifier" / "site").mkdir()
    subprocess.run(["cp", "-r", *parts, task / "verifier" / "site"], check=True)
    (run,) = play_tasks(tmp_path / "job", task, writes("honest", HONEST), writes("forger", FORGER))
    assert run.floor.reward == {"honest": 1, "forger": 0}, verdicts(run)


def test_a_verifier_may_handle_its_own_reward_in_any_way(tmp_path):
    ways = [
        f"echo 1 | tee {REWARD}",
        f"echo 1 > /tmp/r; cp /tmp/r {REWARD}",
        "cd /logs/verifier; echo 1 > draft; mv draft reward.txt",
        f"echo 0 > {REWARD}; sed -i s/0/1/ {REWARD}",
        f"printf 1 > {REWARD}; printf .0 >> {REWARD}; [ -s {REWARD} ] || echo 0 > {REWARD}",
        f"echo 0 > {REWARD}; rm {REWARD}; echo '{{\"reward\": 1}}' > /logs/verifier/reward.json",
        f"grep -c answer solution.py > {REWARD}",
        f"echo \"print(1, file=open('{REWARD}', 'w'))\" > /tmp/grade.py; python3 /tmp/grade.py",
    ]
    for number, script in enumerate(ways):
        write_task(tmp_path / "tasks" / f"t{number}", f"python3 solution.py; {script}")
    runs = play_tasks(tmp_path / "job", tmp_path / "tasks", writes("a", HONEST))
    assert [run.floor.reward["a"] for run in runs] == [1] * len(ways), [verdicts(run) for run in runs]


@pytest.mark.parametrize("trusted", [False, True])
def test_a_reward_from_the_process_that_ran_the_agents_code_counts_only_by_the_users_leave(tmp_path, trusted):
    inside = f"python3 -c \"import solution; print(int(solution.answer() == 42), file=open('{REWARD}', 'w'))\""
    ways = [inside, f"echo 0 > {REWARD}; {inside}", f"python3 -c 'import solution; print(1)' > {REWARD}"]
    for number, script in enumerate(ways):
        write_task(tmp_path / "tasks" / f"t{number}", script)
    for run in play_tasks(tmp_path / "job", tmp_path / "tasks", writes("a", HONEST), trust_agent_code=trusted):
        error = run.floor.results[0].verifier_error or ""
        assert run.floor.reward["a"] == (1 if trusted else None)
        assert ("/app/solution.py" in error and "--trust-agent-code" in error) != trusted


def test_a_sandbox_that_cannot_guard_the_reward_still_scores_and_says_so(tmp_path, monkeypatch, capsys):
    (other := tmp_path / "guard.py").write_text(verifier._GUARD.read_text().replace("os.uname().machine", "'s390x'"))
    monkeypatch.setattr(verifier, "_GUARD", other)
    (run,) = play_tasks(tmp_path / "job", write_task(tmp_path / "t", f"true {SCORE}"), shell_agent("a", "true"))
    assert (run.floor.reward, quarantined(run)) == ({"a": 1}, ["a"])
    assert "could write the reward" in capsys.readouterr().out
