"""Stopping a floor, in order or not, and playing on from its folder."""

import asyncio
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import psutil
import pytest

from arena import FloorConfig, Roster, load_run
from arena.plan.floor import draft_floor
from arena.records.folder import read_private
from arena.runner.relocation import relocate
from arena.scripted.render import TOKENS_IN, TOKENS_OUT
from arena.scripted.script import Reply, follow_script
from arena.scripted.server import ScriptedModel
from arena.world.verify import verify
from tests.provider_faults import outage
from tests.support import (
    ARENA,
    FIXTURES,
    PLAY,
    ROOT,
    arena,
    bot,
    counter_service,
    events,
    family,
    living,
    llm,
    need,
    outputs,
    play,
    play_plan,
    shell_agent,
    start,
    until,
    write_roster,
)

HOLDEM = ("--game", "heads-up-no-limit-holdem", "--hands", 3)
OBSERVE = 'curl -s "$ARENA_SERVICE_URL/observe?wait=30&since=999999"'


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_a_floor_killed_in_mid_hand_goes_on_with_that_hand_its_spend_and_its_time(tmp_path, model):
    need("curl")
    first = f"{PLAY} 2; {OBSERVE} > {tmp_path}/before; sleep 988"
    pause = f"if [ -e {tmp_path}/again ]; then {OBSERVE}; {PLAY}; else {first}; fi"
    write_roster(tmp_path, shell_agent("a", pause), {"agent": "llm", "model": "gpt-5.5", "name": "llm"})
    flags = ("--sandbox", "none", "--deadline", 500, "--seats-per-actor", 2)
    driver = start("run", "--agents", "roster.yaml", *HOLDEM, *flags, "--out", "run", cwd=tmp_path)
    until(lambda: ["sleep", "988"] in living(family(driver)), "the agent to pause")
    folder = tmp_path / "run"
    until(lambda: '"seat_usage"' in (folder / "events.jsonl").read_text(), "a model call")

    second = arena("resume", folder)
    assert (second.returncode, "another process" in second.stderr) == (2, True)

    started = family(driver)
    driver.kill()
    until(lambda: not living(started), "the run's processes to end", timeout=5)
    before = (folder / "events.jsonl").read_text()
    for path in (folder / "events.jsonl", folder / "llm/trajectory/llm_trajectory.jsonl"):
        with path.open("a") as file:
            file.write('{"seq":99,"ts":17')
    (tmp_path / "again").touch()
    (tmp_path / "roster.yaml").unlink()
    done = arena("resume", folder, "--json", cwd="/")
    assert done.returncode == 0, done.stderr

    run = load_run(folder)
    assert (folder / "events.jsonl").read_text().startswith(before)
    assert verify(folder / "events.jsonl").status == "verified"
    assert json.loads(outputs(run, "a")[-1]) == json.loads((tmp_path / "before").read_text())
    assert [result.outcome for result in run.floor.results] == ["finished"] * 2
    usage = [event.payload["llm_calls"] for event in events(run, "seat_usage")]
    assert usage == sorted(set(usage))
    assert usage[-1] == run.floor.results[1].llm_calls == len(list(run.trajectory("llm", "llm")))
    (resumed,) = events(run, "floor_resumed")
    playing = [event for event in events(run, "seat_status") if event.actor == "a" and "ends_at" in event.payload]
    last = json.loads(before.splitlines()[-1])
    assert resumed.payload["time_left"]["a"] == pytest.approx(playing[0].payload["ends_at"] - last["ts"], abs=0.01)
    assert playing[1].payload["ends_at"] - playing[1].ts <= resumed.payload["time_left"]["a"] + 0.01 < 500

    finished = contents(folder)
    assert arena("resume", folder).returncode == 0
    assert contents(folder) == finished


