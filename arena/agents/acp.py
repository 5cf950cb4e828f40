"""A session with an agent that speaks the Agent Client Protocol from its sandbox."""

import asyncio
import time
from contextlib import suppress
from typing import Any, Self

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from arena.agents.acp_steps import Steps
from arena.agents.acp_wire import Wire
from arena.agents.context import SeatContext
from arena.errors import SeatError
from arena.records.events import Json
from arena.sandbox.process import Process


class AcpSession:
    """Messages stay plain JSON: the SDK's models would drop an update of any kind that they do not know."""

    def __init__(self, context: SeatContext, process: Process) -> None:
        self._context, self._steps = context, Steps(context.record)
        self._wire = Wire(process, context.save, self._note)
        self._connection = Connection(self._answer, self._wire)
        self._id = ""

    @classmethod
    async def connect(cls, context: SeatContext) -> Self:
        session = cls(context, await context.spawn(context.agent.launch_cmd))
        try:
            await session._request("initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}})
            opened = await session._request("session/new", {"cwd": context.sandbox.work, "mcpServers": []})
            if not opened.get("sessionId"):
                raise SeatError("the agent's answer to session/new has no sessionId")
            session._id = opened["sessionId"]
            await session._configure(opened)
        except BaseException:
            await session.close()
            raise
        return session

    async def prompt(self, text: str) -> str:
        self._context.record({"type": "user_message", "text": text})
        try:
            ended = await self._request(
                "session/prompt", {"sessionId": self._id, "prompt": [{"type": "text", "text": text}]}
            )
        finally:
            self._steps.flush()
        return str(ended.get("stopReason", "end_turn"))

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            await self._connection.send_notification("session/cancel", {"sessionId": self._id})

    async def close(self) -> None:
        await self._connection.close()
        self._steps.flush()

    async def _request(self, method: str, params: Json) -> Json:
        try:
            result = await self._connection.send_request(method, params)
        except ConnectionError:
            raise SeatError(await self._wire.why_gone()) from None
        except RequestError as error:
            raise SeatError(f"the agent failed {method}: {error}{f' ({error.data})' if error.data else ''}") from None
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
            name = model if agent.acp_model_format == "bare" else f"litellm/{model}"
            if option := offered(agent.acp_model_config_id or "model", "model"):
                await self._try("session/set_config_option", configId=option, value=name)
            elif opened.get("models"):
                await self._try("session/set_model", modelId=name)
        if effort and (option := offered(agent.acp_effort_config_id or "reasoning_effort", "thought_level")):
            await self._try("session/set_config_option", configId=option, value=effort)

    async def _try(self, method: str, **params: Any) -> None:
        try:
            await asyncio.wait_for(self._request(method, {"sessionId": self._id, **params}), 10)
        except (SeatError, TimeoutError) as error:
            self._context.save("stderr", f"[arena] {method} {params}: {str(error) or 'no answer'}\n".encode())

    def _note(self, message: Json) -> None:
        self._context.last_sign = time.monotonic()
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
