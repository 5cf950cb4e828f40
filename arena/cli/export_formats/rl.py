"""Rows for reinforcement learning, with tokens, masks and regrets."""

from functools import partial
from pathlib import Path

from arena.cli.export_file import write_training_rows
from arena.cli.export_formats import Written
from arena.records.training import checked_unit, rl_rows_of

UNIT = "branches"
UNITS = {"branch": UNIT, "hand": "hands", "move": "moves"}


def write(source: Path, out: Path, per: str = "branch") -> Written:
    return write_training_rows(source, out, partial(rl_rows_of, per=checked_unit(per)))
