"""The settings of a job: those that all its floors share, and how many floors there are."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from arena.config.floor import FloorConfig
from arena.config.model import AnyCase, Dollars, PossiblePath, Variable, possible_path
from arena.config.suite import Against, Suite
from arena.errors import InputError

MAX_FLOORS = 10_000
FOR_TOURNAMENTS = ("floors", "games", "suite", "against", "until")
FOR_TASKS = ("verifier_env", "judge_model", "trust_agent_code")
_FLAGS = {"games": "game", "options": "option"}


class JobConfig(FloorConfig):
    floors: int | None = Field(None, ge=1, le=MAX_FLOORS)
    games: list[str] = []
    """In place of `game`, for a tournament of several."""
    suite: Suite | None = None
    against: Against | None = None
    until: Annotated[Literal["settled"], AnyCase] | None = None
    tasks_dir: PossiblePath | None = None
    repeat: int = Field(1, ge=1, le=MAX_FLOORS)
    verifier_env: list[Variable] = []
    """The names of the host's variables that verifiers may be given."""
    judge_model: str | None = None
    trust_agent_code: bool = False
    concurrency: int = Field(4, ge=1, le=256)
    total_budget_usd: Dollars | None = None

    @field_validator("suite", mode="before")
    @classmethod
    def _name_means_load(cls, suite: Any, info: ValidationInfo) -> Any:
        if isinstance(suite, str | Path):
            return Suite.find(possible_path(str(suite)), (info.context or {}).get("folder", Path()))
        return {"games": suite} if isinstance(suite, list) else suite

    def refuse(self, why: str, *names: str) -> None:
        for name in names:
            if name in self.model_fields_set:
                raise InputError(f"--{_FLAGS.get(name, name.replace('_', '-'))} {why}; leave it out")

    def for_floor(self, **changes: Any) -> FloorConfig:
        shared = {name: getattr(self, name) for name in self.model_fields_set & FloorConfig.model_fields.keys()}
        return FloorConfig(**shared | {"out": None} | changes)
