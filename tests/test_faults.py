"""Kills parts of real floors, pauses them, fills their disk and breaks their provider, at seeded random moments.

`make test-faults` runs every trial.
"""

import json
import random
import re
import threading
import time
from collections import Counter
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil
import pytest

from arena import load_run
from arena.review.pack import review
from arena.scripted.script import Reply
from arena.world.verify import verify
from tests.provider_faults import outage
from tests.support import (
    ACKING,
    ARENA,
    bot,
    events,
    family,
    living,
    need,
    pause,
    shell_agent,
    start,
    until,
    write_roster,
)

VICTIMS = {
    "service": "ray::ServiceActor",
    "seat": "ray::SeatActor",
    "proxy": "ray::ProxyActor",
    "supervisor": "ray::FloorSupervisor",
    "agent": "agent.py",
    "driver": None,
}
FAULTS = [*VICTIMS, "pause", "disk", "provider", "key"]
CUT_CALLS = {"proxy", "supervisor", "driver", "disk"}
TRIALS, TRIALS_IN_CI = 110, 3
HANDS = 12
CLOCK = 6
"""Seconds on every clock of a floor that is paused."""
TROUBLE = [
    Reply(status=503),
    Reply(status=429, retry_after=0.5),
    Reply(status=502, under_200=True),
    Reply("Half", breaks_off=True),
    Reply(delay=600),
]


def kill_one(driver, victim):
    """Only ever a process that this trial's own driver started."""
    if victim == "driver":
        driver.kill()
        return True
    for process in sorted(family(driver), key=lambda process: process.pid):
        with suppress(psutil.Error):
            argv = process.cmdline() or [""]
            if argv[0].startswith(VICTIMS[victim]) or argv[-1].endswith(VICTIMS[victim]):
                process.kill()
                return True
    return False


def none_is_left(started):
    """A Ray worker that was just starting when its driver died takes a while to give up, under either name."""

    def only_rays():
        return all(re.search("ray|forkserver", " ".join(argv[:3])) for argv in living(started))

    until(only_rays, "the seats' processes to end", timeout=5)
    until(lambda: not living(started), "Ray's processes to end", timeout=85)


def faults_of(trial, rng):
    if trial < TRIALS_IN_CI:  # between them, every victim
        return [["service", "agent", "proxy"], ["provider", "seat", "driver"], ["service", "supervisor"]][trial]
    last = FAULTS[trial % len(FAULTS)]
    # A turn clock runs while a seat is restarted, and those of a floor that is paused are too short for that.
    lesser = ["service", "provider"] if last == "pause" else ["service", "seat", "proxy", "agent", "provider"]
    return [*rng.sample(lesser, rng.randrange(3)), last]


def start_on_small_disk(tmp_path, *args):
    """Its folder `disk` is a small file system of its own, from which the run is copied when the command ends."""
    (disk := tmp_path / "disk").mkdir()
    script = f'touch disk/mounted; {ARENA} "$@"; status=$?; cp -a disk/run run; exit $status'
    mounts = ["--dev-bind", "/", "/", "--size", 8 << 20, "--tmpfs", disk]
    driver = start(*mounts, "sh", "-c", script, "sh", *args, "--out", "disk/run", cwd=tmp_path, command=need("bwrap"))
    shell = until(lambda: psutil.Process(driver.pid).children(), "its shell")[0]
    inside = Path(f"/proc/{shell.pid}/root{disk}")
    until((inside / "mounted").exists, "its disk")
    return driver, inside


@contextmanager
def call_in_flight(driver, model):
    """The provider has a request, and answers it afterwards. Few random moments would fall into a call."""
    arrived, released = threading.Event(), threading.Event()

    def hold(_):
        arrived.set()
        released.wait()

    model.faults.insert(0, hold)
    try:
        until(lambda: arrived.is_set() or driver.poll() is not None, "a model call")
        yield
    finally:
        released.set()


def inflict(fault, driver, model, disk, rng):
    match fault:
        case "pause":
            pause(driver, CLOCK + 2)
        case "disk":
            with pytest.raises(OSError, match="No space"):
                (disk / "filler").write_bytes(bytes(8 << 20))
        case "provider":
            trouble = rng.choice(TROUBLE)
            model.faults.append(outage(trouble, calls=1 if trouble.delay else rng.randint(1, 3)))
        case "key":
            model.faults.append(outage(401, calls=1))
        case _:
            return kill_one(driver, fault)
    return True


def check_calls(run, model, faults):
    """Against what the provider itself got and answered."""
    rows = list(run.trajectory("llm", "llm"))
    lost = [row for row in rows if row["metadata"].get("lost")]
    unheard = [row for row in rows if row["metadata"]["aborted"] or "broke off" in (row["metadata"]["error"] or "")]
    recorded = Counter(row["response"]["body"].get("id") for row in rows if row["metadata"]["usage"])
    answered = {answer["id"] for answer in model.answers}
    assert recorded.keys() <= answered and set(recorded.values()) == {1}
    assert len(answered - recorded.keys()) <= len(unheard)
    # A call may be cut off just before it is sent.
    assert len(model.requests) <= len(rows) <= len(model.requests) + len(unheard)
    assert len({row["metadata"]["call_id"] for row in rows}) == len(rows) == run.floor.results[1].llm_calls
    assert bool(lost) <= bool(CUT_CALLS & set(faults))
    assert not list(run.path.glob("*/trajectory/.*"))
    told = {check.seat for check in review([run.path], (), 0).checks if check.is_finding and "lost" in check.evidence}
    assert told == ({"llm"} if lost else set())
    return len(lost)


