"""A world whose code never returns is named with its line."""

import asyncio
import json
import sys

import pytest

from arena import load_run
from arena.actors.stack_probe import StackProbe, Subject
from tests.support import family, living, start, until

WORLD = """import pathlib, random, re, time
from arena.services.worlds import rock_paper_scissors as rps
class Endless(rps.RockPaperScissors):
    name = "endless"
    def {method}(self, *args):
        pathlib.Path("entered").touch()
        {loop}
"""
LOOPS = {
    "library": "while True: random.shuffle([1, 2, 3])",
    "sleep": "time.sleep(9999)",
    "regex": "re.match('(a+)+$', 'a' * 99 + 'b')",  # it holds Python's lock
}
SERVICE = """
import json, sys
from arena.actors.stack_probe import dump_stacks_to
from arena.world.registry import load_world
world = load_world("wörld.py")
print(json.dumps(dump_stacks_to(sys.argv[1], 0, world)), flush=True)
input()
world.play(None)
"""
slow = pytest.mark.slow


@pytest.mark.parametrize("loop", LOOPS)
async def test_a_probe_finds_the_worlds_own_line_only_while_the_world_runs(tmp_path, loop):
    (tmp_path / "wörld.py").write_text(WORLD.format(method="play", loop=LOOPS[loop]))
    probe, started = StackProbe(), []

    async def start_service(path, _):
        pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
        started.append(await asyncio.create_subprocess_exec(sys.executable, "-c", SERVICE, path, cwd=tmp_path, **pipes))
        return Subject(*json.loads(await started[0].stdout.readline()))

    await probe.attach(start_service)
    try:
        assert await probe.sample() is None
        started[0].stdin.write(b"\n")
        async with asyncio.timeout(60):
            while str(await probe.sample()) != "wörld.py:7, in play()":
                pass
    finally:
        started[0].kill()
        await started[0].wait()
        probe.close()


def start_endless(folder, method, loop):
    (folder / "wörld.py").write_text(WORLD.format(method=method, loop=LOOPS[loop]))
    driver = start("run", "wörld.py", "--hands", 1, "--out", "run", cwd=folder)
    until((folder / "entered").exists, "the world's loop")
    return driver, family(driver)


@slow
@pytest.mark.parametrize(("method", "loop"), [("play", "library"), ("start", "sleep")])
def test_it_fails_the_floor_with_its_file_and_line(tmp_path, method, loop):
    driver, started = start_endless(tmp_path, method, loop)
    errors = driver.communicate(timeout=90)[1]
    assert driver.returncode == 1 and f"the world endless is stuck at wörld.py:7, in {method}()" in errors, errors
    assert load_run(tmp_path / "run").floor.error_category == "service"
    until(lambda: not living(started), "the run's processes to end", timeout=5)


@slow
@pytest.mark.parametrize(("method", "loop"), [("play", "regex"), ("outcomes", "sleep")])
def test_a_signal_still_stops_the_floor(tmp_path, method, loop):
    driver, started = start_endless(tmp_path, method, loop)
    driver.terminate()
    driver.communicate(timeout=45)
    floor = load_run(tmp_path / "run").floor
    assert driver.returncode == 143 and f"wörld.py:7, in {method}()" in floor.error
    until(lambda: not living(started), "the run's processes to end", timeout=5)
