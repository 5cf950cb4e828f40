"""environment.toml: a service that runs outside arena."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from arena.config.files import read_document
from arena.config.model import Strict, Variable

Port = Annotated[int, Field(ge=1, le=65535)]
Route = Annotated[str, Field(pattern=r"^/\S*$")]


class ServiceEntry(Strict):
    name: str
    command: str = Field(min_length=1)
    port: Port
    health_path: Route = "/health"


class TaskSelection(Strict):
    mechanism: Literal["env_var", "image"] = "env_var"
    key: Variable = "BENCHFLOW_TASK_ID"
    inject_into: Literal["entrypoint", "exec"] = "entrypoint"


class Readiness(Strict):
    http: list[str] = []
    tcp: list[Port] = []
    timeout_sec: float = Field(120, gt=0, allow_inf_nan=False)


class ForwardEnv(Strict):
    keys: list[Variable] = []


class State(Strict):
    kind: Literal["sqlite"] = "sqlite"
    paths: list[str] = []


class EnvironmentManifest(Strict):
    name: str
    image: str | None = None
    base_image: str | None = None
    owns_lifecycle: bool = True
    ports: list[Port] = []
    keep_alive: bool = True
    isolation: Literal["per_task", "persistent"] = "per_task"
    services: list[ServiceEntry] = []
    task_selection: TaskSelection = Field(default_factory=TaskSelection)
    readiness: Readiness = Field(default_factory=Readiness)
    forward_env: ForwardEnv = Field(default_factory=ForwardEnv)
    state: State | None = None

    @model_validator(mode="after")
    def _one_owner(self) -> Self:
        if self.owns_lifecycle and self.services:
            raise ValueError("services are listed, so set owns_lifecycle = false")
        if not self.owns_lifecycle and not self.services:
            raise ValueError("owns_lifecycle is false, so add [[environment.services]] with a name, command and port")
        return self


class _File(Strict):
    environment: EnvironmentManifest


def load_environment(path: Path) -> EnvironmentManifest:
    return read_document(path).parse(_File).environment
