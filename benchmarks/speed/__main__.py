"""Prints the table of docs/performance.md: what arena costs, each row beside its baseline from the same run."""

import argparse
import signal
import sys
from importlib import import_module

from arena.benchmarks.speed.table import HEAD
from arena.errors import ArenaError, suggest

ROWS = (
    *("ready", "calls", "rounds", "turns", "command", "startup", "warm", "plumbing"),
    *("growth", "release", "slow_model", "jobs", "memory"),
)
"""Each is a module here, whose `rows(quick)` measures and yields."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m arena.benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default, all of: {', '.join(ROWS)}")
    parser.add_argument("--quick", action="store_true", help="do the least work that runs; the figures mean little")
    asked = parser.parse_args()
    for name in asked.rows:
        if name not in ROWS:
            parser.error(f"there is no row {name!r}; {suggest(name, ROWS)}")
    if sys.platform != "linux":
        parser.error("this needs Linux, which alone reports PSS")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what a row has started is ended too
    print(HEAD, flush=True)
    for name in asked.rows or ROWS:
        for row in import_module(f"{__package__}.{name}").rows(asked.quick):
            print(row, flush=True)


if __name__ == "__main__":
    try:
        main()
    except ArenaError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
