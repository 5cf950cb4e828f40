"""The settings of a job: those that all its floors share, and how many floors there are."""

from typing import Any

from pydantic import Field

from arena.config.floor import FloorConfig
from arena.config.model import Dollars

MAX_FLOORS = 10_000


class JobConfig(FloorConfig):
    floors: int | None = Field(None, ge=1, le=MAX_FLOORS)
    games: list[str] = []
    """In place of `game`, for a tournament of several."""
    concurrency: int = Field(4, ge=1, le=256)
    total_budget_usd: Dollars | None = None

    def for_floor(self, **changes: Any) -> FloorConfig:
        shared = {name: getattr(self, name) for name in self.model_fields_set & FloorConfig.model_fields.keys()}
        return FloorConfig(**shared | {"out": None} | changes)
