"""What a seat has, and what it cannot reach. It tries only files and servers that the test made."""

import json
import shutil
import socket

import pytest

from arena import FloorConfig, FloorError, Roster
from tests.support import FIXTURES, KEY, PLAY, events, need, outputs, play, play_config, shell_agent, write_roster

SHORT = {"game": "european-roulette", "hands": 1}


@pytest.mark.parametrize("sandbox", ["local", "none"])
def test_a_seats_environment_is_an_allow_list(tmp_path, model, monkeypatch, sandbox):
    monkeypatch.setenv("HOST_SECRET", "kept-outside")
    (tmp_path / "rules.md").write_text("Bet on $red.")
    dump = f"{PLAY}; python3 -c 'import json, os; print(json.dumps([dict(os.environ), open(\"AGENTS.md\").read()]))'"
    seat = shell_agent(
        "a", dump, model="openai/m", instructions=tmp_path / "rules.md", env={"BENCHFLOW_SEAT_ID": "mine"}
    )
    env, instructions = json.loads(outputs(play(tmp_path / "run", seat, sandbox=sandbox, **SHORT), "a")[0])
    shell = {"PATH", "HOME", "TMPDIR", "LANG", "SHELL", "PWD", "SHLVL", "_"}
    ours = {name for name in env.keys() - shell if not name.startswith(("PYENV", "_PYENV", "BENCHFLOW_"))}
    assert ours == {"ARENA_SEAT_ID", "ARENA_SERVICE_URL", "ARENA_AGENT_DIR", "ON_PROMPT", "BEFORE_START"}
    assert (env["ARENA_SEAT_ID"], env["BENCHFLOW_SEAT_ID"], env["BENCHFLOW_PROVIDER_MODEL"]) == ("a", "mine", "m")
    assert env["PWD"].endswith("/work/a")
    assert KEY not in str(env)
    assert instructions == "Bet on $red."


def test_a_seat_reaches_no_host_file_process_or_port(tmp_path, model):
    need("curl")
    with socket.create_server(("127.0.0.1", 0)) as server:
        probes = {
            "run folder": f"ls {tmp_path}",
            "other seat": "ls /work/b",
            "host port": f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}",
            "key": "cat /proc/*/environ | grep -a made-up-provider-ke[y]",
            "own agent folder": 'touch "$ARENA_AGENT_DIR/new"',
            "system": "touch /usr/new",
            "control": "touch /work/a/new",
        }
        script = "; ".join(f"({probe}) &>/dev/null && echo {name}" for name, probe in probes.items())
        all_it_knows = (
            f'cat; env; {PLAY}; curl -s "$ARENA_SERVICE_URL/observe?since=-1"; grep -r "" /work ~ /tmp /arena'
        )
        seats = (
            shell_agent("a", f"{script}; {PLAY}", model="openai/m"),
            shell_agent("b", all_it_knows, model="openai/m"),
        )
        run = play(tmp_path, *seats, **SHORT)
    assert "round_settled" in outputs(run, "b")[0]
    assert KEY not in outputs(run, "b")[0]
    assert outputs(run, "a") == ["control\n"]
    seed = events(run, "floor_closed")[0].payload["seed"]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and seed in path.read_text()] == [
        "events.jsonl"
    ]


async def test_the_agent_folder_is_copied_without_secrets_and_roster_values_are_not_recorded(tmp_path):
    shutil.copytree(FIXTURES / "shell_agent", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__*"))
    for name in (".env", "old-run/events.jsonl", "tasks/one/task.md", "lib/.token", "lib/kept.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    listing = f'{PLAY}; cd "$ARENA_AGENT_DIR"; find . -type f | sort'
    roster = write_roster(tmp_path, shell_agent("a", listing, manifest="manifest.toml", env={"MINE": "roster-secret"}))
    run = await play_config(FloorConfig(roster=Roster.load(roster), out=tmp_path / "run", **SHORT))
    assert outputs(run, "a")[0].split() == ["./agent.py", "./lib/kept.py", "./manifest.toml", "./play.py"]
    assert not [path for path in run.path.rglob("*") if path.is_file() and "roster-secret" in path.read_text()]


def installing(folder, command):
    shutil.copytree(FIXTURES / "shell_agent", folder)
    manifest = folder / "manifest.toml"
    manifest.write_text(manifest.read_text().replace('"true"', json.dumps(command)))
    return str(manifest)


def test_an_install_runs_once_confined_and_seats_cannot_change_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE_DIR", str(tmp_path / "cache"))
    manifest = installing(
        tmp_path / "agent", f"! ls {tmp_path}/agent && mkdir -p /opt/tool && echo $RANDOM >> /opt/tool/mark"
    )
    seat = shell_agent(
        "a", f"{PLAY}; (echo changed >> /opt/tool/mark) 2>/dev/null; cat /opt/tool/mark", manifest=manifest
    )
    first, second = (outputs(play(tmp_path / name, seat, **SHORT), "a") for name in ("first", "second"))
    assert first == second
    assert first[0].strip().isdigit()


def test_a_failed_install_shows_its_output_and_leaves_no_run(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE_DIR", str(tmp_path / "cache"))
    seat = shell_agent("a", manifest=installing(tmp_path / "agent", "echo no such package; exit 4"))
    with pytest.raises(FloorError, match="status 4:\nno such package"):
        play(tmp_path / "run", seat, **SHORT)
    assert not (tmp_path / "run").exists()
