"""The agents inside a seat, and who started whom, from the `bf` tags of its model calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from arena.records.events import Json
from arena.records.usage import Spend

UNTAGGED = "unknown"


def tags_in(headers: Mapping[str, str]) -> Json:
    """Claude Code sets no tags, but names a sub-agent in the headers of its calls."""
    if not (agent := headers.get("x-claude-code-agent-id")):
        return {}
    name = f"{headers.get('x-claude-code-agent-type', 'sub-agent')} {agent[:7]}"
    parent = headers.get("x-claude-code-parent-agent-id", UNTAGGED)
    return {"agent_id": agent, "agent_name": name, "parent_agent_id": parent}


@dataclass
class AgentNode:
    id: str
    name: str
    parent: str | None
    """None for a root. It may name an agent that made no call, and then this one is an orphan."""
    spend: Spend = field(default_factory=Spend)
    """Its own calls, tokens and cost, without its children's."""


class AgentTree:
    def __init__(self) -> None:
        self.nodes: dict[str, AgentNode] = {}
        """In the order of their first calls."""

    def add(self, row: Json) -> AgentNode:
        """Count a row of llm_trajectory.jsonl. An agent's first call fixes its name and its parent."""
        tags = row["request"]["body"].get("bf")
        tags = tags if isinstance(tags, dict) else {}
        agent = str(tags.get("agent_id") or UNTAGGED)
        if agent not in self.nodes:
            parent = str(tags.get("parent_agent_id") or agent)
            self.nodes[agent] = AgentNode(
                agent, str(tags.get("agent_name") or agent), None if parent == agent else parent
            )
        self.nodes[agent].spend.add(row)
        return self.nodes[agent]

    def outline(self) -> list[tuple[int, AgentNode]]:
        """Every node once, with its depth, each before its children. Orphans and cycles come last, at depth 0."""
        children: dict[str | None, list[AgentNode]] = {}
        for node in self.nodes.values():
            children.setdefault(node.parent, []).append(node)
        orphans = [node for node in self.nodes.values() if node.parent not in self.nodes and node.parent is not None]
        stack = [(0, node) for node in reversed([*children.get(None, []), *orphans, *self.nodes.values()])]
        listed: dict[str, tuple[int, AgentNode]] = {}
        while stack:
            depth, node = stack.pop()
            if node.id not in listed:
                listed[node.id] = depth, node
                stack += [(depth + 1, child) for child in reversed(children.get(node.id, []))]
        return list(listed.values())
