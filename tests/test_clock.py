"""A process that was stopped and continued finds that no time has gone by."""

import asyncio
import json
import sys
import time

import pytest

from arena import load_run
from arena.records.events import Event
from arena.records.tally import Tally
from arena.scripted.script import Reply
from arena.services.turn_server.clocks import ClockRules, Clocks
from tests.provider_faults import outage
from tests.support import ACKING, bot, events, llm, pause, shell_agent, start, until, write_roster

TIMERS = """
import asyncio, json, sys, time
from arena.clock import now, skip_pauses

async def main():
    skip_pauses()
    skip_pauses()
    loop, fired, began, by_the_system = asyncio.get_running_loop(), {}, now(), time.monotonic()

    def note(name):
        fired[name] = time.monotonic() - by_the_system

    loop.call_later(1.5, note, "call_later")
    loop.call_at(began + 1.5, note, "call_at")
    loop.call_later(1.6, loop.call_later(2, note, "cancelled").cancel)
    print(flush=True)
    try:
        async with asyncio.timeout(1.5):
            await asyncio.sleep(60)
    except TimeoutError:
        note("timeout")
    await asyncio.sleep(0.7)
    print(json.dumps([fired, time.monotonic() - by_the_system - (now() - began)]))

__import__(sys.argv[1]).run(main())
"""


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_no_timer_of_a_loop_counts_a_pause(tmp_path, loop):
    process = start("-c", TIMERS, loop, cwd=tmp_path, command=sys.executable)
    process.stdout.readline()
    pause(process, 2)
    fired, skipped = json.loads(process.communicate()[0])
    assert fired.keys() == {"call_later", "call_at", "timeout"}
    assert min(fired.values()) > 3.4 and skipped > 1.9


async def test_a_sleep_that_only_the_wall_clock_counts_costs_a_resumed_seat_no_time(monkeypatch):
    """A laptop's other clock stops by itself."""
    clocks, tally, wall = Clocks(ClockRules(60), print, print), Tally(), time.time
    playing = Event(0, wall(), "seat_status", "a", {"status": "playing", "ends_at": wall() + 100}, "")
    clocks.start()
    for reader in (clocks.absorb, tally.add):
        reader(playing)
    assert clocks.after_pause() == []
    monkeypatch.setattr(time, "time", lambda: wall() + 3600)
    for draft in (told := clocks.after_pause()):
        tally.add(Event(1, time.time(), *draft, ""))
    assert told[-1].payload["paused_sec"] == pytest.approx(3600, abs=1) and clocks.after_pause() == []
    assert 90 < tally.time_left("a", 100) <= 100 and not await clocks.is_out_of_time("a")
    clocks.stop()
    await asyncio.sleep(0)


@pytest.mark.slow
def test_a_pause_that_is_longer_than_every_limit_of_a_floor_passes_none(tmp_path, model):
    model.faults.append(outage(Reply(status=503, retry_after=3), calls=2, after=2))  # the pause falls between the two
    write_roster(tmp_path, shell_agent("a", ACKING, "export ACKS=/proc/$$/fd/2"), llm(), bot())
    flags = ["--turn-timeout", 8, "--agent-idle-timeout", 8, "--call-timeout", 8, "--provider-wait", 20]
    flags += ["--deadline", 30, "--game", "european-roulette", "--hands", 20, "--prompt", "SCRIPT_SLEEP: 0.2"]
    limit = {"ARENA_HARD_DEADLINE": "60"}
    driver = start("run", "--agents", "roster.yaml", *flags, "--out", "run", cwd=tmp_path, env=limit)
    until(lambda: len(model.requests) == 3, "the provider's trouble")
    pause(driver, 65)
    errors = driver.communicate()[1]
    assert driver.returncode == 0 and "The machine stood still for 6" in errors, errors
    run = load_run(tmp_path / "run")
    assert [(seat.outcome, seat.moves, seat.timeouts) for seat in run.floor.results] == [("finished", 20, 0)] * 3
    assert run.floor.results[1].provider_wait_sec < 20 and not events(run, "actor_restarted")
