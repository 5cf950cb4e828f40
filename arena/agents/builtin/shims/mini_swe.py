"""mini-swe-agent over ACP: its own loop, model class, shell and mini.yaml, with each step reported."""

import asyncio
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import acp
from acp import schema
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model


class Cancelled(Exception):
    pass


class Reporting:
    """Wraps mini's shell."""

    def __init__(self, shell: Any, report: Callable[[Any], None]) -> None:
        self._shell, self._report = shell, report

    def __getattr__(self, name: str) -> Any:
        return getattr(self._shell, name)

    def execute(self, action: dict[str, Any]) -> Any:
        call, command = action["tool_call_id"], action["command"]
        self._report(
            schema.ToolCallStart(tool_call_id=call, title=command, kind="execute", raw_input={"command": command})
        )
        result = {"output": "", "returncode": 0}  # the command that submits raises, and so has no result
        try:
            return (result := self._shell.execute(action))
        finally:
            output = schema.ContentToolCallContent(content=schema.TextContentBlock(text=str(result["output"])))
            status: Any = "failed" if result["returncode"] else "completed"
            self._report(schema.ToolCallProgress(tool_call_id=call, status=status, content=[output]))


class MiniSwe:
    def on_connect(self, connection: Any) -> None:
        self._client, self._cancelled = connection, threading.Event()
        self._opening = ""

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION)

    async def new_session(self, cwd: str, **_: Any) -> schema.NewSessionResponse:
        self._cwd = cwd
        return schema.NewSessionResponse(session_id="mini")

    async def cancel(self, **_: Any) -> None:
        self._cancelled.set()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        loop = asyncio.get_running_loop()

        def report(update: Any) -> None:
            sending = self._client.session_update(session_id=session_id, update=update)
            asyncio.run_coroutine_threadsafe(sending, loop).result()

        self._cancelled.clear()
        try:
            ending = await asyncio.to_thread(self._run, self._task("\n".join(block.text for block in prompt)), report)
        except Cancelled:
            return schema.PromptResponse(stop_reason="cancelled")
        return schema.PromptResponse(stop_reason="end_turn" if ending == "Submitted" else "max_turn_requests")

    def _task(self, text: str) -> str:
        """mini has no memory between tasks, and reads no instruction file, so each task carries both."""
        instructions = Path(self._cwd, "AGENTS.md")
        first, self._opening = self._opening, self._opening or text
        reminder = first if first[:200] != text[:200] else ""
        return "\n\n".join(filter(None, [instructions.read_text() if instructions.exists() else "", reminder, text]))

    def _run(self, task: str, report: Callable[[Any], None]) -> str:
        config = get_config_from_spec("mini.yaml")
        model = get_model(f"openai/{os.environ['BENCHFLOW_PROVIDER_MODEL']}", config["model"])
        shell = Reporting(LocalEnvironment(**config["environment"], cwd=self._cwd), report)
        agent = DefaultAgent(model, shell, **config["agent"] | {"cost_limit": 0})  # budgets are the floor's
        query = agent.query

        def reported_query() -> Any:
            if self._cancelled.is_set():
                raise Cancelled
            message = query()
            for chunk, key in ((schema.AgentThoughtChunk, "reasoning_content"), (schema.AgentMessageChunk, "content")):
                if text := message.get(key):
                    report(chunk(content=schema.TextContentBlock(text=text)))
            return message

        agent.query = reported_query
        return str(agent.run(task).get("exit_status"))


if __name__ == "__main__":
    server: Any = MiniSwe()
    asyncio.run(acp.run_agent(server))
