"""The settings of a task, in task.md's front matter or in task.toml. docs/tasks.md lists them."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from arena.config.floor import Seconds
from arena.config.model import AnyCase, Environment, Strict, bad_key

_EMPTY: tuple[object, ...] = (None, "", "0", 0, "false", [], {})


class _Section(Strict):
    renamed: ClassVar[dict[str, str]] = {}
    unhonoured: ClassVar[tuple[str, ...]] = ()
    """Keys of the format that would change the result, and that arena does not act on."""
    ignored: ClassVar[tuple[str, ...]] = ()
    """Keys that change no result, or none without another key that is refused."""

    @classmethod
    def _clean(cls, data: dict[Any, Any]) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        for key, value in data.items():
            name = str(key).strip().lower().replace("-", "_")
            if name in cls.unhonoured and value not in _EMPTY:
                raise bad_key(key, f"arena does not honour '{key}', and the result would differ without it; remove it")
            if (name := cls.renamed.get(name, name)) in kept:
                raise bad_key(key, f"the key '{name}' is given twice, or under both its names; keep one")
            is_idle = name in (*cls.unhonoured, *cls.ignored) or (name not in cls.model_fields and value in ([], ""))
            if not is_idle:
                kept[name] = value
        return super()._clean(kept)


def _enforceable(mode: Any) -> Any:
    word = str(mode).strip().lower().replace("_", "-")
    if word in ("allowlist", "allow-list", "denylist", "blocklist"):
        raise ValueError("no sandbox of arena's can enforce a list of hosts; write `no-network` or `public`")
    return "no-network" if word == "none" else word


NetworkMode = Annotated[Literal["public", "no-network"], BeforeValidator(_enforceable)]
Finite = Annotated[float, Field(allow_inf_nan=False)]


class AgentSection(_Section):
    ignored = ("allowed_hosts",)

    timeout_sec: Seconds | None = None
    user: str | int | None = None
    network_mode: NetworkMode | None = None
    prompt_prefix: str = ""


class Hardening(_Section):
    cleanup_conftests: bool = True


class JudgeSection(_Section):
    model: str | None = None
    rubric_path: str | None = None
    input_dir: str | None = None
    input_type: Literal["deliverables"] = "deliverables"
    context: str = ""


class VerifierSection(_Section):
    renamed = {"environment_mode": "sandbox_mode"}
    unhonoured = ("environment", "sandbox", "collect")
    ignored = ("allowed_hosts", "memory")

    type: Annotated[Literal["test-script", "llm-judge"], AnyCase] = "test-script"
    judge: JudgeSection = Field(default_factory=JudgeSection)
    sandbox_mode: Annotated[str, AnyCase] = "shared"
    service: Literal["main"] = "main"
    timeout_sec: Seconds = 600
    env: Environment = {}
    reward_range: tuple[Finite, Finite] = (0, 1)
    user: str | int = "root"
    network_mode: NetworkMode | None = None
    hardening: Hardening = Field(default_factory=Hardening)
    pytest_plugins: list[str] = []
    """Installed plugins are loaded anyway."""

    @model_validator(mode="before")
    @classmethod
    def _reads_only_its_own_judge(cls, data: Any) -> Any:
        """Without `type: llm-judge`, only a strategy in verifier.md may use some of it."""
        if (
            isinstance(data, dict)
            and isinstance(judge := data.get("judge"), dict)
            and "llm" not in str(data.get("type")).lower()
        ):
            return {**data, "judge": {name: judge.get(name) for name in ("model", "input_dir", "context")}}
        return data

    @field_validator("sandbox_mode")
    @classmethod
    def _is_shared(cls, mode: str) -> str:
        if mode != "shared":
            raise ValueError("arena runs a verifier in the agent's sandbox; write `shared` if this one can run there")
        return mode

    @field_validator("reward_range")
    @classmethod
    def _only_widens(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] > 0 or bounds[1] < 1:
            raise ValueError("it may only widen [0, 1]")
        return bounds


class SandboxSection(_Section):
    renamed = {"memory": "memory_mb", "image": "docker_image"}
    unhonoured = (
        *("gpus", "tpu", "blocked_hosts", "blocked_urls"),
        *("mcp_servers", "healthcheck", "setup_commands", "bugswarm_image_tag"),
    )
    ignored = ("storage", "storage_mb", "gpu_types", "allowed_hosts")

    docker_image: str | None = Field(None, pattern=r"^[A-Za-z0-9][\w.:/@-]*$")
    cpus: float = Field(1, ge=0.01, le=1024)
    memory_mb: int = Field(2048, ge=64, le=1 << 24)
    env: Environment = {}
    workdir: str | None = Field(None, pattern="^/.")
    network_mode: NetworkMode | None = None
    allow_internet: bool = True
    build_timeout_sec: Seconds = 600
    skills_dir: str | None = None
    os: Annotated[Literal["linux"], AnyCase] = "linux"

    @field_validator("memory_mb", mode="before")
    @classmethod
    def _may_have_a_unit(cls, size: Any) -> Any:
        found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmg])i?b?", str(size).strip().lower())
        return int(float(found[1]) * 1024.0 ** ("kmg".index(found[2]) - 1)) if found else size

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.network_mode == "public" and not self.allow_internet:
            raise ValueError("network_mode is public, but allow_internet is false; keep one")
        return self


class OracleSection(_Section):
    env: Environment = {}
    timeout_sec: Seconds | None = None


class ServiceSection(_Section):
    """A world of arena's own that the task's seats play."""

    benchmark: str
    game: str | None = None
    hands: int | None = Field(None, ge=1)
    bankroll: float | None = Field(None, gt=0, le=1e12)


class _Manifest(_Section):
    manifest: str


class PromptPolicy(_Section):
    composition: Literal["replace", "append"] = "replace"
    order: list[Literal["base", "role", "scene", "turn"]] = []


class BenchflowSection(_Section):
    """It is free in form, and most of it describes the task."""

    unhonoured = ("agent_policy", "runtime_policy", "teams", "nudges")

    environment: _Manifest | None = None
    prompt: PromptPolicy = Field(default_factory=PromptPolicy)

    @classmethod
    def _clean(cls, data: dict[Any, Any]) -> dict[str, Any]:
        known = (*cls.model_fields, *cls.unhonoured)
        return super()._clean({key: data[key] for key in data if str(key).lower().replace("-", "_") in known})


class Role(_Section):
    unhonoured = ("env", "timeout_sec", "idle_timeout_sec", "skills_dir")
    ignored = ("agent", "model", "reasoning_effort", "capabilities")


class Roles(_Section):
    roles: dict[str, Role] = {}


class Turn(_Section):
    role: str
    prompt: str = ""


class Scene(_Section):
    unhonoured = ("skills_dir",)

    name: str = ""
    roles: list[str] = []
    turns: list[Annotated[Turn, BeforeValidator(lambda turn: {"role": turn} if isinstance(turn, str) else turn)]] = []


class Healthcheck(_Section):
    command: str
    interval_sec: float = Field(5, ge=0, le=3600)
    timeout_sec: Seconds = 30
    start_period_sec: float = Field(0, ge=0, le=3600)
    start_interval_sec: float = Field(5, ge=0, le=3600)
    retries: int = Field(3, ge=0, le=1000)

    @property
    def limit(self) -> float:
        tries = max(1, self.retries) + 1
        return self.start_period_sec + self.start_interval_sec + tries * (self.timeout_sec + self.interval_sec)


class StepSection(_Section):
    name: str = Field(pattern=r"^\w[\w .+-]*$", max_length=200)
    agent: AgentSection = Field(default_factory=AgentSection)
    verifier: VerifierSection = Field(default_factory=VerifierSection)
    min_reward: Finite | dict[str, Finite] | None = None
    healthcheck: Healthcheck | None = None
    artifacts: Any = None


class TaskConfig(_Section):
    renamed = {"environment": "sandbox", "solution": "oracle"}
    unhonoured = ("user",)
    ignored = ("version", "schema_version", "task", "metadata", "source", "reward")

    artifacts: Any = None
    agent: AgentSection = Field(default_factory=AgentSection)
    verifier: VerifierSection = Field(default_factory=VerifierSection)
    sandbox: SandboxSection = Field(default_factory=SandboxSection)
    oracle: OracleSection = Field(default_factory=OracleSection)
    service: ServiceSection | None = None
    benchflow: BenchflowSection = Field(default_factory=BenchflowSection)
    steps: list[StepSection] = []
    multi_step_reward_strategy: Annotated[Literal["mean", "final"], AnyCase] = "mean"
    agents: Roles = Field(default_factory=Roles)
    scenes: list[Scene] = []

    @field_validator("scenes", mode="before")
    @classmethod
    def _have_one_turn(cls, scenes: Any) -> Any:
        match scenes:
            case [] | [{"turns": [_]}]:
                return scenes
            case [{"roles": [role]} as scene] if not scene.get("turns"):
                return [{**scene, "turns": [role]}]
        raise ValueError("arena honours 'scenes' only if they come to one turn, since all seats get one prompt")

    @model_validator(mode="after")
    def _has_one_network_and_service(self) -> Self:
        if (self.verifier.network_mode or self._usual_network) != self.network_mode:
            raise bad_key("verifier", "the agent's and the verifier's network_mode differ, but they share a sandbox")
        for step in self.steps:
            if {step.agent.network_mode, step.verifier.network_mode} - {None, self.network_mode}:
                raise bad_key("steps", f"the step {step.name} has a network_mode of its own, but all share a sandbox")
        if len({step.name.casefold() for step in self.steps}) < len(self.steps):
            raise bad_key("steps", "two steps have the same name; rename one")
        if self.service and self.benchflow.environment:
            raise bad_key("service", "the task names two services; keep `service` or `benchflow.environment`")
        return self

    @property
    def network_mode(self) -> str:
        return self.agent.network_mode or self._usual_network

    @property
    def _usual_network(self) -> str:
        return self.sandbox.network_mode or ("public" if self.sandbox.allow_internet else "no-network")
