"""How fast a long log opens and seeks, and whether a stuck viewer slows a floor.

python -m arena.benchmarks.speed.viewer [--run FOLDER]
"""

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from playwright.sync_api import Browser
from websockets.sync.client import connect

from arena import FloorConfig, Roster, Run, run_floor
from arena.benchmarks.speed.browser import chromium
from arena.records.folder import EVENTS
from arena.viewer.feed import Feed
from arena.viewer.tui.app import WatchApp
from arena.viewer.web.export import export_page

REPEATS, SEEKS = 3, 20
PAGES, SPELLS, SPELL = 5, 20, 3
GAME = "infinite-deck-blackjack"
"""Its moves cost the floor little, so whatever a viewer costs it shows most."""

# The second frame begins once the first, in which the page redraws itself, has been painted.
_SEEK = """async (share) => {
    const scrubber = document.querySelector("#scrubber"), start = performance.now();
    scrubber.value = Math.round(share * scrubber.max);
    scrubber.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    return performance.now() - start;
}"""


class Sample(NamedTuple):
    """In seconds. The CPU times hold on a busy machine too."""

    opened: float
    seeks: list[float]
    opening_cpu: float
    seek_cpu: float


def family_cpu() -> float:
    """Of the server, the browser and its driver together."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def play(out: Path, each: int, **limit: Any) -> Run:
    agents = [
        {"agent": "bot", "model": policy, "count": each} for policy in ("optimal", "cautious", "reckless", "random")
    ]
    roster = Roster.model_validate({"agents": agents})
    return run_floor(
        FloorConfig(roster=roster, out=out, game=GAME, seed=1, bankroll=100_000, seats_per_actor=4 * each, **limit)
    )


@contextmanager
def arena_view(run: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "arena", "view", str(run)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def cpu_time(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def parse(log: Path) -> int:
    with log.open() as lines:
        return sum(1 for line in lines if json.loads(line))


def page_times(browser: Browser, url: str) -> Sample:
    """Seconds until the standings are on screen, which is after the last event has come, and each seek's."""
    page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    cpu, start = family_cpu(), time.perf_counter()
    page.goto(url)
    page.wait_for_function("() => document.querySelector('#standings .row')")
    opened, opening_cpu = time.perf_counter() - start, family_cpu() - cpu
    page.wait_for_selector("#standings.skilled")
    shares, cpu = random.Random(1), family_cpu()
    seeks = [page.evaluate(_SEEK, shares.random()) / 1000 for _ in range(SEEKS)]
    seek_cpu = (family_cpu() - cpu) / SEEKS
    page.close()
    return Sample(opened, seeks, opening_cpu, seek_cpu)


async def terminal_times(run: Path) -> Sample:
    cpu, start = time.process_time(), time.perf_counter()
    (feed := Feed.open(run)).read_all()
    app, shares, seeks = WatchApp(feed), random.Random(1), []
    async with app.run_test(size=(200, 50)) as pilot:
        await pilot.pause(0)
        opened, opening_cpu = time.perf_counter() - start, time.process_time() - cpu
        assert app.playhead
        app.playhead.playing, cpu = False, time.process_time()
        for _ in range(SEEKS):
            start = time.perf_counter()
            app.playhead.seek(shares.randrange(len(feed.timeline)))
            await app.tick()
            await pilot.pause(0)
            seeks.append(time.perf_counter() - start)
        return Sample(opened, seeks, opening_cpu, (time.process_time() - cpu) / SEEKS)


def report(name: str, samples: list[Sample], parsing: float) -> None:
    """`parsing` is the CPU time of `json.loads` on each line."""
    opened, opening_cpu, seek_cpu = (
        statistics.median(getattr(sample, key) for sample in samples) for key in ("opened", "opening_cpu", "seek_cpu")
    )
    seek = statistics.median(seek for sample in samples for seek in sample.seeks)
    print(
        f"{name:14} opens in {opened:.1f} s, with {opening_cpu:.1f} s of CPU ({opening_cpu / parsing:.1f} times "
        f"json.loads); seeks in {seek * 1000:.0f} ms, with {seek_cpu * 1000:.0f} ms of CPU"
    )


def open_and_seek(run: Path, scratch: Path) -> None:
    log = run / EVENTS
    parsing = statistics.median(cpu_time(lambda: parse(log)) for _ in range(REPEATS))
    print(f"{parse(log):,} events, {log.stat().st_size / 1e6:.0f} MB; json.loads of them takes {parsing:.2f} s of CPU")
    report("TUI", [asyncio.run(terminal_times(run)) for _ in range(REPEATS)], parsing)
    export_page(run, exported := scratch / "floor.html")
    with chromium() as browser:
        served = []
        for _ in range(REPEATS):
            with arena_view(run) as url:
                served.append(page_times(browser, url))
        report("page", served, parsing)
        report("exported page", [page_times(browser, exported.as_uri()) for _ in range(REPEATS)], parsing)
    print(f"The exported page has {exported.stat().st_size / 1e6:.1f} MB")


def stuck_pages(out: Path) -> None:
    """Spells with and without pages alternate on one floor, so that other work on the machine falls on both alike."""
    spells: dict[int, list[tuple[float, float]]] = {0: [], PAGES: []}
    with ThreadPoolExecutor(1) as pool:
        floor = pool.submit(play, out, 2, deadline=SPELLS * SPELL + 20)
        while not floor.done() and not ((out / EVENTS).exists() and b"action_applied" in (out / EVENTS).read_bytes()):
            time.sleep(0.2)
        with arena_view(out) as url:
            for pages in [0, PAGES, PAGES, 0] * (SPELLS // 4):
                with ExitStack() as stuck:
                    start, socket = time.time(), f"{url.replace('http', 'ws', 1)}floor"
                    for _ in range(pages):  # each takes one message and reads no more
                        stuck.enter_context(connect(socket, max_queue=1, max_size=None, close_timeout=0, proxy=None))
                    time.sleep(SPELL)
                    spells[pages].append((start, time.time()))
        moves = [event.ts for event in floor.result().events() if event.type == "action_applied"]
    for pages, spans in spells.items():
        rates = [(bisect(moves, end) - bisect(moves, start)) / (end - start) for start, end in spans if end < moves[-1]]
        mean, error = statistics.mean(rates), statistics.stdev(rates) / len(rates) ** 0.5
        print(f"With {pages} stuck pages a floor plays {mean:,.0f} ± {error:.0f} moves a second ({len(rates)} spells)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, metavar="FOLDER", help="a finished casino floor; by default one is played")
    run = parser.parse_args().run
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        open_and_seek(run or play(scratch / "long", 5, hands=1100).path, scratch)
        stuck_pages(scratch / "live")


if __name__ == "__main__":
    main()
