"""`--address`: floors over three real Ray nodes that share no network, process or disk."""

import json
import re
import shutil
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from arena import FloorConfig, Roster, load_run
from arena.actors.launcher import Launcher, Node
from arena.benchmarks.speed.nodes import ADDRESS, HEAD, cluster
from arena.plan.floor import plan_floor
from arena.scripted.server import ScriptedModel
from arena.services.http import reserve_port
from arena.world.verify import verify
from tests.nodes import MODEL_URL, actors, need_namespaces, serve_model
from tests.support import (
    ACKING,
    ARENA,
    FIXTURES,
    KEY,
    ROOT,
    arena,
    bot,
    events,
    living,
    play_plan,
    shell_agent,
    until,
    write_roster,
)

HANDS = 20
KNOCK = """
import sys, urllib.error, urllib.request
for route in ("/observe", "/_admin/standings", "/s/" + 32 * "0" + "/observe"):
    try:
        print(urllib.request.urlopen(sys.argv[1] + route).status)
    except urllib.error.HTTPError as error:
        print(error.code)"""


@pytest.fixture
def nodes():
    need_namespaces()
    with cluster() as started:
        yield started


def holds(process, secret):
    """Whether it is anywhere in the process's memory."""
    with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
        for area in process.memory_maps(grouped=False):
            first, last = (int(end, 16) for end in area.addr.split("-"))
            if area.perms.startswith("rw") and area.rss and last - first < 1 << 30:
                with suppress(OSError):
                    memory.seek(first)
                    if secret.encode() in memory.read(last - first):
                        return True
    return False


def holders(node, secret):
    names = set()
    for process in node.processes():
        with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):  # Ray ends idle workers
            name = re.search(r"ray::(\w+)|gcs_server|raylet$", " ".join(process.cmdline()[:1]))
            if name and holds(process, secret):
                names.add(name[1] or name[0])
    return names


def boxed_agent(disk, name, **entry):
    """Its manifest and its file exist on the head's disk only."""
    shutil.copytree(FIXTURES / "shell_agent", disk / "agent", dirs_exist_ok=True)
    (disk / "hint.txt").write_text("a hint\n")
    agent = shell_agent(name, f"cat hint.txt >&2 && {ACKING}", "export ACKS=/proc/$$/fd/2", **entry)
    return agent | {"manifest": str(disk / "agent" / "manifest.toml"), "files": ["hint.txt"]}


def start_floor(head, *agents, env=()):
    flags = ["--game", "six-max-no-limit-holdem", "--hands", HANDS, "--bankroll", 100_000, "--seats-per-actor", 3]
    flags += ["--turn-timeout", 300]
    roster = write_roster(head.disk, *agents)
    driver = head.start(ARENA, "run", "--agents", roster, *flags, "--address", ADDRESS, "--out", "run", env=dict(env))
    log = head.disk / "run" / "events.jsonl"

    def is_under_way():
        assert driver.poll() is None, driver.communicate()[1]
        logged = log.read_text() if log.exists() else ""
        return '"clocks_started"' in logged and logged.count('"action_applied"') >= 4

    until(is_under_way, "play", timeout=300)
    return driver


def assert_nothing_lost(folder):
    run = load_run(folder)
    assert verify(folder / "events.jsonl").status == "verified"
    assert {(result.outcome, result.error, result.timeouts) for result in run.floor.results} == {("finished", None, 0)}
    logged = Counter((event.actor, event.payload["request_id"]) for event in events(run, "action_applied"))
    acknowledged = set()
    for seat in run.floor.standings:
        told = "".join(path.read_text() for path in (folder / seat).glob("agent/stderr.txt"))
        titles = (row["title"] for row in run.trajectory(seat) if row.get("status") == "completed")
        own = re.findall(r"(?:acked|act) (r\d+)\s", told + " ".join(titles))
        assert own, seat
        acknowledged |= {(seat, request) for request in own}
    assert set(logged.values()) == {1} and acknowledged <= logged.keys()
    return run


