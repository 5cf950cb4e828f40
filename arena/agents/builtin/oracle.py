"""`oracle`: runs the task's solve.sh."""

import asyncio
from typing import Self

from arena.agents.context import SeatContext
from arena.config.floor import DAY
from arena.errors import SeatError
from arena.sandbox.script import script_command

_KEPT = 20_000


class Oracle:
    async def connect(self, sandbox: SeatContext, role: str) -> Self:
        self._context = sandbox
        self._solving: asyncio.Task[object] | None = None
        return self

    async def prompt(self, text: str) -> str:
        self._context.record({"type": "user_message", "text": text})
        script = f"{self._context.roster_env['ARENA_SOLUTION']}/solve.sh"
        self._solving = solving = asyncio.create_task(self._context.exec(script_command(script), DAY))
        await asyncio.wait([solving])
        if solving.cancelled():
            return "cancelled"
        status, output, _ = solving.result()
        content = [{"type": "content", "content": {"type": "text", "text": output[-_KEPT:]}}]
        call = {
            "tool_call_id": "solve",
            "kind": "execute",
            "title": f"bash {script}",
            "content": content,
        }
        self._context.record({"type": "tool_call", **call, "status": "failed" if status else "completed"})
        if status:
            raise SeatError(f"solve.sh ended with status {status}: {output.strip()[-300:]}")
        return "end_turn"

    async def cancel(self) -> None:
        if self._solving:
            self._solving.cancel()
