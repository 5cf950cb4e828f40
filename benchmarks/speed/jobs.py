"""What each floor of a job costs its driver: on one machine as the job grows, and on a cluster that loses a node."""

import json
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from arena.benchmarks.speed.measure import PATIENCE, Tree, brief_costs
from arena.benchmarks.speed.nodes import ADDRESS, Node, cluster
from arena.benchmarks.speed.table import Ratio, Row, Side
from arena.benchmarks.speed.whole_run import bots, played
from arena.errors import FloorError
from arena.records.folder import FLOOR
from arena.records.job import load_job

_TASK = Path(__file__).parents[1] / "casino" / "tasks" / "blackjack"
_POKER = ("--game", "heads-up-no-limit-holdem")


class _Costs(NamedTuple):
    driver: Side
    ranking: Side
    files: int
    disk: int


def rows(quick: bool) -> Iterator[Row]:
    few = 2 if quick else 100
    small, large, more = _local(few), _local(10 * few), 9 * few
    ratios = [
        Ratio("each further floor: {} ms of CPU", 1000 * (large.driver.cpu - small.driver.cpu) / more),
        Ratio("{} KiB of memory", (large.driver.pss - small.driver.pss) / more / 1024),
        Ratio("{} files and folders", (large.files - small.files) / more),
        Ratio("{} KiB of disk", (large.disk - small.disk) / more / 1024),
    ]
    yield Row(f"The driver of {10 * few:,} floors of one hand", large.driver, small.driver, f"{few} floors", ratios)
    each = Ratio("each further floor: {} ms of CPU", 1000 * (large.ranking.cpu - small.ranking.cpu) / more)
    yield Row(f"`arena rank` on {10 * few:,} floors", large.ranking, small.ranking, f"{few} floors", [each])

    floors = 8 if quick else 60
    yield _on_cluster("a tournament", floors, ["tournament", "casino", *_POKER, "--hands", 200, "--floors", floors])
    yield _on_cluster("a job of tasks", floors, ["run", "--tasks-dir", "task", "--agent", "oracle", "--repeat", floors])


def _local(floors: int) -> _Costs:
    driver = [Side(0)]

    def watch(tree: Tree) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(tree.root.pid)
            driver[0] = Side(sum(process.cpu_times()[:2]), max(driver[0].pss, process.memory_info().rss))

    with played("tournament", bots(2), [*_POKER, "--hands", 1, "--floors", floors], watch=watch) as (whole, folder):
        _check(folder, floors)
        sizes = [path.stat().st_blocks * 512 for path in folder.rglob("*")]
        ((cpu, peak),) = brief_costs([[sys.executable, "-m", "arena", "rank", folder]], 1)
        return _Costs(
            Side(driver[0].cpu, driver[0].pss, seconds=whole.seconds), Side(cpu, peak), len(sizes), sum(sizes)
        )


def _on_cluster(what: str, floors: int, words: Sequence[object]) -> Row:
    """One of the two workers is killed when half of the floors have ended."""
    with cluster() as nodes:
        head, out = nodes[0], nodes[0].disk / "job"
        (head.disk / "roster.yaml").write_text(json.dumps({"agents": bots(2)}))
        shutil.copytree(_TASK, head.disk / "task")
        roster = ["--agents", "roster.yaml"] if words[0] == "tournament" else []
        before, began, peak = _cpu_of(nodes), time.monotonic(), 0
        with (log := head.disk / "said.txt").open("w") as said:
            command = [sys.executable, "-m", "arena", *words, *roster, "--address", ADDRESS, "--out", out]
            entered = head.start(*command, stdout=said, stderr=said)
        spent, driver = dict(before), None
        while entered.poll() is None and time.monotonic() < began + PATIENCE:
            time.sleep(0.5)
            spent |= _cpu_of(nodes)
            with suppress(psutil.Error, IndexError):
                driver = driver or psutil.Process(entered.pid).children()[0]
                peak = max(peak, driver.memory_info().rss)
            if 2 * len([*out.glob(f"*/{FLOOR}")]) >= floors:
                nodes[1].kill()
        if entered.poll() != 0 or not driver:
            raise FloorError(f"{what} did not finish on the cluster:\n{log.read_text()[-2000:]}")
        _check(out, floors)
    ours, whole = Side(spent[driver], peak), Side(sum(spent.values()) - sum(before.values()))
    work = f"The driver of {what}, {floors} floors on three nodes of which one is killed"
    return Row(work, ours, whole, "All nodes", [Ratio("{} of the CPU", ours.cpu / whole.cpu)])


def _cpu_of(nodes: Sequence[Node]) -> dict[psutil.Process, float]:
    """A process that comes and goes between two looks is missed, so the workers' share is too small if anything."""
    spent = {}
    for process in (process for node in nodes for process in node.processes()):
        with suppress(psutil.Error):
            spent[process] = sum(process.cpu_times()[:2])
    return spent


def _check(folder: Path, floors: int) -> None:
    if (finished := sum(run.floor.state == "finished" for run in load_job(folder).runs())) != floors:
        raise FloorError(f"the job finished {finished} of its {floors} floors")
