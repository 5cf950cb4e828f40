"""Agents by name."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from arena.config.agent import AgentDefinition
from arena.config.files import read_document
from arena.config.model import explain
from arena.errors import InputError, suggest

_registered: dict[str, AgentDefinition] = {}


def register_agent(name: str, install_cmd: str = "", launch_cmd: str = "", **fields: Any) -> AgentDefinition:
    """Let rosters in this process name an agent. `fields` are the keys of a manifest.toml (docs/agents.md)."""
    if fields.get("session_factory"):
        fields = {"protocol": "session-factory", **fields}
    try:
        agent = AgentDefinition(
            contract_version="1.0", name=name, install_cmd=install_cmd, launch_cmd=launch_cmd, **fields
        )
    except ValidationError as error:
        raise InputError(f"register_agent({name!r}): {'; '.join(text for _, text in explain(error))}") from None
    if not (agent.launch_cmd if agent.protocol == "acp" else agent.session_factory):
        raise InputError(f"register_agent({name!r}): give a launch_cmd, or a session_factory such as 'pkg.mod:make'")
    if taken := set(_names(agent)) & _builtin().keys():
        raise InputError(f"register_agent({name!r}): '{taken.pop()}' is a built-in agent; choose another name")
    _registered.update(dict.fromkeys(_names(agent), agent))
    return agent


def find_agent(name: str) -> AgentDefinition:
    agents = _builtin() | _registered
    if name.lower() not in agents:
        raise InputError(f"unknown agent '{name}'; {suggest(name, agents)}")
    return agents[name.lower()]


def is_builtin(agent: AgentDefinition) -> bool:
    return _builtin().get(agent.name) == agent


@cache
def _builtin() -> dict[str, AgentDefinition]:
    files = sorted(Path(__file__).with_name("builtin").glob("*.toml"))
    agents = [read_document(file).parse(AgentDefinition) for file in files]
    return {name: agent for agent in agents for name in _names(agent)}


def _names(agent: AgentDefinition) -> list[str]:
    return [name.lower() for name in (agent.name, *agent.aliases)]
