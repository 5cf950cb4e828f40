"""The speed table's harness runs and counts rightly. What it finds is not tested."""

import signal
import subprocess
import sys

import psutil
import pytest

from arena.benchmarks.speed.measure import started
from arena.benchmarks.speed.table import Ratio, Row, Side
from arena.benchmarks.speed.venvs import RELEASE
from arena.errors import FloorError
from tests.nodes import need_namespaces
from tests.support import ROOT, living, need

FAMILY = """
import os, signal, subprocess, sys, time
BURN = "import sys, time\\nwhile time.process_time() < 0.3: pass\\nprint(flush=True)\\nsys.stdin.read()"
def burner(*words):
    child = subprocess.Popen([sys.executable, "-S", "-c", BURN, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    child.stdout.readline()
    return child
if not os.fork():
    burner().communicate()
    print("waited", flush=True)
    time.sleep(600)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
unwaited, skipped = burner(), burner("skip me")
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("burnt", flush=True)
signal.sigwait([signal.SIGUSR1])
unwaited.communicate()
print("ended", flush=True)
time.sleep(600)
"""


def table(*words):
    command = [sys.executable, "-m", "arena.benchmarks.speed", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


PLUMBING = (
    "A request to the turn server, in the client",
    "Encoding an observation",
    "Decoding an event for the viewers",
)


def works(done):
    assert done.returncode == 0, done.stderr
    rows = [line.split(" | ") for line in done.stdout.splitlines()[2:]]
    assert all(len(row) == 4 and ("MiB" in row[1] or row[0][2:] in PLUMBING) and "CPU" in row[2] for row in rows), rows
    return [row[0].removeprefix("| ") for row in rows]


def test_a_tree_counts_processes_that_have_ended_once_and_skipped_ones_not_at_all():
    with started([sys.executable, "-S", "-c", FAMILY], skip=lambda command: "skip me" in command) as tree:
        tree.until(lambda: "burnt" in tree.said() and "waited" in tree.said())
        before, family = tree.cpu(), psutil.Process(tree.root.pid).children()
        tree.root.send_signal(signal.SIGUSR1)
        tree.until(lambda: "ended" in tree.said())
        own = sum(psutil.Process(tree.root.pid).cpu_times()[:2])
        assert 0.5 < before - own < 0.8  # each of the two burns 0.3 s of CPU, however busy the machine
        assert 0.5 < tree.cpu() - own < 0.8
    psutil.wait_procs(family, timeout=5)
    assert not living(family)


def test_a_command_that_fails_gives_its_words_and_no_figure():
    with started([sys.executable, "-S", "-c", "raise SystemExit('no' + 'pe')"]) as tree:
        with pytest.raises(FloorError, match="nope"):
            tree.until(lambda: False)
        with pytest.raises(FloorError, match="status 1"):
            tree.finish()


def test_a_row_gives_both_sides_and_their_ratios():
    ratios = [Ratio("{} times less", 3.999), Ratio("{} times", 2.5)]
    row = str(Row("Work", Side(0.0021, 3 << 20), Side(12, 400 << 20), "Theirs", ratios))
    assert row == "| Work | 2.1 ms CPU, 3 MiB | Theirs: 12 s CPU, 400 MiB | 4 times less; 2.5 times |"


def test_an_unknown_row_is_refused_with_the_nearest():
    done = table("trns")
    assert (done.returncode, "turns" in done.stderr.splitlines()[-1]) == (2, True)


def test_chosen_rows_are_printed_in_order():
    assert works(table("--quick", "turns", "command", "plumbing")) == [
        "A casino turn, 10 seats",
        "A casino turn, 200 seats",
        "One `casino observe`",
        *PLUMBING,
    ]


@pytest.mark.slow
def test_the_rows_that_start_floors_run():
    need("bwrap")
    assert len(works(table("--quick", "ready", "calls", "rounds", "startup", "warm", "growth"))) == 13


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_rows_beside_the_release_run():
    need("bwrap")
    if subprocess.run(["git", "-C", ROOT, "cat-file", "-e", RELEASE], capture_output=True, check=False).returncode:
        pytest.skip("this copy of the project has no history to install the release from")
    assert len(works(table("--quick", "release", "slow_model"))) == 5


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_rows_of_jobs_run_and_lose_a_node():
    need_namespaces()
    assert sum("one is killed" in work for work in works(table("--quick", "jobs"))) == 2


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_every_reader_of_the_logs_has_a_row_of_memory():
    commands = {work.split(",")[0].strip("`").split()[0] for work in works(table("--quick", "memory"))}
    assert commands >= {"resume", "review", "verify", "metrics", "rank", "report", "export", "view"}
