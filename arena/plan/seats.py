"""From roster entries to seats."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from arena.agents.registry import find_agent, is_builtin
from arena.apis import APIS
from arena.config.agent import AgentDefinition, load_manifest
from arena.config.files import read_text
from arena.config.floor import FloorConfig
from arena.config.roster import MAX_NAME, MAX_SEATS, Roster, RosterEntry
from arena.errors import InputError, suggest
from arena.plan.provider import CHAT, Provider, find_provider
from arena.records.folder import RESERVED
from arena.records.results import SeatCard
from arena.world.base import World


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
    """What the seat's proxy speaks; None if it has no proxy."""
    instructions: str | None
    effort: str | None
    env: dict[str, str] = field(repr=False)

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
        )


def plan_seats(
    roster: Roster, config: FloorConfig, world: type[World] | None
) -> list[tuple[SeatPlan, Provider | None]]:
    if (count := sum(entry.count for entry in roster.agents)) > MAX_SEATS:
        raise InputError(f"{roster._where(0)}: the roster has {count} seats, and a floor holds at most {MAX_SEATS}")
    seats: dict[str, tuple[SeatPlan, Provider | None]] = {}
    for index, entry in enumerate(roster.agents):
        with _at(roster._where(index, "agent" if entry.agent else "manifest")):
            manifest = _manifest_path(entry)
            agent = load_manifest(manifest) if manifest else find_agent(str(entry.agent))
            env = _environment(entry, agent)
        effort = entry.reasoning_effort or config.reasoning_effort
        with _at(roster._where(index, "model")):
            model = entry.model or agent.default_model or None
            if agent.name == "bot" and is_builtin(agent):
                model, provider, effort = _policy(entry, str(model).lower(), world), None, None
            else:
                provider = _provider(entry, agent, model, effort, config)
        with _at(roster._where(index, "instructions")):
            instructions = read_text(entry.instructions) if entry.instructions else None
        stem = entry.name or _default_id(agent.name, model)
        folder, api = manifest.parent if manifest else None, provider.api if provider else None
        for seat in [stem] if entry.count == 1 else [f"{stem}-{n}" for n in range(entry.count)]:
            with _at(roster._where(index, "name")):
                if seat.casefold() in RESERVED:
                    raise InputError(f"'{seat}' is the name of a file in the run folder; choose another name")
                if taken := seats.get(seat.casefold()):
                    raise InputError(
                        f"the seat id '{taken[0].id}' is taken; give this entry another name, or use count"
                    )
            seats[seat.casefold()] = (
                SeatPlan(seat, stem, agent, folder, model, api, instructions, effort, env),
                provider,
            )
    return list(seats.values())


@contextmanager
def _at(place: str) -> Iterator[None]:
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


def _policy(entry: RosterEntry, policy: str, world: type[World] | None) -> str:
    for key in ("instructions", "reasoning_effort", "api_base", "api_key_env"):
        if getattr(entry, key):
            raise InputError(f"a bot calls no model, so '{key}' would do nothing; remove it")
    if policy not in (policies := (world or World).policies):
        raise InputError(
            f"a bot's model is its policy, and this service has no '{policy}'; {suggest(policy, policies)}"
        )
    return policy


def _provider(
    entry: RosterEntry, agent: AgentDefinition, model: str | None, effort: str | None, config: FloorConfig
) -> Provider | None:
    if model is None:
        if is_builtin(agent) or entry.api_base or entry.api_key_env:
            raise InputError(f"{agent.name} needs a model; add `model:` to this entry, or --model after --agent")
        if config.usage_tracking == "required":
            raise InputError(f"--usage-tracking required: {agent.name} has no model, so no proxy could meter it")
        return None
    speaks_any = agent.name == "llm" and is_builtin(agent)
    provider = find_provider(entry, model, "" if speaks_any else agent.api_protocol or CHAT)
    if effort and effort not in (efforts := APIS[provider.api].efforts):
        raise InputError(f"{provider.name} has no reasoning effort '{effort}'; choose from: {', '.join(efforts)}")
    return provider
