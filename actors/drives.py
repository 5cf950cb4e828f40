"""Who keeps play going: the agent (`auto-loop`), or the service (`service-rounds`)."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from arena.agents.context import SeatContext, Session
from arena.errors import PromptFailed
from arena.plan.floor import Table
from arena.records.encoding import to_json
from arena.records.events import Json
from arena.records.results import Outcome
from arena.world.workroom import Workroom

FRUITLESS_PROMPTS = 3
"""A seat is given up after this many nudges, or prompts for its turn, in a row without a move."""
WATCH_EVERY = 2
"""Seconds between looks at the turn of a seat that is being prompted."""
LAST_WORDS = 15
"""Seconds for an agent whose play is over to end its turn by itself."""


class _Ended(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Drive:
    def __init__(
        self,
        table: Table,
        context: SeatContext,
        session: Session,
        model_quiet_for: Callable[[], Awaitable[float]],
        briefed: bool,
        watch_every: float = WATCH_EVERY,
    ) -> None:
        self._watch_every = watch_every
        self._table, self._context, self._session, self._model_quiet_for = table, context, session, model_quiet_for
        self._briefed = briefed  # an agent whose session was loaded again has had its opening prompt
        self._failure: PromptFailed | None = None
        self._prompting: asyncio.Task[str] | None = None

    async def run(self) -> Outcome:
        table, client, seat = self._table, self._context.client, self._context.seat
        rounds = table.settings.drive == "service-rounds"
        intro = table.settings.prompt or table.words(table.prompts.intro, seat)
        try:
            if self._table.world == Workroom.name:
                await self._prompt(intro)
                if self._failure:
                    raise self._failure
                return "finished"
            if not rounds and not self._briefed:
                await self._prompt(table.settings.prompt or f"{intro}\n\n{table.words(table.prompts.auto_loop, seat)}")
            fruitless, moves = 0, None
            while (turn := await client.next_turn())["status"] != "done":
                fruitless, moves = fruitless + 1 if turn["moves"] == moves else 0, turn["moves"]
                if fruitless >= FRUITLESS_PROMPTS:
                    if self._failure:
                        raise self._failure
                    return "idle"
                if rounds:
                    await self._prompt(f"{intro}\n\n{table.words(table.prompts.turn, seat, to_json(turn))}")
                else:
                    self._context.save("count", {"nudges": 1})
                    await self._prompt(table.words(table.prompts.nudge, seat, to_json(turn)))
        except _Ended as ended:
            return ended.outcome
        return "finished"

    async def interrupt(self, grace: float) -> None:
        """Ask the agent to end the turn that it is in, and give it a moment to."""
        if self._prompting and not self._prompting.done():
            cancelling = asyncio.create_task(self._session.cancel())
            await asyncio.wait([self._prompting], timeout=grace)
            for task in (cancelling, self._prompting):
                task.cancel()
                task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())

    async def _prompt(self, text: str) -> None:
        """Prompt, and meanwhile watch for an agent that has fallen silent or has nothing left to play."""
        self._context.save("count", {"prompts": 1})
        self._prompting = prompting = asyncio.create_task(self._session.prompt(text))
        limit = self._table.settings.agent_idle_timeout
        active, over = time.monotonic(), None
        moves = None
        while not (await asyncio.wait([prompting], timeout=min(self._watch_every, (limit or math.inf) / 4)))[0]:
            turn, now = await self._context.client.observe(), time.monotonic()
            is_due = turn["status"] == "your_turn" or self._table.world == Workroom.name or turn["status"] == "done"
            if not is_due or moves not in (None, turn["moves"]):
                active = now
            moves = turn["moves"]
            if turn["status"] == "done" and not self._table.is_task:  # a task may go on after its game
                over = over or now
                if now - over >= LAST_WORDS or _sat_out(turn):
                    raise _Ended("finished")
            elif (
                limit and now - max(active, self._context.last_sign) >= limit and await self._model_quiet_for() >= limit
            ):
                raise _Ended("idle")
        try:
            self._failure = None
            prompting.result()
        except PromptFailed as failure:  # a provider's bad minute should not end a seat that has played for hours
            self._failure = failure
            self._context.save("stderr", f"[arena] {failure}\n".encode())


def _sat_out(turn: Json) -> bool:
    return any(event["type"] == "seat_sat_out" for event in turn["events"])
