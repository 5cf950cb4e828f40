"""A job with `--address`: whole floors on real Ray nodes that share no network, process or disk."""

import signal
from collections import Counter

import psutil
import pytest

from arena import JobConfig, Roster, load_job
from arena.actors.launcher import Launcher, Node
from arena.benchmarks.speed.nodes import ADDRESS, HEAD, cluster
from arena.plan.tournament import plan_tournament
from arena.runner.nodes import Nodes
from arena.world.verify import verify
from tests.nodes import MODEL_URL, actors, need_namespaces, serve_model
from tests.support import ARENA, KEY, ROOT, bot, events, until, write_roster, write_task

LLM = {"agent": "llm", "name": "llm", "model": "openai/gpt-5.5", "api_base": MODEL_URL, "api_key_env": "OUR_KEY"}
SOLVE = f"until (exec 3<>/dev/tcp/{HEAD}/8000) 2>/dev/null; do sleep 0.1; done; cp hint.txt answer.txt"
VERIFY = "cmp answer.txt /verifier/expected.txt && echo 1 > /logs/verifier/reward.txt; echo checked"


def floors_on(node):
    return sorted(path.name for path in node.files().glob("arena-floor-*/job/*"))


def while_running(driver, condition, what):
    def holds():
        assert driver.poll() is None, driver.communicate()[1]
        return condition()

    until(holds, what, timeout=300)


def finish(driver, status=0):
    _, errors = driver.communicate()
    assert driver.returncode == status and "Traceback" not in errors, errors
    return errors


def test_tasks_are_played_on_the_workers_and_again_if_theirs_is_lost():
    need_namespaces()
    with cluster() as (head, doomed, survivor):
        task = write_task(head.disk / "task", VERIFY, "sandbox: {network_mode: public}", **{"oracle/solve.sh": SOLVE})
        (task / "verifier").rename(elsewhere := head.disk / "elsewhere")
        (task / "verifier").symlink_to(elsewhere)
        for file in (elsewhere / "expected.txt", head.disk / "hint.txt"):
            file.write_text("42\n")
        roster = write_roster(head.disk, {"agent": "oracle", "files": ["hint.txt"]})
        flags = ("--tasks-dir", "task", "--agents", roster, "--repeat", 3, "--concurrency", 2, "--out", "job")
        driver, out = head.start(ARENA, "run", *flags, "--address", ADDRESS), head.disk / "job"

        def playing():
            return [log for log in out.glob("*/events.jsonl") if '"playing"' in log.read_text()]

        while_running(driver, lambda: len(playing()) == 2, "records of two floors in play")
        assert not actors(head) and actors(doomed)["FloorSupervisor"] == actors(survivor)["FloorSupervisor"] == 1
        (lost,) = floors_on(doomed)
        doomed.kill()
        model = serve_model(head)
        assert f"{lost} failed, and is tried again: the node {doomed.address} was lost" in finish(driver)
        model.communicate()

        job = load_job(out)
        assert {(cell.state, cell.node) for cell in job.record.floors} == {("finished", survivor.address)}
        assert [cell.name for cell in job.record.floors if cell.attempts > 1] == [lost]
        assert [path.name for path in (out / ".failed").iterdir()] == [f"{lost}.1"]
        assert [(row["floors"], row["skill"]) for row in job.leaderboard] == [(3, 1)]
        assert len((out / "results.jsonl").read_text().splitlines()) == 3
        for run in job.runs():
            assert (run.path / "oracle/verifier/test-stdout.txt").read_text() == "checked\n"
            assert not (run.path / ".private.json").exists()
        assert head.run(ARENA, "review", "job").returncode == 0
        until(lambda: not actors(survivor), "the actors to end", timeout=20)
        assert not list(survivor.files().glob("arena-floor-*"))


def start_tournament(head, floors):
    """Returns once both of its floors in play wait for the model, which has answered two calls."""
    roster, out = write_roster(head.disk, LLM, bot("cautious")), head.disk / "job"
    flags = ("--game", "kuhn-poker", "--agents", roster, "--floors", floors, "--hands", 6, "--concurrency", 2)
    driver = head.start(ARENA, "tournament", *flags, "--address", ADDRESS, "--out", "job", env={"OUR_KEY": KEY})

    def waiting():
        answered = sum(len(log.read_text().splitlines()) for log in out.glob("*/llm/trajectory/llm_*"))
        return answered == 2 and len({call.parent for call in out.glob("*/llm/trajectory/.call-*")}) == 2

    while_running(driver, waiting, "two calls in flight")
    return driver


