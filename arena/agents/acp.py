"""A session with an agent that speaks the Agent Client Protocol from its sandbox."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any, Self

from arena.agents.acp_handshake import AUTH_REQUIRED, LoginRequired, check_version, introduction, login_method
from arena.agents.acp_sdk import Connection, RequestError
from arena.agents.acp_steps import Steps
from arena.agents.acp_wire import Wire
from arena.agents.context import MCP_COMMAND, SeatContext
from arena.errors import PromptFailed, SeatError
from arena.records.events import Json
from arena.sandbox.process import Process

_MCP_NOTE = "\n\nYou need no shell: the tools `observe` and `act` of the MCP server `arena` are all that play takes."
_PROXY_NAMES = ("benchflow", "runtime", "litellm")
"""The providers under which published manifests register the proxy with their agents."""


class AcpSession:
    """Messages stay plain JSON: the SDK's models would drop an update of any kind that they do not know."""

    def __init__(self, context: SeatContext, process: Process) -> None:
        self._context, self._steps = context, Steps(context.record)
        self._wire = Wire(process, context.save, self._note)
        self._connection = Connection(self._answer, self._wire)
        self._id = ""
        self.loadable_id: str | None = None
        self.loaded = self._loading = False

    @classmethod
    async def connect(cls, context: SeatContext, earlier: str | None = None) -> Self:
        """`earlier` is the session of the agent that this one replaces."""
        session = cls(context, await context.spawn(context.agent.launch_cmd))
        try:
            hello = await session._request("initialize", introduction())
            check_version(hello)
            loads = isinstance(can := hello.get("agentCapabilities"), dict) and can.get("loadSession")
            opened = await session._open_with_login(earlier if loads else None, hello)
            session.loadable_id = session._id if loads else None
            await session._configure(opened)
        except BaseException:
            await session.close()
            raise
        return session

    async def prompt(self, text: str) -> str:
        text += _MCP_NOTE if self._context.mcp else ""
        self._context.record({"type": "user_message", "text": text})
        try:
            ended = await self._request(
                "session/prompt", {"sessionId": self._id, "prompt": [{"type": "text", "text": text}]}
            )
        finally:
            self._steps.flush()
        if (reason := str(ended.get("stopReason", "end_turn"))) != "end_turn":
            self._context.record({"type": "agent_stop", "stop_reason": reason})
        return reason

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self._connection.send_notification("session/cancel", {"sessionId": self._id})

    async def close(self) -> None:
        await self._connection.close()
        self._steps.flush()

    async def _open_with_login(self, earlier: str | None, hello: Json) -> Json:
        """Only an agent that asks for it is told to authenticate."""
        try:
            return await self._open(earlier)
        except LoginRequired:
            await self._try("authenticate", methodId=login_method(hello))
        return await self._open(earlier)

    async def _open(self, earlier: str | None) -> Json:
        where: Json = {"cwd": self._context.sandbox.work, "mcpServers": self._mcp_servers()}
        if earlier:
            self._loading = True
            try:
                opened = await self._request("session/load", {**where, "sessionId": earlier})
                self._id, self.loaded = earlier, True
                return opened
            except PromptFailed as error:
                self._context.save("stderr", f"[arena] {error}\n".encode())
            finally:
                self._loading = False
        opened = await self._request("session/new", where)
        if not opened.get("sessionId"):
            raise SeatError("the agent's answer to session/new has no sessionId")
        self._id = opened["sessionId"]
        return opened

    def _mcp_servers(self) -> list[Json]:
        """Agents give such a server none of their own variables, and some insist on a whole path to its program."""
        context = self._context
        env = {"ARENA_SERVICE_URL": context.service_url, "PATH": context.sandbox.env["PATH"]}
        server = {"name": "arena", "command": "/usr/bin/env", "args": list(MCP_COMMAND)}
        return [{**server, "env": [{"name": k, "value": v} for k, v in env.items()]}] if context.mcp else []

    async def _request(self, method: str, params: Json) -> Json:
        try:
            result = await self._connection.send_request(method, params)
        except ConnectionError:
            raise await self._wire.why_gone() from None
        except RequestError as error:
            raise (LoginRequired if error.code == AUTH_REQUIRED else PromptFailed)(
                f"the agent failed {method}: {error}{f' ({error.data})' if error.data else ''}"
            ) from None
        return result if isinstance(result, dict) else {}

    async def _configure(self, opened: Json) -> None:
        """Tell the agent its model and effort where it offers a way. The proxy enforces both whatever it answers."""
        agent, model, effort = self._context.agent, self._context.model, self._context.effort
        options = [option for option in opened.get("configOptions") or [] if isinstance(option, dict)]

        def offered(config_id: str, category: str) -> object:
            return next(
                (o.get("id") for o in options if o.get("id") == config_id or o.get("category") == category), None
            )

        if model and agent.supports_acp_set_model:
            name = _model_id(model, agent.acp_model_format, opened)
            if option := offered(agent.acp_model_config_id or "model", "model"):
                await self._try("session/set_config_option", sessionId=self._id, configId=option, value=name)
            elif opened.get("models"):
                await self._try("session/set_model", sessionId=self._id, modelId=name)
        if effort and (option := offered(agent.acp_effort_config_id or "reasoning_effort", "thought_level")):
            await self._try("session/set_config_option", sessionId=self._id, configId=option, value=effort)

    async def _try(self, method: str, **params: Any) -> None:
        try:
            await asyncio.wait_for(self._request(method, params), 10)
        except (SeatError, TimeoutError) as error:
            self._context.save("stderr", f"[arena] {method} {params}: {str(error) or 'no answer'}\n".encode())

    def _note(self, message: Json) -> None:
        self._context.last_sign = time.monotonic()
        if self._loading:  # a load replays what is already recorded
            return
        match message:
            case {"method": "session/update", "params": {"update": dict(update)}}:
                self._steps.update(update)

    async def _answer(self, method: str, params: Any, is_notification: bool) -> Json | None:
        if is_notification:
            return None
        if method != "session/request_permission":
            raise RequestError.method_not_found(method)
        # The sandbox is the permission system. Ids differ from agent to agent, so choose by kind.
        kinds = {option.get("kind"): option.get("optionId") for option in params.get("options") or []}
        chosen = kinds.get("allow_once") or kinds.get("allow_always")
        return {"outcome": {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}}


def _model_id(model: str, form: str, opened: Json) -> str:
    if form == "bare":
        return model
    offered = (name for name in _PROXY_NAMES if json.dumps(f"{name}/{model}") in json.dumps(opened))
    return f"{next(offered, 'benchflow' if form == 'provider/model' else 'litellm')}/{model}"
