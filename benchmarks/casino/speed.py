"""What the casino costs, as ratios taken in one run. docs/casino.md has the results.

python -m arena.benchmarks.casino.speed
"""

import asyncio
import gc
import random
import resource
import sys
import tempfile
import time
import tracemalloc
from collections import deque
from pathlib import Path

from arena.records.journal import Journal
from arena.services.casino.world import Casino
from arena.services.kit.gate import Gate, secret_path
from arena.services.kit.world_host import WorldHost
from arena.world.base import Setup
from arena.world.chance import Chance, new_seed
from arena.world.referee import Referee

MOVES = 2_000
CALLS = 50


class Crowd:
    """`random` bots that tour all the games, and move in the order in which they were asked."""

    def __init__(self, seats: int) -> None:
        names = tuple(f"seat-{slot}" for slot in range(seats))
        self._referee = Referee(Casino(Setup(names, bankroll=10**6), Chance(new_seed(1))))
        self._bots = {seat: Casino.policies["random"](random.Random(seat)) for seat in names}
        self._asked = deque(self._referee.start()[0].payload["asked"])

    def play(self, moves: int) -> float:
        """The CPU seconds of one observation and move."""
        start = time.process_time()
        for _ in range(moves):
            turn = self._referee.observe(seat := self._asked.popleft())
            self._asked += self._referee.act(seat, turn["request_id"], self._bots[seat](turn))[0].payload["asked"]
        return (time.process_time() - start) / moves


def seats() -> str:
    crowds = Crowd(10), Crowd(1000)
    for crowd in crowds:
        crowd.play(3 * MOVES)  # until the seats are spread over the games
    few, many = (crowd.play(MOVES) for crowd in crowds)
    return (
        f"A move among 1,000 seats costs {many / few:.2f} times one among 10 ({many * 1e6:.0f} and {few * 1e6:.0f} µs)"
    )


def memory() -> str:
    Crowd(10).play(MOVES)  # loads what is loaded once
    tracemalloc.start()
    crowd, held = Crowd(10), []
    for moves in (MOVES, 4 * MOVES):
        crowd.play(moves)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    return f"After five times the moves, it holds {held[1] / held[0]:.2f} times the memory ({held[1] >> 10} KiB)"


async def command() -> str:
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder) / "events.jsonl")
        host = WorldHost(Casino, Setup(("a",)), new_seed(1), journal, 60)
        await host.prepare()
        host.begin()
        paths = {seat: secret_path() for seat in ["a"]}
        gate = Gate(host, paths, {})
        url = f"http://127.0.0.1:{await gate.open()}{paths['a']}"
        empty = ours = 0.0
        for _ in range(CALLS):
            empty += await _cpu(url, "-c", "pass")
            ours += await _cpu(url, str(Casino.commands["casino"]), "observe")
        await gate.close()
        journal.close()
    return f"`casino observe` takes {ours / empty:.2f} times the CPU of an empty Python ({ours / CALLS * 1e3:.1f} ms)"


async def _cpu(url: str, *words: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-S", *words, env={"ARENA_SERVICE_URL": url}, stdout=asyncio.subprocess.DEVNULL
    )
    if await process.wait():
        raise SystemExit(f"python {' '.join(words)} failed")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    print(asyncio.run(command()), flush=True)
    print(seats(), flush=True)
    print(memory())