@pytest.mark.slow
def test_a_budget_holds_through_a_killed_proxy_and_a_resume(tmp_path):
    permits, calls = threading.Semaphore(2), tmp_path / "run/llm/trajectory/llm_trajectory.jsonl"

    def rationed(messages, tools):
        permits.acquire()
        return follow_script(messages, tools)

    def pause_after(answers, requests):
        until(lambda: len(model.requests) == requests and calls.read_text().count("\n") >= answers, "the model's pause")

    with ScriptedModel(rationed) as model:
        write_roster(tmp_path, {"agent": "llm", "model": "gpt-5.5", "name": "llm"})
        flags = ("--agents", "roster.yaml", "--game", "craps", "--budget-tokens", 6000)
        driver = start("run", *flags, "--out", "run", cwd=tmp_path, env=model.environment())
        pause_after(answers=2, requests=3)
        next(p for p in family(driver) if p.cmdline()[0].startswith("ray::ProxyActor")).kill()
        permits.release(3)  # one is for the call that was lost with the proxy
        pause_after(answers=5, requests=6)
        driver.send_signal(signal.SIGINT)
        assert driver.wait() == 128 + signal.SIGINT
        assert "arena resume run" in driver.stdout.read()
        permits.release(100)
        assert arena("resume", "run", cwd=tmp_path, env=model.environment()).returncode == 0
    run, call = load_run(tmp_path / "run"), TOKENS_IN + TOKENS_OUT
    (result,), facts = run.floor.results, [row["metadata"] for row in run.trajectory("llm", "llm")]
    cut_off = sum(fact["estimate"]["tokens"] for fact in facts if "estimate" in fact)  # by the kill and the signal
    assert [fact.get("lost", False) for fact in facts if fact["aborted"]] == [True, False]
    assert (result.outcome, result.total_tokens > 4 * call) == ("budget", True)
    assert 6000 <= result.total_tokens + cut_off < 6000 + call


def start_until_it_pauses(project):
    """Its agent plays one move and waits for the file `go`. The project has all kinds of files that a run names."""
    shutil.copytree(FIXTURES / "shell_agent", project / "agent")
    shutil.copy(ROOT / "services/worlds/rock_paper_scissors.py", project / "world.py")
    (project / "rules.md").write_text("Win.")
    go = project.parent / "go"
    waits = f"[ -e {go} ] || {PLAY} 1; touch {go}.wanted; until [ -e {go} ]; do sleep 0.1; done; cat rules.md; {PLAY}"
    agent = shell_agent("a", waits, instructions="rules.md", files=["rules.md"]) | {"manifest": "agent/manifest.toml"}
    write_roster(project, agent, bot())
    flags = ("--agents", "roster.yaml", "--hands", 3, "--sandbox", "none", "--out", "out/run")
    driver = start("run", "world.py", *flags, cwd=project)
    until(go.with_suffix(".wanted").exists, "the agent to pause")
    return driver, go


def test_resuming_a_copy_of_a_live_run_leaves_that_run_its_sandboxes(tmp_path):
    live, go = start_until_it_pauses(tmp_path / "project")
    copy = shutil.copytree(tmp_path / "project/out/run", tmp_path / "copy")
    scratch = Path(read_private(copy)["scratch"])
    resumed = start("resume", copy, cwd=tmp_path)
    try:
        until(lambda: '"floor_resumed"' in (copy / "events.jsonl").read_text(), "the copy to play")
        assert list(scratch.rglob("rules.md"))
    finally:
        go.touch()
    assert (live.wait(), resumed.wait()) == (0, 0)
    assert outputs(load_run(tmp_path / "project/out/run"), "a") == ["Win."]


def kill_and_rename(driver, project):
    started = family(driver)
    driver.kill()
    until(lambda: not living(started), "the run's processes to end", timeout=90)
    return project.rename(project.with_name("renamed"))


