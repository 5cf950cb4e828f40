"""Running a floor from Python."""

from arena.config.floor import FloorConfig
from arena.driver import RunningFloor
from arena.errors import FloorError
from arena.plan.floor import plan_floor
from arena.records.run import Run


def run_floor(config: FloorConfig) -> Run:
    """Play one floor to its end.

    Raises `InputError` before anything starts, and `FloorError` if the floor fails. A seat that fails is no error:
    see its `outcome`. On Ctrl-C the floor stops in order and writes its summaries, and `KeyboardInterrupt` goes on.
    """
    floor = RunningFloor(plan_floor(config))
    floor.start()
    try:
        run = floor.result.result()
    except KeyboardInterrupt:
        floor.stop()
        try:
            floor.result.exception()
        finally:
            floor.kill()
        raise
    if run.floor.state == "failed":
        raise FloorError(f"{run.floor.error}\nWhat was recorded is in {run.path}")
    return run
