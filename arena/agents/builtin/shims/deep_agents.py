"""Deep Agents with a shell in the seat's folder, behind its makers' ACP server."""

import asyncio
import os
from typing import Any

from acp import run_agent
from deepagents import create_deep_agent
from deepagents.backends import LocalShellBackend
from deepagents_acp.server import AgentServerACP
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import MemorySaver


def build(session: Any) -> Any:
    instructions = os.path.join(session.cwd, "AGENTS.md")
    return create_deep_agent(
        model=ChatOpenAI(model=os.environ["BENCHFLOW_PROVIDER_MODEL"], use_responses_api=False),
        backend=LocalShellBackend(session.cwd, virtual_mode=False, inherit_env=True),
        memory=[instructions] if os.path.exists(instructions) else None,
        checkpointer=MemorySaver(),
    )


if __name__ == "__main__":
    asyncio.run(run_agent(AgentServerACP(build)))
