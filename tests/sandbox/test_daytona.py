"""Daytona's real SDK, against a stand-in that misbehaves, and against its cloud if there is a key."""

import asyncio
import itertools
import os
import random
import time

import pytest

from arena.errors import FloorError, SeatError
from arena.sandbox import daytona_retry
from arena.sandbox.backends import BACKENDS, daytona as engine_module
from arena.sandbox.spec import SandboxSpec
from tests.engine import BASE
from tests.support import PLAY, events, outputs, play, results, shell_agent


@pytest.fixture
async def box(daytona):
    with BACKENDS["daytona"]() as opened:
        yield (await opened.open([SandboxSpec("seat")]))[0]


async def test_a_stream_that_is_cut_or_silent_resumes_and_one_that_drops_output_fails(box, daytona, monkeypatch):
    monkeypatch.setattr(engine_module, "QUIET_LIMIT", 0.5)
    daytona.cut_every, data = 2, os.urandom(400_000).hex()
    assert await box.run("sleep 1.5; cat", {}, 120, data.encode()) == (0, data, "")
    assert daytona.cuts >= 5
    daytona.evict = True
    with pytest.raises(SeatError, match="Daytona dropped some of a command's output"):
        await box.run("true", {}, 60)


@pytest.mark.slow
async def test_no_call_waits_for_ever(box, daytona, monkeypatch):
    for name in ("CALL_LIMIT", "CREATE_LIMIT"):
        monkeypatch.setattr(engine_module, name, 2)
    monkeypatch.setattr(engine_module, "QUIET_LIMIT", 0.5)
    monkeypatch.setattr(engine_module, "RESUME_LIMIT", 1)
    for daytona.stall in ("/access-token", "/stdin", "/processes/"):
        with pytest.raises(SeatError, match=r"Daytona (did not|lost)"):
            await box.run("true", {}, 300)
    daytona.stall = "/sandboxes"
    with BACKENDS["daytona"]() as opened, pytest.raises(FloorError, match="did not start a sandbox in 2 s"):
        await opened.open([SandboxSpec("other")])
    daytona.stall = None
    monkeypatch.setattr(engine_module, "CALL_LIMIT", 120)


async def test_a_live_run_renews_its_sandboxes_lifetime(daytona, monkeypatch):
    monkeypatch.setattr(engine_module, "RENEW_EVERY", 0.5)
    with BACKENDS["daytona"]() as opened:
        (box,) = await opened.open([SandboxSpec("seat")])
        while (box.container, {"timeout_seconds": 600, "on_timeout": "delete"}) not in daytona.renewed:
            await asyncio.sleep(0.05)
    assert box.container in daytona.deleted


PASSING = (
    "RATE_LIMITED",
    "BAD_GATEWAY",
    "OVERLOADED",
    "GATEWAY_TIMEOUT",
    "INTERNAL_SERVER_ERROR",
    "SERVICE_UNAVAILABLE",
)


def failing(share):
    """That share of all requests fails, in each passing way in turn."""
    codes, chance = itertools.cycle(PASSING), random.Random(1)
    return lambda request: next(codes) if chance.random() < share else None


async def test_input_that_is_sent_again_after_an_error_arrives_once(box, daytona):
    every_other, data = itertools.cycle(["BAD_GATEWAY", None, "RATE_LIMITED", None]), os.urandom(400_000).hex()
    daytona.trouble = lambda request: request.path.endswith("/stdin") and next(every_other)
    assert await box.run("cat", {}, 120, data.encode()) == (0, data, "")
    assert len(daytona.failed) >= 4


def test_a_floor_plays_through_429_and_5xx_with_no_restart_and_no_sandbox_left(tmp_path, daytona):
    daytona.trouble = failing(0.25)
    run = play(tmp_path / "run", shell_agent("a"), sandbox="daytona", game="european-roulette", hands=3)
    assert (results(run)["a"].outcome, results(run)["a"].moves, results(run)["a"].timeouts) == ("finished", 3, 0)
    assert events(run, "actor_restarted") == []
    assert ({code for code, _ in daytona.failed}, daytona.living) == ({*PASSING}, set())


async def test_what_took_effect_before_its_error_is_not_made_twice(daytona, tmp_path):
    (tmp_path / "Dockerfile").write_text(f"FROM {BASE}\nENV UNIQUE={os.urandom(8).hex()}\n")
    seen = set()

    def each_change_fails_once(request):
        first = request.method != "GET" and request.path not in seen
        seen.add(request.path if first else None)
        return "GATEWAY_TIMEOUT" if first else None

    daytona.trouble = each_change_fails_once
    with BACKENDS["daytona"]() as opened:
        (box,) = await opened.open([SandboxSpec("seat", image=tmp_path)])
        assert (await box.run("echo $((1 + 1))", {}, 60)).stdout == "2\n"
    assert {"/images", "/sandboxes"} <= {path for _, path in daytona.failed}
    assert daytona.living == set()


@pytest.mark.parametrize(
    ("code", "tries", "said"),
    [
        ("LIMIT_EXCEEDED", 1, "raise the limit"),
        ("FORBIDDEN", 1, "write:sandboxes"),
        ("RATE_LIMITED", 2, "rate limited"),
    ],
)
async def test_trouble_that_does_not_pass_is_named_and_an_asked_pause_is_kept(daytona, monkeypatch, code, tries, said):
    monkeypatch.setattr(daytona_retry, "TROUBLE_LIMIT", 9)
    daytona.retry_after, times = 1, []

    def refuse(request):
        times.append(time.monotonic())
        daytona.retry_after = 1 if len(times) == 1 else 10
        return code

    daytona.trouble = refuse
    with pytest.raises(FloorError, match=said):
        await BACKENDS["daytona"].engine.remove("any")
    assert (len(times), times[-1] - times[0] >= tries - 1) == (tries, True)


def test_a_wrong_key_is_named_and_leaves_no_run(tmp_path, daytona, monkeypatch):
    monkeypatch.setenv("DAYTONA_API_KEY", "wrong")
    with pytest.raises(FloorError, match="check DAYTONA_API_KEY"):
        play(tmp_path / "run", shell_agent("a"), sandbox="daytona")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.cloud
@pytest.mark.skipif("ARENA_TEST_DAYTONA" not in os.environ, reason="needs DAYTONA_API_KEY, and spends its credit")
def test_a_floor_plays_on_daytonas_cloud(tmp_path, monkeypatch):
    monkeypatch.setenv("DAYTONA_API_KEY", os.environ["ARENA_TEST_DAYTONA"])
    seats = [shell_agent(name, f"{PLAY}; id -u; ls /work") for name in "ab"]
    run = play(tmp_path / "run", *seats, sandbox="daytona", game="european-roulette", hands=2)
    for name in "ab":
        assert (results(run)[name].outcome, outputs(run, name)) == ("finished", [f"1000\n{name}\n"])
