"""The hard deadline: a bound on the host for a whole floor, above the limits of all its phases."""

import math
import os

from arena.actors.crew import STARTS_AT_ONCE, lodging_limit
from arena.actors.judging import AT_ONCE
from arena.actors.keeper import ACTOR_LIMIT
from arena.actors.steward import START_LIMIT
from arena.actors.supervisor import CLOSE_LIMIT
from arena.errors import InputError
from arena.plan.floor import FloorPlan
from arena.sandbox.base import COPY_LIMIT
from arena.scoring.verifier import ATTEMPTS

MARGIN = 120
HARD_GRACE = 15
"""Seconds that a floor past its hard deadline gets to stop in order, before the rest is abandoned."""
STOP_GRACE = CLOSE_LIMIT + HARD_GRACE


def hard_deadline(plan: FloorPlan) -> float:
    """Seconds from the start of Ray. A floor that keeps to its phases' limits never reaches it."""
    if not (given := os.environ.get("ARENA_HARD_DEADLINE", "").strip()):
        service = ACTOR_LIMIT + (plan.outside.ready_timeout * len(plan.outside.services) if plan.outside else 0)
        one_verdict = ATTEMPTS * (plan.task.config.verifier.timeout_sec + COPY_LIMIT) if plan.task else 0
        judging = one_verdict * math.ceil(len(plan.seats) / AT_ONCE)
        lodging = lodging_limit(plan) if plan.config.address else 0
        starting = START_LIMIT[1] * math.ceil(max(1, len(plan.boxed)) / STARTS_AT_ONCE)
        return service + lodging + ACTOR_LIMIT + starting + plan.config.deadline + judging + CLOSE_LIMIT + MARGIN
    try:
        if (seconds := math.inf if given.lower() == "off" else float(given)) > 0:
            return seconds
    except ValueError:
        pass
    raise InputError(f"ARENA_HARD_DEADLINE is {given!r}; set it to a number of seconds above 0, or to 'off'")
