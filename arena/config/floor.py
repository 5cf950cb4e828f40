"""The settings of one floor. Each is a flag of `arena run`, described in docs/cli.md."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from arena.config.environment import Route
from arena.config.model import (
    AnyCase,
    Dollars,
    Effort,
    Environment,
    Image,
    PossiblePath,
    SandboxName,
    Strict,
    Variable,
    possible_path,
)
from arena.config.roster import Roster

DAY = 86_400

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class FloorConfig(Strict):
    nullable = frozenset({"agent_idle_timeout"})

    benchmark: Annotated[str, AfterValidator(possible_path)] | None = None
    roster: Roster | None = None
    environment_manifest: PossiblePath | None = None
    service: str | None = None
    prompt: str | None = None
    game: str | None = None
    hands: int | None = Field(None, ge=1)
    bankroll: float = Field(1000, gt=0, le=1e12, allow_inf_nan=False)
    options: dict[str, Any] = {}
    names: Annotated[Literal["shown", "hidden"], AnyCase] = "shown"
    seed: int | None = Field(None, repr=False)
    reward: Annotated[Literal["pvp", "coop"], AnyCase] = "pvp"
    drive: Annotated[Literal["auto-loop", "service-rounds"], AnyCase] = "auto-loop"
    sandbox: Annotated[SandboxName, AnyCase] = "local"
    isolation: Annotated[Literal["seat", "shared"], AnyCase] = "seat"
    image: Image | None = None
    cpus: float | None = Field(None, ge=0.01, le=1024)
    memory_mb: int | None = Field(None, ge=64, le=1 << 24)
    address: str | None = None
    seats_per_actor: int | None = Field(None, ge=1)
    deadline: float = Field(1200, allow_inf_nan=False)
    turn_timeout: Seconds = 120
    provider_wait: float = Field(900, ge=0, allow_inf_nan=False)
    call_timeout: Seconds = 600
    agent_idle_timeout: Seconds | None = 300
    reasoning_effort: Effort | None = None
    usage_tracking: Annotated[Literal["auto", "required", "off"], AnyCase] = "auto"
    budget_usd: Dollars | None = None
    budget_tokens: int | None = Field(None, ge=1)
    url_env: Variable | None = None
    seat_env: Variable | None = None
    standings_path: Route = "/_admin/standings"
    events_path: Route = "/_admin/events"
    service_env: Environment = Field({}, repr=False)
    out: PossiblePath | None = None

    @field_validator("roster", mode="before")
    @classmethod
    def _path_means_load(cls, roster: Any) -> Any:
        return Roster.load(roster) if isinstance(roster, str | Path) else roster

    @field_validator("bankroll")
    @classmethod
    def _whole_hundredths(cls, chips: float) -> float:
        if round(chips, 2) != chips:
            raise ValueError("chips have at most two decimals")
        return int(chips) if chips.is_integer() else chips

    @field_validator("deadline")
    @classmethod
    def _zero_means_a_day(cls, seconds: float) -> float:
        return seconds if seconds > 0 else DAY

    @field_validator("agent_idle_timeout", mode="before")
    @classmethod
    def _zero_means_off(cls, seconds: Any) -> Any:
        return None if str(seconds).lower() in ("0", "0.0", "none", "null") else seconds

    @field_validator("address")
    @classmethod
    def _names_a_head(cls, given: str | None) -> str | None:
        if (address := (given or "local").strip().lower()) == "local":
            return None
        if address.startswith("ray://"):
            raise ValueError("the run folder needs a node here; `ray start` one, and give the head's HOST:PORT")
        if not re.fullmatch(r"auto|([\w.-]+|\[[\da-f:]+\]):\d{1,5}", address):
            raise ValueError("give the HOST:PORT of Ray's head, such as 10.0.0.1:6379, or auto, or local")
        return address

    @field_validator("seats_per_actor", mode="before")
    @classmethod
    def _auto_means_none(cls, count: Any) -> Any:
        return None if str(count).lower() == "auto" else count
