"""Images, limits and services, on the back ends that run containers."""

import asyncio
import json
import os
import re
import shutil
import subprocess

import pytest

from arena import FloorError, load_run
from arena.agents.registry import find_agent
from arena.sandbox.backends import BACKENDS
from arena.sandbox.runtime import install_runtime
from arena.sandbox.spec import IMAGE_WORKDIR, SandboxSpec
from arena.scripted.script import PLAY_TO_THE_END
from tests.engine import BASE
from tests.support import (
    FIXTURES,
    KEY,
    PLAY,
    arena,
    bot,
    on,
    outputs,
    play,
    results,
    shell_agent,
    until,
    write_roster,
)

both = on("docker", slow=["daytona"])
APART = {"com.docker.network.bridge.enable_icc": "false"}


async def run_in(backend, command, **spec):
    """What the command printed, and what the back end said."""
    said = []
    with BACKENDS[backend](said.append) as opened:
        (box,) = await opened.open([SandboxSpec("seat", **spec)])
        return (await box.run(command, {}, 60)).stdout, said


def context(folder, lines):
    folder.mkdir(exist_ok=True)
    (folder / "Dockerfile").write_text(f"FROM {BASE}\n{lines}\n")
    return folder


@pytest.mark.parametrize("before", [0, 2])
async def test_seats_that_start_together_end_up_with_one_network(docker, before):
    for network in docker.api.networks(names=["arena-seats"]):
        docker.api.remove_network(network["Id"])
    for _ in range(before):
        docker.api.create_network("arena-seats", options=APART, check_duplicate=False)
    ran = await asyncio.gather(*(run_in("docker", "echo up", network=True, image=BASE) for _ in range(4)))
    assert [printed for printed, _ in ran] == ["up\n"] * 4
    assert len(docker.api.networks(names=["arena-seats"])) == 1


@both
async def test_a_folder_is_built_once_for_its_content_and_its_variables_and_workdir_hold(tmp_path, backend):
    first = context(tmp_path / "first", "ENV FROM_IMAGE=yes\nWORKDIR /app\nCOPY data .")
    (first / "data").write_text("one")
    look = "echo more >> data; echo $FROM_IMAGE $PWD $(cat data)"
    both_at_once = await asyncio.gather(*(run_in(backend, look, image=first, workdir=IMAGE_WORKDIR) for _ in "ab"))
    assert [printed for printed, _ in both_at_once] == ["yes /app onemore\n"] * 2
    assert sum(line.startswith("Building") for _, said in both_at_once for line in said) == 1
    moved = shutil.copytree(first, tmp_path / "moved")
    assert await run_in(backend, "pwd", image=moved) == ("/work/seat\n", [])
    (moved / "data").write_text("two")
    assert (await run_in(backend, "cat /app/data", image=moved))[0] == "two"


@both
async def test_an_image_that_cannot_be_built_or_used_says_why_and_leaves_nothing(tmp_path, backend, engine):
    broken = context(tmp_path / "broken", "RUN exit 9")
    for _ in range(2):
        with pytest.raises(FloorError, match="non-zero code: 9"):
            await run_in(backend, "true", image=broken)
    with pytest.raises(FloorError, match="it has no bash\nAn image needs bash"):
        await run_in(backend, "true", image=context(tmp_path / "bare", "RUN rm /bin/bash"))
    assert engine.containers() == []


async def test_a_build_that_outlasts_its_limit_is_stopped(tmp_path, docker):
    endless = context(tmp_path, "RUN while echo working; do sleep 0.2; done")
    with pytest.raises(FloorError, match=r"Docker did not build .* in 2 s"):
        await run_in("docker", "true", image=endless, build_timeout=2)
    until(lambda: not docker.containers(), "the build to end")


@pytest.mark.slow
@both
async def test_an_image_without_python_is_given_one(tmp_path, backend):
    image = context(tmp_path, "RUN rm /usr/bin/python3*")
    printed, said = await run_in(backend, "python3 -V", image=image)
    assert printed.startswith("Python 3.12")
    assert any("Adding a Python" in line for line in said)


async def test_docker_limits_memory_and_processes_and_labels_the_container(docker):
    forks = (
        "import os, time\nfor n in range(2000):\n try: os.fork() or time.sleep(60)\n except OSError: break\nprint(n)"
    )
    with BACKENDS["docker"]() as opened:
        (small,) = await opened.open([SandboxSpec("a", memory_mb=128, cpus=64)])
        (container,) = docker.containers()
        assert (container["Labels"]["arena.run"], container["Labels"]["arena.seat"]) == (opened.run_id, "a")
        assert docker.api.inspect_container(container)["HostConfig"]["NanoCpus"] == docker.api.info()["NCPU"] * 10**9
        eat = "python3 -c 'bytearray(b\"x\") * ({} << 20)'"
        assert [(await small.run(eat.format(size), {}, 60)).return_code for size in (20, 300)] == [0, 137]
        (roomy,) = await opened.open([SandboxSpec("b")])
        assert 900 < int((await roomy.run('python3 -c "$FORKS"', {"FORKS": forks}, 120)).stdout) < 1024
        assert (await roomy.run("echo well", {}, 60)).stdout == "well\n"


