"""From roster entries to seats."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.agents.llm.settings import LlmSettings
from arena.agents.login import Login
from arena.agents.registry import find_agent, folder_of, is_builtin
from arena.config.agent import AgentDefinition, load_manifest
from arena.config.files import read_text
from arena.config.floor import FloorConfig
from arena.config.params import SAMPLING
from arena.config.roster import MAX_NAME, MAX_SEATS, Roster, RosterEntry
from arena.errors import InputError, suggest
from arena.plan.llm import LLM_KEYS, llm_settings
from arena.plan.model_access import PROXY_KEYS, agent_api, budget_of, check_effort, login_of, provider_of
from arena.plan.provider import Provider
from arena.plan.sandboxes import image_of, is_oracle, network_of, runs_commands
from arena.records.folder import RESERVED
from arena.records.results import SeatCard
from arena.records.usage import Budget
from arena.world.base import World

_MODEL_KEYS = ("instructions", "reasoning_effort", "mcp", *PROXY_KEYS)


@dataclass(frozen=True)
class SeatPlan:
    id: str
    entry: str
    """The id without its count suffix."""
    agent: AgentDefinition
    agent_folder: Path | None
    """The folder of its manifest."""
    model: str | None
    api: str | None
    """What the agent speaks to its proxy; None if it has no proxy."""
    instructions: str | None
    effort: str | None
    env: dict[str, str] = field(repr=False)
    budget: Budget = field(default_factory=Budget)
    mcp: bool = False
    network: bool = False
    login: Login | None = None
    image: str | Path | None = None
    trainable: bool = True
    files: tuple[Path, ...] = ()
    """Copied into its working folder."""
    llm: LlmSettings | None = None

    def cautions(self, provider: Provider | None) -> list[str]:
        """What the user is told before the seat plays."""
        found = [self.card.caution, provider and provider.can.retirement]
        sampling = [name for name in SAMPLING if self.llm and name in self.llm.params]
        if provider and sampling and not provider.can.takes_sampling(self.effort):
            doubt = f"by LiteLLM's table, {provider.model} refuses or ignores {sampling[0]}"
            found.append(f"{doubt}; `arena doctor --agents` tries it")
        return [caution for caution in found if caution]

    @property
    def card(self) -> SeatCard:
        return SeatCard(
            seat=self.id,
            agent=self.agent.name,
            model=self.model,
            protocol=self.agent.protocol,
            byoa=not is_builtin(self.agent),
            entry=self.entry,
            raw=self.api is not None,
            reasoning_effort=self.effort,
            subscription=self.login is not None,
            network="public" if self.network else "none",
            budget_usd=self.budget.usd,
            budget_tokens=self.budget.tokens,
            trainable=self.trainable,
        )


def plan_seats(
    roster: Roster, config: FloorConfig, world: type[World] | None, resumed: bool = False
) -> list[tuple[SeatPlan, Provider | None]]:
    """A floor that is `resumed` keeps its efforts, whatever LiteLLM's table has come to say of them."""
    if (count := sum(entry.count for entry in roster.agents)) > MAX_SEATS:
        raise InputError(f"{roster._where(0)}: the roster has {count} seats, and a floor holds at most {MAX_SEATS}")
    seats: dict[str, tuple[SeatPlan, Provider | None]] = {}
    for index, entry in enumerate(roster.agents):
        with located(roster._where(index, "agent" if entry.agent else "manifest")):
            manifest = _manifest_path(entry)
            agent = load_manifest(manifest) if manifest else find_agent(str(entry.agent))
            env, image = _environment(entry, agent), image_of(agent, config)
        effort = entry.reasoning_effort or config.reasoning_effort
        with located(roster._where(index, "model")):
            model = entry.model or agent.default_model or None
            if is_builtin(agent, "bot"):
                model, provider, effort = _policy(entry, str(model).lower(), world), None, None
            elif is_builtin(agent, "human"):
                _check_human(entry, [seat.agent for seat, _ in seats.values()].count(agent))
                provider, effort = None, None
            elif is_oracle(agent):
                _refuse_model_keys(entry, "oracle")
                provider, effort = None, None
            else:
                provider = provider_of(entry, agent, model, config)
                if provider and effort and not resumed:
                    check_effort(agent, provider, effort)
            login = login_of(entry, agent, provider, config)
            served_as = provider.model if login and provider else model
            provider = None if login else provider
            budget = budget_of(entry, agent, provider, config)
        with located(roster._where(index, "mcp")):
            if entry.mcp and agent.protocol != "acp":
                raise InputError(f"{agent.name} does not speak ACP, so it cannot be given MCP tools; remove `mcp`")
        with located(roster._where(index, "instructions")):
            instructions = read_text(entry.instructions) if entry.instructions else None
        with located(roster._where(index, "files")):
            files = _files(entry, agent)
        stem = entry.name or (agent.name if is_builtin(agent) and not model else _default_id(agent.name, model))
        folder = manifest.parent if manifest else folder_of(agent)
        api = agent_api(agent, provider, effort) if provider else None
        llm_keys = [key for key in LLM_KEYS if getattr(entry, key) not in (None, {})]
        with located(roster._where(index, *llm_keys[:1])):
            if llm_keys and not is_builtin(agent, "llm"):
                raise InputError(f"'{llm_keys[0]}' is for the agent llm, and {agent.name} would ignore it; remove it")
            if entry.style == "brief" and config.prompt:
                raise InputError("`style: brief` has its own short prompt; remove it, or leave --prompt out")
            memory = (world or World).memory_tokens
            llm = llm_settings(entry, provider, api, memory) if provider and api and is_builtin(agent, "llm") else None
        with located(roster._where(index, "network")):
            network = network_of(entry, agent, login is not None, config)
        shared = SeatPlan(
            stem,
            stem,
            agent,
            folder,
            served_as,
            api,
            instructions,
            effort,
            env,
            budget,
            entry.mcp or agent.mcp,
            network,
            login,
            image,
            files=files,
            llm=llm,
        )
        for seat in [stem] if entry.count == 1 else [f"{stem}-{n}" for n in range(entry.count)]:
            with located(roster._where(index, "name")):
                if seat.casefold() in RESERVED:
                    raise InputError(f"'{seat}' is the name of a file in the run folder; choose another name")
                if taken := seats.get(seat.casefold()):
                    raise InputError(
                        f"the seat id '{taken[0].id}' is taken; give this entry another name, or use count"
                    )
            seats[seat.casefold()] = replace(shared, id=seat, trainable=entry.trainable), provider
    return list(seats.values())


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _default_id(agent: str, model: str | None) -> str:
    name = f"{agent}-{(model or 'model').rpartition('/')[2]}"
    return re.sub(r"[^A-Za-z0-9._-]+", "-", name).lstrip(".-")[:MAX_NAME].strip("-")


