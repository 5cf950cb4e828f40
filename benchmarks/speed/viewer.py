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
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import Browser
from websockets.sync.client import connect

from arena import FloorConfig, Roster, Run, run_floor
from arena.benchmarks.speed.browser import chromium
from arena.records.folder import EVENTS
from arena.viewer.feed import Feed
from arena.viewer.tui.app import WatchApp
from arena.viewer.web.export import export_page

REPEATS, SEEKS = 3, 40

# The second frame begins once the first, in which the page redraws itself, has been painted.
_SEEK = """async (share) => {
    const scrubber = document.querySelector("#scrubber"), start = performance.now();
    scrubber.value = Math.round(share * scrubber.max);
    scrubber.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    return performance.now() - start;
}"""


def play(out: Path, each: int, hands: int) -> Run:
    agents = [
        {"agent": "bot", "model": policy, "count": each} for policy in ("optimal", "cautious", "reckless", "random")
    ]
    roster = Roster.model_validate({"agents": agents})
    return run_floor(
        FloorConfig(roster=roster, out=out, hands=hands, seed=1, bankroll=100_000, seats_per_actor=4 * each)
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


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def parse(log: Path) -> int:
    with log.open() as lines:
        return sum(1 for line in lines if json.loads(line))


def page_times(browser: Browser, url: str) -> tuple[float, list[float]]:
    """Seconds until the standings are on screen, which is after the last event has come, and each seek's."""
    page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_function("() => document.querySelector('#standings .row')")
    opened = time.perf_counter() - start
    page.wait_for_selector("#standings.skilled")
    shares = random.Random(1)
    seeks = [page.evaluate(_SEEK, shares.random()) / 1000 for _ in range(SEEKS)]
    page.close()
    return opened, seeks


async def terminal_times(run: Path) -> tuple[float, list[float]]:
    start = time.perf_counter()
    (feed := Feed.open(run)).read_all()
    app, shares, seeks = WatchApp(feed), random.Random(1), []
    async with app.run_test(size=(200, 50)) as pilot:
        await pilot.pause(0)
        opened = time.perf_counter() - start
        assert app.playhead
        app.playhead.playing = False
        for _ in range(SEEKS):
            start = time.perf_counter()
            app.playhead.seek(shares.randrange(len(feed.timeline)))
            await app.tick()
            await pilot.pause(0)
            seeks.append(time.perf_counter() - start)
    return opened, seeks


def report(name: str, samples: list[tuple[float, list[float]]], parsing: float) -> None:
    opened = statistics.median(opened for opened, _ in samples)
    seeks = sorted(1000 * seek for _, seeks in samples for seek in seeks)
    print(
        f"{name:14} opens in {opened:.2f} s ({opened / parsing:.1f} times json.loads); "
        f"seeks in {statistics.median(seeks):.0f} ms, {seeks[len(seeks) * 95 // 100]:.0f} ms at the 95th percentile"
    )


def open_and_seek(run: Path, scratch: Path) -> None:
    log = run / EVENTS
    parsing = statistics.median(timed(lambda: parse(log)) for _ in range(REPEATS))
    print(f"{parse(log):,} events, {log.stat().st_size / 1e6:.0f} MB; json.loads of each line takes {parsing:.2f} s")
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


def moves_a_second(out: Path, stuck_pages: int) -> float:
    with ThreadPoolExecutor(1) as pool, ExitStack() as viewers:
        floor = pool.submit(play, out, 2, 250)
        while stuck_pages and not (out / EVENTS).exists() and not floor.done():
            time.sleep(0.05)
        if stuck_pages:
            url = viewers.enter_context(arena_view(out)).replace("http", "ws", 1)
            for _ in range(stuck_pages):  # each takes one message and reads no more
                viewers.enter_context(connect(f"{url}floor", max_queue=1, max_size=None, close_timeout=0, proxy=None))
        moves = [event.ts for event in floor.result().events() if event.type == "action_applied"]
    return len(moves) / (moves[-1] - moves[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, metavar="FOLDER", help="a finished casino floor; by default one is played")
    run = parser.parse_args().run
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        open_and_seek(run or play(scratch / "long", 5, 1300).path, scratch)
        pairs = [[moves_a_second(scratch / f"{n}-{pages}", pages) for pages in (0, 5)] for n in range(REPEATS)]
        usual = statistics.median(alone for alone, _ in pairs)
        ratios = sorted(stuck / alone for alone, stuck in pairs)
        print(
            f"With 5 stuck pages a floor plays {statistics.median(ratios):.2f} times as fast as with no viewer "
            f"(from {ratios[0]:.2f} to {ratios[-1]:.2f}; {usual:,.0f} moves a second with none)"
        )


if __name__ == "__main__":
    main()