SERVICES = """
owns_lifecycle = false
[[environment.services]]
name = "absent"
command = "not-in-this-image"
port = 9000
[[environment.services]]
name = "counter"
command = "python3 service.py 9001"
port = 9001
"""
OWN_LIFECYCLE = 'ports = [9001]\nreadiness = { http = ["http://localhost:9001/health"], tcp = [9001] }'


@pytest.fixture
def manifest(tmp_path, engine):
    (folder := tmp_path / "image").mkdir()
    shutil.copy(FIXTURES / "counter_service" / "service.py", folder)
    start = 'CMD ["sh", "-c", "echo opening the books; exec python3 service.py 9001"]'
    image = engine.build(folder, f"WORKDIR /srv\nCOPY service.py .\n{start}", "counter")

    def write(rest):
        keys = 'task_selection.key = "SERVICE_GAME"\nforward_env.keys = ["SERVICE_FORWARDED", "SERVICE_UNSET"]'
        (path := tmp_path / "environment.toml").write_text(
            f'[environment]\nname = "counter"\nimage = "{image}"\n{keys}\n{rest}'
        )
        return path

    return write


@pytest.mark.parametrize(
    ("backend", "rest"),
    [
        pytest.param("docker", SERVICES, id="docker-listed"),
        pytest.param("daytona", OWN_LIFECYCLE, id="daytona-own"),
        pytest.param("docker", OWN_LIFECYCLE, id="docker-own", marks=pytest.mark.slow),
        pytest.param("daytona", SERVICES, id="daytona-listed", marks=pytest.mark.slow),
    ],
    indirect=["backend"],
)
def test_a_service_runs_in_a_sandbox_of_its_own_behind_the_gate(tmp_path, backend, manifest, monkeypatch, rest):
    monkeypatch.setenv("SERVICE_FORWARDED", "for-the-service")
    monkeypatch.setenv("SERVICE_KEPT", "on the host")
    pry = (
        "ls /srv/*; env | grep for-the-servic[e]; grep -a service.p[y] /proc/*/cmdline; "
        "curl -sf localhost:9001/health; curl -sf $ARENA_SERVICE_URL/_admin/standings"
    )
    seats = shell_agent("a", f"{PLAY}; ({pry}) 2>/dev/null; echo nothing"), bot()
    chosen = {"service": "counter"} if rest is SERVICES else {}
    run = play(tmp_path / "run", *seats, sandbox=backend, environment_manifest=manifest(rest), game="g", **chosen)
    assert (run.floor.error, run.floor.reward["a"], outputs(run, "a")) == (None, 3, ["nothing\n"])
    assert run.floor.outcomes["env"] == {"SERVICE_GAME": "g", "SERVICE_FORWARDED": "for-the-service"}


@both
def test_a_service_that_never_gets_healthy_fails_the_floor_with_its_log(tmp_path, backend, manifest, engine):
    path = manifest('ports = [9001]\nreadiness = { http = ["http://localhost:9001/never"], timeout_sec = 4 }')
    floor = play(tmp_path / "run", bot(), sandbox=backend, environment_manifest=path).floor
    assert (floor.state, floor.error_category) == ("failed", "service")
    assert floor.error.endswith("9001/never in 4 s. The end of its log:\nopening the books")
    assert engine.containers() == []


@pytest.mark.slow
def test_claude_code_is_installed_once_and_plays_in_docker(tmp_path, docker, model):
    """The tests' engine has no network, so npm finds the packages in a cache that the image holds."""
    agent, node = find_agent("claude"), tmp_path / "node"
    asyncio.run(install_runtime(agent.runtime, node, node))  # another Node would choose other versions
    npm, env = node / "bin/npm", os.environ | {"PATH": f"{node / 'bin'}:{os.environ['PATH']}"}
    package = re.search(r"@agentclientprotocol\S+", agent.install_cmd)[0]
    fetch = [npm, "install", "--prefix", tmp_path / "fetched", "--cache", tmp_path / "image/npm", package]
    subprocess.run([*fetch, "--ignore-scripts"], check=True, env=env)
    registry = subprocess.check_output([npm, "config", "get", "registry"], text=True, env=env).strip()
    offline = f"npm_config_cache=/npm npm_config_offline=true npm_config_registry={registry}"
    image = context(tmp_path / "image", f"COPY npm /npm\nENV {offline}")
    roster = write_roster(tmp_path, {"agent": "claude", "name": "claude", "model": "claude-sonnet-5-5"}, bot())
    flags = ("--sandbox", "docker", "--image", image, "--game", "six-deck-blackjack-s17", "--hands", 2, "--no-tui")
    for name in ("first", "second"):
        prompt = f"SCRIPT_RUN: id; env\n{PLAY_TO_THE_END}"
        done = arena("run", "--agents", roster, *flags, "--prompt", prompt, "--out", tmp_path / name)
        assert done.returncode == 0, done.stderr
        assert ("Installing claude-agent-acp" in done.stdout + done.stderr) == (name == "first")
        run = load_run(tmp_path / name)
        assert (results(run)["claude"].outcome, results(run)["claude"].timeouts) == ("finished", 0)
        assert results(run)["claude"].moves >= 2
        told = json.dumps(list(run.trajectory("claude", "llm")))
        assert ("uid=1000(seat)" in told, KEY in told) == (True, False)
