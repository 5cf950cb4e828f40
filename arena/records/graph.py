"""agent_graph.json: each seat, the agents inside it, and the service that they all play in."""

from collections.abc import Mapping
from pathlib import Path

from arena.records.events import Json
from arena.records.folder import STREAMS, write_json
from arena.records.results import FloorResult
from arena.records.tree import AgentTree

GRAPH = "agent_graph.json"
SCHEMA = "benchflow.real_agents.graph.v0"
_SERVICE = "environment"


def write_graph(folder: Path, floor: FloorResult, trees: Mapping[str, AgentTree], steps: Mapping[str, int]) -> None:
    """`steps` counts the rows of each seat's ACP trajectory."""
    nodes: list[Json] = [{"id": _SERVICE, "kind": "shared_environment", "name": floor.service}]
    edges: list[Json] = []
    for result in floor.results:
        session = f"sess_{result.seat}_001"
        nodes.append(
            {
                "id": session,
                "kind": "agent_session",
                "agent_id": result.seat,
                "agent_type": result.agent,
                "model": result.model,
                "driver": result.protocol,
                "scene": floor.drive,
                "environment_id": _SERVICE,
                "trajectory_path": f"{result.seat}/{STREAMS['acp']}",
                "n_trajectory_events": steps[result.seat],
                "n_tool_calls": result.acp_tool_calls,
                **result.model_dump(include={"llm_calls", "total_tokens", "cost_usd"}),
            }
        )
        edges.append({"id": f"{session}:environment", "from": session, "to": _SERVICE, "relation": "plays_in"})
        for depth, agent in trees[result.seat].outline():
            # No seat's id holds a slash, so two seats that use the same tags cannot meet in one node.
            own = f"{session}/{agent.id}"
            about = {
                "seat": result.seat,
                "agent_id": agent.id,
                "agent_name": agent.name,
                "parent_agent_id": agent.parent,
            }
            orphan = depth == 0 and agent.parent is not None
            spend = {**agent.spend.totals(), "tokens": agent.spend.tokens or None}
            nodes.append({"id": own, "kind": "agent", **about, "orphan": orphan, **spend})
            parent, relation = (f"{session}/{agent.parent}", "spawns") if depth else (session, "runs")
            edges.append({"id": f"{own}:parent", "from": parent, "to": own, "relation": relation})
    metrics = {"n_sessions": len(floor.results), "n_handoffs": 0, "n_events": sum(steps.values())}
    head = {"schema_version": SCHEMA, "rollout_id": folder.absolute().name, "shared_environment_id": _SERVICE}
    write_json(folder / GRAPH, {**head, "nodes": nodes, "edges": edges, "metrics": metrics})