@pytest.mark.parametrize(
    "trial", [pytest.param(n, marks=[pytest.mark.slow] * (n >= TRIALS_IN_CI)) for n in range(TRIALS)]
)
def test_a_floor_finishes_or_resumes_with_no_move_and_no_paid_call_unaccounted_for(
    tmp_path, model, trial, record_property
):
    rng, folder = random.Random(trial), tmp_path / "run"
    sandbox, game = rng.choice(["local", "none"]), rng.choice(["heads-up-no-limit-holdem", "six-deck-blackjack-s17"])
    faults = faults_of(trial, rng)
    # With no sandbox the agent writes down its acknowledgements itself; from one, they come through its stderr.
    acks = f"export ACKS={tmp_path / 'acks' if sandbox == 'none' else '/proc/$$/fd/2'}"
    llm = {"agent": "llm", "name": "llm", "model": "gpt-5.5"}
    roster = write_roster(tmp_path, shell_agent("agent", ACKING, acks), llm, bot("cautious", count=2))
    flags = ["--game", game, "--hands", HANDS, "--sandbox", sandbox, "--seats-per-actor", 4, "--bankroll", 100_000]
    flags += ["--agents", roster, "--prompt", "SCRIPT_SLEEP: 0.15", "--call-timeout", CLOCK]
    flags += ["--turn-timeout", CLOCK, "--agent-idle-timeout", CLOCK] if "pause" in faults else []
    if "disk" in faults:
        driver, disk = start_on_small_disk(tmp_path, "run", *flags)
    else:
        driver, disk = start("run", *flags, "--out", folder, cwd=tmp_path), tmp_path

    log, started, inflicted = disk / "run/events.jsonl", set(), []
    moves = rng.randrange(1 if trial < TRIALS_IN_CI else -2, 8)  # none: while the floor is still starting

    def is_under_way():
        assert driver.poll() is None, driver.communicate()[1]
        return log.exists() and log.read_text().count('"action_applied","actor":"agent"') >= moves

    until(is_under_way, "play", timeout=240)
    for fault in faults:
        time.sleep(rng.random() * 0.3)
        in_a_call = fault in CUT_CALLS | {"pause"} and moves > 0 and (trial < TRIALS_IN_CI or rng.random() < 0.7)
        with call_in_flight(driver, model) if in_a_call else nullcontext():
            while driver.poll() is None:
                started |= family(driver)
                if inflict(fault, driver, model, disk, rng):
                    inflicted.append(fault)
                    break
                time.sleep(0.05)
    record_property("faults", " ".join(inflicted))
    assert inflicted

    for command in ([], ["resume", folder]):
        driver = start(*command, cwd=tmp_path) if command else driver
        while driver.poll() is None:
            started |= family(driver)
            time.sleep(0.2)
        none_is_left(started)
        printed, errors = driver.communicate()
        assert "Traceback" not in errors and "raylet" not in printed
        if driver.returncode == 0:
            break
        assert {"driver", "supervisor", "disk", "key"} & set(inflicted), errors
        assert "disk" not in inflicted or "No space left on device" in errors
        record_property("resumed", True)
    assert driver.returncode == 0, errors

    run, log = load_run(folder), folder / "events.jsonl"
    assert verify(log).status == "verified"
    assert [(result.outcome, result.timeouts) for result in run.floor.results] == [("finished", 0)] * 4
    rounds = Counter(seat for event in events(run, "round_settled") for seat in event.payload["net"])
    assert rounds == dict.fromkeys(run.floor.standings, HANDS)

    logged = Counter((event.actor, event.payload["request_id"]) for event in events(run, "action_applied"))
    told = "".join(path.read_text() for path in (tmp_path / "acks", folder / "agent/agent/stderr.txt") if path.exists())
    acknowledged = [("agent", request) for request in re.findall(r"acked (r\d+)\n", told)]
    for seat in list(run.floor.standings)[1:]:
        acknowledged += [
            (seat, row["title"].split()[1]) for row in run.trajectory(seat) if row.get("status") == "completed"
        ]
    assert len(acknowledged) > HANDS and set(logged.values()) == {1}
    assert set(acknowledged) <= logged.keys() and len(set(acknowledged)) == len(acknowledged)
    if set(inflicted) <= {"service", "proxy", "pause", "provider"}:
        assert "broke" not in told
    record_property("lost_calls", lost := check_calls(run, model, inflicted))
    if trial == 0:
        assert {event.payload["role"] for event in events(run, "actor_restarted")} == {"service", "agent", "proxy"}
        assert lost == 1
    assert json.loads((folder / "llm/result.json").read_text())["agent_result"]["total_tokens"] > 0
