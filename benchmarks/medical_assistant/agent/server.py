"""The graph over the Agent Client Protocol. Each node is a tool call, and the answer is also saved for a verifier."""

import asyncio
import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import acp
from acp import schema

from .graph import Assistant
from .model import ModelFailed
from .settings import BadInput, Settings

ANSWER_FILE = "answer.txt"
_KINDS: dict[str, schema.ToolKind] = {"retrieve_kb": "search", "web_search": "fetch"}
_INVALID, _INTERNAL = -32602, -32603


@dataclass
class Session:
    assistant: Assistant
    folder: Path
    turn: asyncio.Task[None] | None = None


class Server:
    def on_connect(self, connection: Any) -> None:
        self._client, self._calls = connection, itertools.count(1)
        self._sessions: dict[str, Session] = {}

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION)

    async def new_session(self, cwd: str, **_: Any) -> schema.NewSessionResponse:
        file = Path(cwd, "AGENTS.md")
        instructions = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
        try:
            assistant = Assistant(Settings.read(os.environ, Path(cwd)), instructions)
        except BadInput as error:
            raise acp.RequestError(_INVALID, str(error)) from None
        self._sessions[name := f"medical-{len(self._sessions)}"] = Session(assistant, Path(cwd))
        return schema.NewSessionResponse(session_id=name)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if turn := self._sessions[session_id].turn:
            turn.cancel()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        text = "\n".join(block.text for block in prompt if block.type == "text")
        self._sessions[session_id].turn = turn = asyncio.create_task(self._answer(session_id, text))
        await asyncio.wait([turn])
        if turn.cancelled():
            return schema.PromptResponse(stop_reason="cancelled")
        turn.result()
        return schema.PromptResponse(stop_reason="end_turn")

    async def _answer(self, session_id: str, text: str) -> None:
        session, call = self._sessions[session_id], ""

        async def report(update: Any) -> None:
            await self._client.session_update(session_id=session_id, update=update)

        async def end_call(status: schema.ToolCallStatus, note: str) -> None:
            output = schema.ContentToolCallContent(content=schema.TextContentBlock(text=note))
            await report(schema.ToolCallProgress(tool_call_id=call, status=status, content=[output]))

        try:
            async for step in session.assistant.steps(text):
                if step.note is None:
                    call, kind = f"{step.node}-{next(self._calls)}", _KINDS.get(step.node, "think")
                    await report(
                        schema.ToolCallStart(tool_call_id=call, title=step.node, kind=kind, status="in_progress")
                    )
                else:
                    await end_call("completed", step.note)
                if step.answer:
                    (session.folder / ANSWER_FILE).write_text(f"{step.answer}\n", "utf-8", "replace")
                    await report(schema.AgentMessageChunk(content=schema.TextContentBlock(text=step.answer)))
        except ModelFailed as error:
            await end_call("failed", str(error))
            raise acp.RequestError(_INTERNAL, str(error)) from None


async def serve() -> None:
    server: Any = Server()
    await acp.run_agent(server)
