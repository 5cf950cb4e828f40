"""Seats that share actors, and the Ray of our own that they run on."""

import sys
import threading

from arena import load_run
from arena.actors.supervisor.group import group_size, pack
from arena.scripted.script import follow_script
from arena.scripted.server import ScriptedModel
from tests.support import arena, bot, events, family, play, shell_agent, start, until, write_roster

TABLE = {"game": "six-deck-blackjack-s17", "hands": 5, "seed": 7}
LLM = {"agent": "llm", "name": "llm", "model": "gpt-5.5"}


def scores(run):
    own = [(r.seat, r.outcome, r.moves, r.timeouts) for r in run.floor.results]
    return run.floor.standings, run.floor.skill, own


def test_seats_are_packed_only_on_a_large_floor_and_are_dealt_out_evenly():
    assert [group_size(seats, cores=2) for seats in (16, 17, 1000)] == [1, 9, 500]
    assert pack("aaaabbb", 3) == ["aab", "ab", "ab"]


def test_seats_that_end_in_batches_get_the_same_results(tmp_path):
    apart, packed = (play(tmp_path / str(n), bot(count=40), seats_per_actor=n, **TABLE) for n in (1, 40))
    assert scores(apart) == scores(packed) and {r.outcome for r in packed.floor.results} == {"finished"}


def test_packed_seats_get_the_same_results_as_unpacked(tmp_path, model):
    seats = (shell_agent("boxed", count=2), LLM | {"count": 2}, bot("random", count=2), bot("optimal"))
    apart, packed = (play(tmp_path / str(n), *seats, seats_per_actor=n, **TABLE) for n in (1, 7))
    assert scores(apart) == scores(packed) and len(set(apart.floor.standings.values())) > 3
    assert [r.total_tokens for r in apart.floor.results] == [r.total_tokens for r in packed.floor.results]


def test_a_killed_actor_costs_its_seats_a_restart_and_no_more_even_with_no_fork_server(tmp_path, model):
    released = threading.Event()

    def named(name):
        return [process for process in family(driver) if "".join(process.cmdline()).startswith(name)]

    with ScriptedModel(lambda *asked: released.wait() and follow_script(*asked)) as held:
        flags = [word for name, value in TABLE.items() for word in (f"--{name}", value)]
        flags += ["--agents", write_roster(tmp_path, LLM | {"count": 4}), "--seats-per-actor", 2, "--out", "run"]
        driver = start("run", *flags, cwd=tmp_path, env=held.environment())
        until(lambda: len(held.requests) == 4, "each seat's first call")
        (fork_server,), (victim, _) = named("arena-forkserver"), named("ray::SeatActor")
        assert victim.parent() == fork_server
        fork_server.kill()
        victim.kill()
        until(lambda: len(held.requests) == 6, "two seats to come back")
        released.set()
        assert driver.wait() == 0, driver.stderr.read()
    run = load_run(tmp_path / "run")
    assert sorted(event.actor for event in events(run, "actor_restarted")) in (["llm-0", "llm-2"], ["llm-1", "llm-3"])
    assert scores(run) == scores(play(tmp_path / "calm", LLM | {"count": 4}, **TABLE))


FAILS_ONCE = """
import psutil, ray
from arena import FloorConfig, run_floor
connect, tries = ray._private.worker.connect, []
def stall(*args, **kwargs):
    tries.append(psutil.Process().children(recursive=True))
    if len(tries) == 1:
        raise TimeoutError("the raylet is slow")
    return connect(*args, **kwargs)
ray._private.worker.connect = stall
floor = run_floor(FloorConfig(benchmark="rock-paper-scissors", hands=1)).floor
print(floor.state, len(tries), any(p.is_running() and p.status() != "zombie" for p in tries[0]))"""


def test_a_ray_that_does_not_come_up_is_cleared_away_and_started_again(tmp_path):
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    done = arena("-s", "-c", FAILS_ONCE, cwd=tmp_path, env=quiet, command=sys.executable)
    assert done.stdout == "finished 2 False\n", done.stderr
