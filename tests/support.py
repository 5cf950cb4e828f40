"""What tests share: floors with and without Ray, rosters, and the processes that a run leaves."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from arena import FloorConfig, JobConfig, Roster, load_run
from arena.actors.launcher import Launcher
from arena.actors.supervisor.floor import FloorSupervisor
from arena.plan.floor import plan_floor
from arena.plan.job import placed
from arena.runner.prepare import prepare_floor
from arena.scoring.summary import write_summaries
from arena.tasks.plan import plan_tasks

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
ARENA = str(Path(sys.executable).with_name("arena"))
KEY = "sk-made-up-provider-key-0123456789"
PLAY = 'python3 "$ARENA_AGENT_DIR/play.py"'
# It has no retry of its own, so any fault that reaches it as more than a delay shows.
ACKING = """python3 - <<'END' || echo broke >> "$ACKS"
import json, os, time
from urllib.request import urlopen
url = os.environ["ARENA_SERVICE_URL"]
while (turn := json.load(urlopen(url + "/observe?wait=30")))["status"] != "done":
    if turn["status"] == "your_turn":
        move = {"request_id": turn["request_id"], "action": turn["legal_actions"][0]}
        urlopen(url + "/act", json.dumps(move).encode())
        with open(os.environ["ACKS"], "w" if "/proc" in os.environ["ACKS"] else "a") as acks:
            print("acked", turn["request_id"], file=acks)
        time.sleep(0.15)
END"""


def need(program):
    """The program's path. Without it the test skips, or fails in CI."""
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs the program {program}")
    return path


def on(*backends, slow=()):
    """Runs a test on these back ends, and in the slow run on those too."""
    slower = [pytest.param(name, marks=pytest.mark.slow) for name in slow]
    return pytest.mark.parametrize("backend", [*backends, *slower], indirect=True)


def bot(policy="random", **entry):
    return {"agent": "bot", "model": policy, **entry}


def shell_agent(name, on_prompt=PLAY, before_start="", **entry):
    """A roster entry for a sandboxed ACP agent that runs a shell line for each prompt."""
    need("bwrap")
    env = {"ON_PROMPT": on_prompt, "BEFORE_START": before_start, **entry.pop("env", {})}
    return {"manifest": str(FIXTURES / "shell_agent" / "manifest.toml"), "name": name, "env": env, **entry}


def write_roster(folder, *agents):
    (path := folder / "roster.yaml").write_text(json.dumps({"agents": agents}))
    return path


def counter_service(folder, extra=""):
    """Write the manifest of an outside service, on a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shutil.copy(FIXTURES / "counter_service" / "service.py", folder)
    (path := folder / "environment.toml").write_text(f"""
[environment]
name = "counter"
image = "never-used"
owns_lifecycle = false
task_selection.key = "SERVICE_GAME"
forward_env.keys = ["SERVICE_FORWARDED"]
[[environment.services]]
name = "counter"
command = "{sys.executable} service.py {port}"
port = {port}
{extra}""")
    return path


async def play_config(config, started=lambda supervisor: None):
    """Play a floor in this event loop, with the real actor classes and no Ray."""
    return await play_plan(plan_floor(config), started)


async def play_plan(plan, started=lambda supervisor: None, launcher=None):
    with ExitStack() as held:
        resources = await prepare_floor(plan, held, say=print)
        started(supervisor := FloorSupervisor(plan, resources, launcher or Launcher()))
        write_summaries(resources.folder, plan.world, *await supervisor.run())
    return load_run(resources.folder)


def play(out, *agents, **settings):
    """Play a floor without Ray, and return its `Run`."""
    return asyncio.run(play_config(FloorConfig(roster=Roster(agents=agents) if agents else None, out=out, **settings)))


def play_tasks(out, tasks, *agents, **settings):
    """Play the floors of a job of tasks at once, without Ray, and return their `Run`s."""
    job = plan_tasks(JobConfig(roster=Roster(agents=agents), tasks_dir=tasks, **settings))

    async def play_all():
        return await asyncio.gather(*(play_plan(placed(floor, out, cell)) for cell, floor in job.floors))

    return asyncio.run(play_all())


def write_task(folder, verifier, settings="", prompt="Do it.", **files):
    """`files` are scripts such as oracle/solve.sh."""
    for name, text in {"task.md": f"---\n{settings}\n---\n{prompt}\n", "verifier/test.sh": verifier, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def arena(*args, cwd=None, env=(), command=ARENA):
    """Run the real command to its end."""
    return subprocess.run(
        [command, *map(str, args)], cwd=cwd, env={**os.environ, **dict(env)}, capture_output=True, text=True
    )


def start(*args, cwd, env=(), command=ARENA):
    """Start the real command in a process group of its own, like a job in a terminal."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [command, *map(str, args)], cwd=cwd, env={**os.environ, **dict(env)}, start_new_session=True, **streams
    )


def family(driver):
    """The processes that a command has started, as of now."""
    with suppress(psutil.NoSuchProcess):
        return set(psutil.Process(driver.pid).children(recursive=True))
    return set()


def pause(driver, seconds):
    """Stop a command and all that it has started, and then let them go on, as a machine that sleeps does."""
    stopped = set()
    try:
        while running := {psutil.Process(driver.pid), *family(driver)} - stopped:
            stopped |= running
            for process in running:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
        time.sleep(seconds)
    finally:
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def results(run):
    return {result.seat: result for result in run.floor.results}


def events(run, kind):
    return [event for event in run.events() if event.type == kind]


def outputs(run, seat):
    """What the commands of a `shell_agent` printed."""
    calls = [row for row in run.trajectory(seat) if row["type"] == "tool_call" and row["content"]]
    return [row["content"][0]["content"]["text"] for row in calls]


def until(condition, what, timeout=120):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def marked(mark):
    """Processes of this machine, which holds the tests' containers too."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline()[:1] == [mark]:
                found.append(process)
    return found


def living(processes):
    """Those that still run; a zombie has ended."""
    left = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                left.append(process.cmdline())
    return left


def llm(name="llm", model="gpt-5.5", **entry):
    return {"agent": "llm", "model": model, "name": name, **entry}


def ask_model(text="hi", model="gpt-5.5", flags="", stream=False, **tags):
    """A shell line that calls the seat's model, and prints the status."""
    metadata = {f"bf.{key}": value for key, value in tags.items()}
    body = {"model": model, "messages": [{"role": "user", "content": text}], "metadata": metadata, "stream": stream}
    url, token = "$BENCHFLOW_PROVIDER_BASE_URL/chat/completions", "authorization: Bearer $BENCHFLOW_PROVIDER_API_KEY"
    return f"""curl -s {flags} -o /dev/null -w '%{{http_code}} ' "{url}" -H "{token}" -d '{json.dumps(body)}'"""
