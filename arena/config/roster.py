"""roster.yaml: who plays."""

import re
import unicodedata
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, StringConstraints, field_validator, model_validator

from arena.config.files import Document, read_document
from arena.config.model import AnyCase, ApiName, Dollars, Effort, Environment, FilePath, Strict, Variable
from arena.config.params import check_params
from arena.errors import InputError
from arena.model_apis.prices import Price

MAX_SEATS = 10_000
MAX_NAME = 100

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_FLAGS = {
    **dict.fromkeys(("task", "task_path", "tasks_dir"), "--tasks-dir"),
    "services": "--environment-manifest",
    "deadline_s": "--deadline",
    "idle_timeout_s": "--agent-idle-timeout",
    **{
        key: f"--{key.replace('_', '-')}"
        for key in (
            *("environment_manifest", "sandbox", "out", "drive", "prompt", "deadline", "game", "hands", "bankroll"),
            *("options", "names"),
            *("isolation", "image", "cpus", "memory_mb"),
            *("seed", "reward", "turn_timeout", "agent_idle_timeout", "usage_tracking", "reasoning_effort"),
            *("provider_wait", "call_timeout"),
        )
    },
}
_RUN_LEVEL = {key: f"is a setting of the run, not of the roster; use {flag}" for key, flag in _FLAGS.items()}


Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Prices(Strict):
    """Dollars for a million tokens. Cached ones cost the same as `input` unless priced."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None

    def per_token(self) -> Price:
        rates = {
            "input_cost_per_token": self.input,
            "output_cost_per_token": self.output,
            "cache_read_input_token_cost": self.cache_read,
            "cache_creation_input_token_cost": self.cache_write,
        }
        return Price({name: rate / 1e6 for name, rate in rates.items() if rate is not None}, "roster")


class RosterEntry(Strict):
    misplaced = _RUN_LEVEL | dict.fromkeys(("temperature", "top_p", "max_tokens"), "belongs under `params:`")

    agent: Word | None = None
    manifest: FilePath | None = None
    name: Word | None = None
    model: Word | None = None
    count: int = Field(1, ge=1, le=MAX_SEATS)
    instructions: FilePath | None = None
    files: list[FilePath] = []
    env: Environment = Field({}, repr=False)
    reasoning_effort: Effort | None = None
    api_base: Word | None = None
    api_key_env: Variable | None = None
    api: Annotated[ApiName, AnyCase] | None = None
    price: Prices | None = None
    budget_usd: Dollars | None = None
    budget_tokens: int | None = Field(None, ge=1)
    protocol: Annotated[Literal["auto", "tools", "json", "text"], AnyCase] | None = None
    style: Annotated[Literal["full", "brief"], AnyCase] | None = None
    params: Annotated[dict[str, Any], AfterValidator(check_params)] = {}
    system: FilePath | None = None
    memory_tokens: int | None = Field(None, ge=0, le=10_000_000)
    logprobs: bool = False
    mcp: bool = False
    trainable: bool = True
    network: Literal["none", "public"] | None = None

    @field_validator("network", mode="before")
    @classmethod
    def _can_be_enforced(cls, mode: Any) -> Any:
        word = str(mode).strip().lower().replace("_", "-")
        if isinstance(mode, list | dict) or word in ("allowlist", "allow-list"):
            raise ValueError("no sandbox of arena's can enforce a list of hosts; write `none` or `public`")
        return "none" if word == "no-network" else word

    @field_validator("name")
    @classmethod
    def _is_a_folder_name(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)  # macOS writes an accent as a letter and a mark
        if not re.fullmatch(r"\w[\w.-]*", name) or len(name.encode()) > MAX_NAME:
            raise ValueError(
                f"{name!r:.120} cannot be a seat's id, which names its folder; use up to {MAX_NAME} letters, digits, "
                "'.', '_' and '-', starting with a letter or digit"
            )
        return name

    @model_validator(mode="after")
    def _has_one_agent(self) -> Self:
        if (self.agent is None) == (self.manifest is None):
            raise ValueError("give exactly one of 'agent' (a name) and 'manifest' (a manifest.toml)")
        return self


class Roster(Strict):
    """`Roster.load("roster.yaml")`, or `Roster(agents=[{"agent": "bot", "model": "optimal"}, ...])`."""

    misplaced = _RUN_LEVEL

    agents: list[RosterEntry] = Field(min_length=1)
    _document: Document | None = PrivateAttr(None)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        document = read_document(Path(path))
        if not isinstance(document.data, dict):
            raise InputError(
                f"{path}:1: a roster starts with the line `agents:`, followed by entries like `- agent: bot`"
            )
        return cls._from(document)

    @classmethod
    def _from(cls, document: Document) -> Self:
        roster = document.parse(cls)
        roster._document = document
        return roster

    def _where(self, index: int, *key: str) -> str:
        return self._document.where("agents", index, *key) if self._document else f"agent {index + 1}"
