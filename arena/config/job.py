"""The settings of a job: those that all its floors share, and how many floors there are."""

from pathlib import Path
from typing import Any

from pydantic import Field

from arena.config.floor import FloorConfig
from arena.config.model import Dollars
from arena.errors import InputError

MAX_FLOORS = 10_000


class JobConfig(FloorConfig):
    floors: int | None = Field(None, ge=1, le=MAX_FLOORS)
    games: list[str] = []
    """In place of `game`, for a tournament of several."""
    tasks_dir: Path | None = None
    repeat: int = Field(1, ge=1, le=MAX_FLOORS)
    concurrency: int = Field(4, ge=1, le=256)
    total_budget_usd: Dollars | None = None

    def refuse(self, why: str, *names: str) -> None:
        for name in names:
            if name in self.model_fields_set:
                raise InputError(f"--{name.replace('_', '-')} {why}; leave it out")

    def for_floor(self, **changes: Any) -> FloorConfig:
        shared = {name: getattr(self, name) for name in self.model_fields_set & FloorConfig.model_fields.keys()}
        return FloorConfig(**shared | {"out": None} | changes)