def assert_whole(job, floors):
    assert job.record.state == "finished" and [row["floors"] for row in job.leaderboard] == [floors] * 2
    for run in job.runs():
        assert verify(run.path / "events.jsonl").status == "verified"
        assert {(seat.outcome, seat.timeouts) for seat in run.floor.results} == {("finished", 0)}
        assert {skill.rounds for skill in run.floor.skill.values()} == {6}
    assert not [path for path in job.path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.slow
def test_floors_go_on_from_their_records_on_a_node_that_has_joined():
    need_namespaces()
    with cluster(late=1) as (head, doomed, newcomer):
        model = serve_model(head)
        driver = start_tournament(head, 6)
        lost = floors_on(doomed)
        assert len(lost) == 2 and not actors(head)
        assert (head.disk / "job" / lost[0] / ".private.json").stat().st_mode & 0o077 == 0
        newcomer.join()
        until(newcomer.has_ray, "the new node", timeout=200)
        doomed.kill()
        print(file=model.stdin, flush=True)
        finish(driver)
        model.communicate()

        assert_whole(job := load_job(head.disk / "job"), 6)
        assert {cell.node for cell in job.record.floors} == {newcomer.address}
        assert not (job.path / ".failed").exists()
        for run in job.runs():
            unanswered = [row for row in run.trajectory("llm", "llm") if row["metadata"].get("lost")]
            assert len(events(run, "floor_resumed")) == len(unanswered) == (run.path.name in lost)


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_whose_driver_is_stopped_leaves_no_actor_and_resumes(how):
    need_namespaces()
    with cluster() as nodes:
        model, head = serve_model(nodes[0]), nodes[0]
        driver = start_tournament(head, 4)
        psutil.Process(driver.pid).children()[0].send_signal(how)
        until(lambda: not any(map(actors, nodes)), "the actors to end", timeout=200)
        if how == signal.SIGTERM:
            finish(driver, 143)
            assert [run.floor.state for run in load_job(head.disk / "job").runs()] == ["interrupted"] * 2
        print(file=model.stdin, flush=True)
        finish(head.start(ARENA, "resume", "job", env={"OUR_KEY": KEY}))
        model.communicate()
        assert_whole(load_job(head.disk / "job"), 4)
        assert not [floor for node in nodes[1:] for floor in floors_on(node)]


def test_floors_go_by_cpus_and_last_to_a_node_that_was_lost_or_has_failed_them():
    head, small, large = Node("head", "", 0), Node("small", "", 2), Node("large", "", 6)

    class Imagined(Launcher):
        def nodes(self):
            return [head, small, large]

    def chosen(count, failed_on=()):
        if not count:
            return Counter()
        with nodes.take(failed_on) as node:
            return Counter([node]) + chosen(count - 1, failed_on)

    nodes = Nodes(Imagined())
    assert chosen(8) == {small: 2, large: 6}
    assert chosen(2, ["large"]) == {small: 2}
    nodes.lose(small)
    assert chosen(2, ["large"]) == {large: 2}
    nodes.lose(large)
    assert chosen(2) == {head: 2}


@pytest.mark.parametrize(
    ("benchmark", "seat", "why"),
    [
        ("rock-paper-scissors", LLM, None),
        ("rock-paper-scissors", LLM | {"api_base": "http://127.0.0.1:8000/v1"}, "loopback"),
        (str(ROOT / "services/worlds/rock_paper_scissors.py"), LLM, "a file"),
    ],
)
def test_a_floor_stays_with_what_only_the_drivers_node_has(benchmark, seat, why):
    config = JobConfig(benchmark=benchmark, roster=Roster(agents=[seat, bot()]), address="auto", floors=2)
    for _, floor in plan_tournament(config).floors:
        assert why in floor.why_it_stays if why else floor.why_it_stays is None