def _manifest_path(entry: RosterEntry) -> Path | None:
    return entry.manifest / "manifest.toml" if entry.manifest and entry.manifest.is_dir() else entry.manifest


def _environment(entry: RosterEntry, agent: AgentDefinition) -> dict[str, str]:
    """A manifest may ask for variables, but only the roster can hand them over."""
    supplied = entry.env.keys() | agent.env.keys() | set(agent.env_mapping.values())
    for name in agent.requires_env:
        is_provider_key = name.endswith(("_API_KEY", "_AUTH_TOKEN")) and (entry.model or agent.default_model)
        if name not in supplied and not is_provider_key and not name.startswith(("ARENA_", "BENCHFLOW_")):
            lent = " (the host's environment never reaches a seat)" if name in os.environ else ""
            raise InputError(f"{agent.name} needs the variable {name}; set it under this entry's env{lent}")
    return entry.env


def _files(entry: RosterEntry, agent: AgentDefinition) -> tuple[Path, ...]:
    """No folders, since one could hold a task's verifier or a run."""
    if entry.files and not runs_commands(agent):
        raise InputError(f"{agent.name} has no sandbox, so 'files' would do nothing; remove it")
    for index, path in enumerate(entry.files):
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise InputError(f"{path} is no file that can be read; list each file, from the roster's folder")
        if path.name in (other.name for other in entry.files[:index]):
            raise InputError(f"two files are named {path.name}, and a seat gets them in one folder; rename one")
    return tuple(entry.files)


def _policy(entry: RosterEntry, policy: str, world: type[World] | None) -> str:
    _refuse_model_keys(entry, "a bot", _MODEL_KEYS)
    if policy not in (policies := (world or World).policies):
        raise InputError(
            f"a bot's model is its policy, and this service has no '{policy}'; {suggest(policy, policies)}"
        )
    return policy


def _check_human(entry: RosterEntry, earlier: int) -> None:
    if earlier + entry.count > 1:
        raise InputError("a floor seats one human, since a run has one terminal; remove the others")
    _refuse_model_keys(entry, "a human")


def _refuse_model_keys(entry: RosterEntry, who: str, keys: tuple[str, ...] = ("model", *_MODEL_KEYS)) -> None:
    for key in keys:
        if getattr(entry, key):
            raise InputError(f"{who} calls no model, so '{key}' would do nothing; remove it")
