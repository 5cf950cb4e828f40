"""Runs a planned floor in the foreground: signals, progress, the closing table and the exit status."""

import os
import signal
from concurrent.futures import wait

from arena.cli.closing import print_closing
from arena.cli.output import errors, print_json, printable
from arena.cli.progress import Progress
from arena.driver import RunningFloor
from arena.errors import FloorError
from arena.plan.floor import FloorPlan


def play(plan: FloorPlan, *, as_json: bool) -> int:
    floor = RunningFloor(plan, say=lambda text: errors.print(printable(text)))
    signals = _catch_signals(floor)
    floor.start()
    progress = Progress()
    while not wait([floor.result], timeout=0.2).done:
        if floor.folder:
            progress.follow(floor.folder)
    try:
        run = floor.result.result()
    except FloorError as error:
        if not signals:
            raise
        errors.print(printable(str(error)))
        return 128 + signals[0]
    if as_json:
        print_json(run.floor.model_dump())
    else:
        print_closing(run)
    if signals and run.floor.state != "finished":
        return 128 + signals[0]
    if run.floor.state == "failed":
        raise FloorError(f"the floor failed: {run.floor.error}")
    if not any(result.moves for result in run.floor.results):
        raise FloorError(f"no seat made a move; see each seat's outcome, and its logs in {run.path}")
    return 0


def _catch_signals(floor: RunningFloor) -> list[int]:
    """The first signal stops the floor in order, and a second stops it at once."""
    caught: list[int] = []

    def on_signal(number: int, _: object) -> None:
        caught.append(number)
        if len(caught) > 1:
            floor.kill()
            os._exit(128 + number)
        floor.stop()
        os.write(2, b"\nStopping and writing the results; do that again to stop at once.\n")

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return caught
