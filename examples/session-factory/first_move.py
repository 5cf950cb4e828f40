"""A session-factory agent: a Python object in the seat's actor, which acts through the seat's sandbox.

python examples/session-factory/first_move.py
"""

import json
import shlex
from collections.abc import Callable
from typing import Any, Self

from arena import FloorConfig, Roster, register_agent, run_floor


class FirstMove:
    """Both the agent and its session. It always takes the first legal action."""

    async def connect(self, sandbox: Any, role: str) -> Self:
        self.sandbox, self.cancelled = sandbox, False
        self.steps: list[dict[str, Any]] = []
        self.on_change: Callable[[Self], None] = lambda _: None  # arena replaces this, to record each step
        return self

    async def prompt(self, text: str) -> str:
        self.note(type="user_message", text=text)
        while not self.cancelled and not (turn := await self.casino("observe", "--wait", "30"))["done"]:
            if turn["status"] == "your_turn":
                await self.casino("act", turn["request_id"], json.dumps(turn["legal_actions"][0]))
        return "cancelled" if self.cancelled else "end_turn"

    async def cancel(self) -> None:
        self.cancelled = True

    async def casino(self, *arguments: str) -> Any:
        command = shlex.join(["casino", *arguments])
        done = await self.sandbox.exec(command, timeout_sec=120)
        status = "failed" if done.return_code else "completed"
        self.note(
            type="tool_call",
            tool_call_id=str(len(self.steps)),
            kind="execute",
            title=command,
            status=status,
            content=[],
        )
        return json.loads(done.stdout)

    def note(self, **step: Any) -> None:
        self.steps.append(step)
        self.on_change(self)


def register() -> None:
    """A package would name this function in an `arena.agents` entry point, and rosters could then name the agent."""
    register_agent("first-move", session_factory="first_move:FirstMove")


if __name__ == "__main__":
    register()
    roster = Roster.model_validate({"agents": [{"agent": "first-move"}, {"agent": "bot", "model": "optimal"}]})
    print(run_floor(FloorConfig(roster=roster, game="six-deck-blackjack-s17", hands=3)).floor.reward)
