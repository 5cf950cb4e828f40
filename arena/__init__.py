"""Seat many AI agents in one live world and find out who really played best.

What this module exports is the public API, and everything else is private. Names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arena.agents.registry import register_agent
    from arena.api import run_floor, run_job
    from arena.config.floor import FloorConfig
    from arena.config.job import JobConfig
    from arena.config.roster import Roster
    from arena.errors import ArenaError, FloorError, IllegalMove, InputError
    from arena.records.job import Job, load_job
    from arena.records.run import Run, load_run
    from arena.records.training import rl_rows
    from arena.scoring.metrics import load_metrics
    from arena.world.actions import Action, Range, Text
    from arena.world.base import Terms, World

_HOMES = {
    "Action": "world.actions",
    "ArenaError": "errors",
    "FloorConfig": "config.floor",
    "FloorError": "errors",
    "IllegalMove": "errors",
    "InputError": "errors",
    "Job": "records.job",
    "JobConfig": "config.job",
    "Range": "world.actions",
    "Roster": "config.roster",
    "Run": "records.run",
    "Terms": "world.base",
    "Text": "world.actions",
    "World": "world.base",
    "load_job": "records.job",
    "load_metrics": "scoring.metrics",
    "load_run": "records.run",
    "register_agent": "agents.registry",
    "rl_rows": "records.training",
    "run_floor": "api",
    "run_job": "api",
}

__all__ = [
    "Action",
    "ArenaError",
    "FloorConfig",
    "FloorError",
    "IllegalMove",
    "InputError",
    "Job",
    "JobConfig",
    "Range",
    "Roster",
    "Run",
    "Terms",
    "Text",
    "World",
    "load_job",
    "load_metrics",
    "load_run",
    "register_agent",
    "rl_rows",
    "run_floor",
    "run_job",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    return getattr(import_module(f"arena.{_HOMES[name]}"), name)