def test_a_run_resumes_after_its_project_was_renamed_and_removes_its_old_sandboxes(tmp_path):
    driver, go = start_until_it_pauses(tmp_path / "project")
    folder = kill_and_rename(driver, tmp_path / "project") / "out/run"
    scratch = Path(read_private(folder)["scratch"])
    go.touch()
    done = arena("resume", folder, cwd="/")
    assert done.returncode == 0, done.stderr
    assert outputs(load_run(folder), "a")[-1] == "Win." and not scratch.exists()


@pytest.mark.slow
def test_a_copy_of_a_live_job_resumes_beside_it_and_the_job_itself_after_its_project_was_renamed(tmp_path, model):
    shutil.copytree(FIXTURES / "shell_agent", (project := tmp_path / "project") / "agent")
    shutil.copy(ROOT / "services/worlds/rock_paper_scissors.py", project / "world.py")
    (project / "rules.md").write_text("Win.")
    agent = shell_agent("a", f"cat rules.md; {PLAY}", files=["rules.md"]) | {"manifest": "agent/manifest.toml"}
    write_roster(project, agent, llm(system="rules.md"))
    model.faults.append(outage(Reply(delay=600), calls=1, after=1))
    flags = ("--agents", "roster.yaml", "--hands", 3, "--floors", 2, "--concurrency", 1, "--out", "job")
    live = start("tournament", "world.py", *flags, cwd=project)
    until(lambda: len(model.requests) == 2, "the call that hangs")
    (private,) = project.glob("job/*/**/.private.json")
    scratch = Path(read_private(private.parent)["scratch"])

    done = arena("resume", shutil.copytree(project / "job", tmp_path / "copy"), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert live.poll() is None and list(scratch.rglob("rules.md")) and not list(project.rglob("floor.json"))

    job = kill_and_rename(live, project) / "job"
    done = arena("resume", job, cwd="/")
    assert done.returncode == 0, done.stderr
    runs = [load_run(file.parent) for file in job.rglob("floor.json")]
    assert [(run.floor.state, outputs(run, "a")[-1][:4]) for run in runs] == [("finished", "Win.")] * 2
    assert sum(row["metadata"]["aborted"] for run in runs for row in run.trajectory("llm", "llm")) == 1
    assert not scratch.exists()


@pytest.mark.parametrize(
    ("cwd", "run", "here", "there", "expected"),
    [
        ("old", "new/out/run", ".", "new", "new"),
        ("old", "deep/er/new/run", ".", "deep/er/new", "deep/er/new"),
        ("old", "data/run", "new", "new", "new"),  # the run lies elsewhere, and is resumed from the project
        (".", "new/run", ".", "new", "new"),  # it was started from outside the project
        ("old", "public/run", ".", "public", "old"),
        ("old", "run", ".", ".", "old"),  # a folder that was deleted is not its parent
    ],
)
def test_saved_paths_follow_a_project_that_has_moved(tmp_path, monkeypatch, cwd, run, here, there, expected):
    def settings(project):
        entry = {"files": [f"{tmp_path}/{project}/a.md"], "env": {"system": f"{tmp_path}/old/a.md"}}
        return {"private_files": [f"{tmp_path}/{project}/roster.yaml"], "config": {"roster": {"agents": [entry]}}}

    for folder in (run, there, "public"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / "public").chmod(0o1777)
    for name in ("a.md", "world.py"):
        (tmp_path / there / name).touch()
    monkeypatch.chdir(tmp_path / here)
    saved = settings("old") | {"cwd": str(tmp_path / cwd)}
    saved["config"]["benchmark"] = os.path.relpath("old/world.py", cwd)
    relocate(saved, tmp_path / run)
    assert Path(saved.pop("cwd"), saved["config"].pop("benchmark")) == tmp_path / expected / "world.py"
    assert saved == settings(expected)


def test_an_images_name_is_not_taken_for_a_path_that_has_moved(tmp_path):
    (tmp_path / "out/run").mkdir(parents=True)
    saved = {"cwd": str(tmp_path), "config": {"image": "company/run"}}
    relocate(saved, tmp_path / "out/run")
    assert saved["config"] == {"image": "company/run"}


def test_a_second_signal_stops_at_once(tmp_path):
    write_roster(tmp_path, shell_agent("a", f"{PLAY} 1; sleep 988"))
    driver = start("run", "--agents", "roster.yaml", "--out", "run", cwd=tmp_path)
    until(lambda: ["sleep", "988"] in living(family(driver)), "the agent to pause")
    started = family(driver)
    next(
        p for p in started if p.cmdline()[0].startswith("ray::FloorSupervisor")
    ).suspend()  # so no orderly stop can end
    driver.terminate()
    until(lambda: "Stopping" in driver.stderr.readline(), "the first signal to be seen")
    driver.terminate()
    assert driver.wait() == 128 + signal.SIGTERM
    until(lambda: not living(started), "the run's processes to end", timeout=5)
    assert '"action_applied"' in (tmp_path / "run/events.jsonl").read_text()


@pytest.mark.slow
def test_a_full_disk_stops_the_floor_and_it_resumes_once_there_is_room(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    write_roster(tmp_path, bot("cautious"))
    small_disk = ["--dev-bind", "/", "/", "--size", 400_000, "--tmpfs", disk]
    script = f'{ARENA} "$@"; status=$?; cp -a disk/run run; exit $status'
    flags = [
        "--agents",
        "roster.yaml",
        "--game",
        "european-roulette",
        "--hands",
        600,
        "--bankroll",
        100_000,
        "--out",
        "disk/run",
    ]
    full = arena(*small_disk, "sh", "-c", script, "sh", "run", *flags, cwd=tmp_path, command=need("bwrap"))
    assert full.returncode == 1
    assert "No space left on device" in full.stderr
    assert "Traceback" not in full.stderr

    done = arena("resume", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    run = load_run(tmp_path / "run")
    moves = [event.payload["request_id"] for event in events(run, "action_applied")]
    acknowledged = [
        row["title"].split()[1] for row in run.trajectory("bot-cautious") if row.get("status") == "completed"
    ]
    assert moves == [f"r{n + 1}" for n in range(600)]
    assert len(acknowledged) == len(set(acknowledged)) > 0
    assert verify(run.path / "events.jsonl").status == "verified"


def test_summaries_that_a_kill_prevented_are_written_without_playing(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("tests.support.write_summaries", lambda *_: None)
    monkeypatch.setattr("tests.support.load_run", lambda folder: (folder / "events.jsonl").read_bytes())
    log = play(tmp_path, bot(), game="european-roulette", hands=2)
    assert cli("resume", tmp_path)[0] == 0
    assert (load_run(tmp_path).floor.state, (tmp_path / "events.jsonl").read_bytes()) == ("finished", log)
    assert not (tmp_path / ".private.json").exists()


def test_what_cannot_be_resumed_is_refused_by_name(tmp_path, cli):
    play(tmp_path / "run", bot(), environment_manifest=counter_service(tmp_path), service_env={"CRASH_AT": "1"})
    assert load_run(tmp_path / "run").floor.error_category == "service"
    assert "outside service, which has no journal" in cli("resume", tmp_path / "run")[2]
    (tmp_path / "run/.private.json").unlink()
    assert "it holds the seed" in cli("resume", tmp_path / "run")[2]
    assert cli("resume", tmp_path)[0] == 2


STUCK = """
import time
class Agent:
    async def connect(self, sandbox, role): return self
    async def prompt(self, text):
        import asyncio
        await asyncio.sleep(3600)
    async def cancel(self): time.sleep(3600)  # takes its whole actor with it
"""
PROGRAM = """
from arena import FloorConfig, Roster, register_agent, run_floor
register_agent("stuck", session_factory="stuck:Agent")
run_floor(FloorConfig(roster="roster.yaml", game="craps", deadline=3, prompt="SCRIPT_SLEEP: 3600", out="run"))
"""


def test_a_stuck_teardown_a_deaf_agent_and_a_silent_provider_delay_no_result(tmp_path, model):
    (tmp_path / "stuck.py").write_text(STUCK)
    deaf = shell_agent("deaf", f"{PLAY} 1; sleep 987", before_start="trap '' TERM INT HUP")
    write_roster(
        tmp_path, {"agent": "stuck", "name": "stuck"}, deaf, {"agent": "llm", "model": "gpt-5.5", "name": "llm"}
    )
    done = arena("-c", PROGRAM, cwd=tmp_path, command=sys.executable)
    assert done.returncode == 0, done.stderr
    run = load_run(tmp_path / "run")
    assert (run.floor.state, [result.outcome for result in run.floor.results]) == ("finished", ["timeout"] * 3)
    assert "ignoring session/cancel" in (run.path / "deaf/agent/stderr.txt").read_text()
    assert [row["metadata"]["aborted"] for row in run.trajectory("llm", "llm")] == [True]
    assert any("stuck" in event.payload["text"] for event in events(run, "floor_waiting"))
    assert ["sleep", "987"] not in living(psutil.Process().children(recursive=True))


@pytest.mark.slow
def test_the_hard_deadline_abandons_a_frozen_ray_and_still_writes_the_results(tmp_path):
    write_roster(tmp_path, shell_agent("a", f"{PLAY} 1; sleep 988"))
    flags = ("--agents", "roster.yaml", "--game", "european-roulette", "--out", "run")
    driver = start("run", *flags, cwd=tmp_path, env={"ARENA_HARD_DEADLINE": "45"})
    until(lambda: ["sleep", "988"] in living(family(driver)), "the agent to pause")
    for process in (started := family(driver)):
        if os.path.basename(process.cmdline()[0]).startswith(("ray", "gcs")):
            process.suspend()
    errors = driver.communicate()[1]
    assert (driver.returncode, "hard deadline of 45 s" in errors) == (1, True), errors
    until(lambda: not living(started), "the run's processes to end", timeout=5)
    floor = load_run(tmp_path / "run").floor
    assert (floor.state, floor.error_category, floor.results[0].moves) == ("failed", "infrastructure", 1)


@pytest.mark.parametrize("value", ["soon", "0", "-5", "nan"])
def test_a_bad_hard_deadline_is_refused(cli, monkeypatch, value):
    monkeypatch.setenv("ARENA_HARD_DEADLINE", value)
    status, _, message = cli("run", "casino")
    assert (status, "ARENA_HARD_DEADLINE" in message) == (2, True)


@pytest.mark.parametrize(
    ("settings", "version", "seats"),
    [
        ({"benchmark": "werewolf", "names": "hidden", "options": {"whispers": True}, "hands": 10}, 1, 5),
        ({"benchmark": "textarena", "game": "KuhnPoker-v0", "hands": 100}, 1, 2),  # which version 2 refuses
    ],
)
def test_a_floor_goes_on_under_the_aliases_options_and_rules_that_it_began_with(tmp_path, settings, version, seats):
    log, stopping = tmp_path / "run/events.jsonl", []

    async def stop_soon(supervisor):
        while not (log.exists() and log.read_text().count('"action_applied"') > 10):
            await asyncio.sleep(0.001)
        await supervisor.stop()

    config = FloorConfig(roster=Roster(agents=[bot(count=seats)]), out=log.parent, seats_per_actor=5, **settings)
    plan = draft_floor(config, version=version).briefed()
    before = asyncio.run(play_plan(plan, lambda it: stopping.append(asyncio.create_task(stop_soon(it))))).floor
    assert before.state == "interrupted"
    done = arena("resume", log.parent)
    assert done.returncode == 0, done.stderr
    run = load_run(log.parent)
    assert (run.floor.aliases, run.floor.options) == (before.aliases, before.options)
    assert {result.outcome for result in run.floor.results} == {"finished"}
    assert len(events(run, "round_settled")) == settings["hands"] and verify(log).status == "verified"
