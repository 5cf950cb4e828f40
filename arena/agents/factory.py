"""A session with an agent that is a Python object in the seat's actor, by BenchFlow's session-factory contract."""

import json
import pkgutil
from typing import Any, Self

from arena.agents.acp_steps import ENDED
from arena.agents.context import SeatContext


class FactorySession:
    def __init__(self, context: SeatContext, session: Any) -> None:
        self._context, self._session = context, session
        self._recorded = 0
        session.on_change = lambda _: self._record(all_of_them=False)

    @classmethod
    async def connect(cls, context: SeatContext) -> Self:
        agent = pkgutil.resolve_name(context.agent.session_factory)()
        return cls(context, await agent.connect(context, context.seat))

    async def prompt(self, text: str) -> str:
        try:
            reason = await self._session.prompt(text)
        finally:
            self._record(all_of_them=True)
        return str(getattr(reason, "value", reason))

    async def cancel(self) -> None:
        await self._session.cancel()

    async def close(self) -> None:
        self._record(all_of_them=True)

    def _record(self, all_of_them: bool) -> None:
        for row in getattr(self._session, "steps", [])[self._recorded :]:
            if row.get("type") == "tool_call" and row.get("status") not in ENDED and not all_of_them:
                return  # the agent will still change it
            self._context.record(json.loads(json.dumps(row, default=str)))
            self._recorded += 1