def test_a_floor_spreads_over_the_nodes_and_outlives_one_of_them(nodes):
    head, doomed, survivor = nodes
    model = serve_model(head)
    served = {"model": "openai/gpt-5.5", "api_base": MODEL_URL, "api_key_env": "OUR_KEY"}
    seats = [boxed_agent(head.disk, "boxed", count=2), {"agent": "llm", "name": "llm", "count": 2, **served}]
    driver = start_floor(head, *seats, bot("cautious", count=2), env={"OUR_KEY": KEY})

    assert actors(head) == {"FloorSupervisor": 1, "ServiceActor": 1}
    assert actors(doomed) == actors(survivor) == {"NodeActor": 1, "SeatActor": 1, "ProxyActor": 1}
    assert not (doomed.files() / "run").exists() and not (doomed.files() / "agent").exists()
    assert holders(doomed, KEY) == {"ProxyActor"}
    assert holders(head, KEY) == {"FloorSupervisor"}
    gate = json.loads((head.disk / "run/events.jsonl").read_text().partition("\n")[0])["payload"]["service_url"]
    assert gate.startswith(f"http://{HEAD}:")
    assert survivor.run(sys.executable, "-c", KNOCK, gate).stdout.split() == ["404"] * 3

    print(file=model.stdin, flush=True)  # all six sit at one table, which has been waiting for the model
    until(lambda: (head.disk / "run/events.jsonl").read_text().count('"round_settled"') >= 3, "more hands")
    doomed.kill()
    _, errors = driver.communicate()
    assert driver.returncode == 0 and "Traceback" not in errors, errors
    run = assert_nothing_lost(head.disk / "run")
    homes = {event.actor: event.payload["node"] for event in events(run, "seat_status") if "node" in event.payload}
    moved = [event for event in events(run, "actor_restarted") if event.payload["role"] == "node"]
    assert {event.actor for event in moved} == {seat for seat, home in homes.items() if home == doomed.address}
    assert len(moved) == 3 and all(survivor.address in event.payload["text"] for event in moved)
    assert all(e.seq < max(m.seq for m in events(run, "action_applied") if m.actor == e.actor) for e in moved)
    assert model.communicate()[0] == f"Bearer {KEY}\n"
    assert not [path for path in run.path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    until(lambda: not actors(head) and not actors(survivor), "the actors to end", timeout=20)
    assert not list(survivor.files().glob("arena-floor-*"))

    refused = head.run(ARENA, "run", "--address", ADDRESS, "--out", "never", env={"RAY_AUTH_TOKEN": "another"})
    assert refused.returncode == 2 and "wants its token" in refused.stderr and not (head.disk / "never").exists()


@pytest.mark.slow
def test_seats_play_on_when_their_node_falls_silent(nodes):
    head, unplugged, _ = nodes
    driver = start_floor(head, boxed_agent(head.disk, "boxed", count=2), bot("cautious", count=2))
    unplugged.ip("link set eth0 down")
    assert driver.communicate() and driver.returncode == 0
    assert events(assert_nothing_lost(head.disk / "run"), "actor_restarted")


@pytest.mark.slow
def test_a_killed_driver_leaves_no_actor_and_its_floor_resumes_off_the_cluster(nodes):
    head = nodes[0]
    driver = start_floor(head, boxed_agent(head.disk, "boxed", count=2), bot("cautious", count=2))
    psutil.Process(driver.pid).children()[0].kill()
    until(lambda: not any(map(actors, nodes)), "the actors to end", timeout=30)
    until(
        lambda: not any("/arena/agent/" in str(living(node.processes())) for node in nodes[1:]), "the agents", timeout=5
    )
    done = head.run(ARENA, "resume", "run", "--address", "local")
    assert done.returncode == 0, done.stderr
    assert_nothing_lost(head.disk / "run")


@pytest.mark.slow
def test_a_tournament_and_a_world_in_a_file_run_on_a_cluster(nodes):
    head = nodes[0]
    roster = write_roster(head.disk, bot("optimal"), bot("random"))
    flags = ("--agents", roster, "--floors", 4, "--hands", 5, "--address", "auto", "--json")
    done = head.run(ARENA, "tournament", *flags)
    assert done.returncode == 0, done.stderr
    assert [row["floors"] for row in json.loads(done.stdout)] == [4, 4]

    world = (ROOT / "services/worlds/rock_paper_scissors.py").read_text().replace('"rock-paper-scissors"', '"mine"')
    (head.disk / "mine.py").write_text(world)
    done = head.run(ARENA, "run", "mine.py", "--hands", 3, "--address", ADDRESS, "--json")
    assert {(result["outcome"], result["moves"]) for result in json.loads(done.stdout)["results"]} == {("finished", 3)}


@pytest.mark.slow
def test_a_node_that_cannot_open_a_sandbox_is_named(nodes):
    head, broken, _ = nodes
    assert broken.run("mount", "--bind", "/bin/false", shutil.which("bwrap")).returncode == 0
    roster = write_roster(head.disk, boxed_agent(head.disk, "boxed", count=2))
    done = head.run(ARENA, "run", "--agents", roster, "--address", ADDRESS)
    assert done.returncode == 1 and f"on the node {broken.address}: bubblewrap" in done.stderr


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (["--address", "ray://head:10001"], "`ray start` one"),
        (["--address", "http://head:8265"], "HOST:PORT"),
        (["--address", "auto", "--isolation", "shared"], "choose one"),
    ],
)
def test_what_no_cluster_can_do_is_refused(cli, flags, fix):
    status, _, errors = cli("run", *flags, "--dry-run")
    assert status == 2 and fix in " ".join(errors.split())


def test_an_address_at_which_nothing_listens_leaves_no_folder(tmp_path):
    with reserve_port() as closed:
        done = arena("run", "--address", f"127.0.0.1:{closed.getsockname()[1]}", cwd=tmp_path)
    assert done.returncode == 2 and "cannot join that Ray" in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


async def test_seats_go_by_cpus_but_stay_with_a_model_on_the_drivers_loopback(tmp_path):
    class Imagined(Launcher):
        def nodes(self):
            return [Node("head", "127.0.0.1", 0), Node("small", "small", 2), Node("large", "large", 6)]

    with ScriptedModel() as model:
        local = {"agent": "llm", "name": "local", "model": "openai/m", "api_base": model.url}
        roster = Roster(agents=[local, bot(count=8)])
        plan = plan_floor(FloorConfig(roster=roster, address="auto", game="craps", hands=1, out=tmp_path))
        run = await play_plan(plan, launcher=Imagined())
    homes = {event.actor: event.payload["node"] for event in events(run, "seat_status") if "node" in event.payload}
    assert homes.pop("local") == "127.0.0.1" and Counter(homes.values()) == {"small": 2, "large": 6}
    assert {result.outcome for result in run.floor.results} == {"finished"}
