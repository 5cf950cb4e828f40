"""Who keeps play going: the agent (`auto-loop`), or the service (`service-rounds`)."""

import asyncio
import math

from arena.actors.recorder import Recorder
from arena.agents.context import SeatContext, Session
from arena.clock import now
from arena.errors import PromptFailed
from arena.plan.floor import SharedPlan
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
        shared: SharedPlan,
        context: SeatContext,
        session: Session,
        recorder: Recorder,
        briefed: bool,
        watch_every: float = WATCH_EVERY,
    ) -> None:
        self._watch_every = watch_every
        self._shared, self._context, self._session, self._recorder = shared, context, session, recorder
        self._briefed = briefed  # an agent whose session was loaded again has had its opening prompt
        self._has_no_turns = shared.world is not None and shared.world.reference == Workroom.name
        self._failure: PromptFailed | None = None
        self._waits = 0
        self._told: int | None = None
        """The last event that a prompt has held."""
        self._watched = 0
        self._prompting: asyncio.Task[str] | None = None

    async def run(self) -> Outcome:
        shared, client, seat = self._shared, self._context.client, self._context.alias
        rounds = shared.settings.drive == "service-rounds"
        intro = shared.settings.prompt or shared.words(shared.prompts.intro, seat)
        try:
            if self._has_no_turns:
                await self._prompt(intro)
                while await self._met_trouble() and self._failure:
                    await self._prompt(intro)
                if self._failure:
                    raise self._failure
                return "finished"
            if not rounds and not self._briefed:
                await self._prompt(
                    shared.settings.prompt or f"{intro}\n\n{shared.words(shared.prompts.auto_loop, seat)}"
                )
            fruitless, moves = 0, None
            # A nudge need not repeat what the agent has fetched, but in rounds the prompts alone must tell it all.
            while (turn := await client.next_turn(self._told if rounds else None))["status"] != "done":
                fruitless, moves = fruitless + 1 if turn["moves"] == moves else 0, turn["moves"]
                if fruitless and await self._met_trouble():
                    fruitless -= 1
                if fruitless >= FRUITLESS_PROMPTS:
                    if self._failure:
                        raise self._failure
                    return "idle"
                turn["events"] = [event for event in turn["events"] if event["seq"] > (self._told or 0)]
                self._told = _last_seq(turn, self._told or 0)
                if rounds:
                    await self._prompt(f"{intro}\n\n{shared.words(shared.prompts.turn, seat, to_json(turn))}")
                else:
                    self._context.save("count", {"nudges": 1})
                    await self._prompt(shared.words(shared.prompts.nudge, seat, to_json(turn)))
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

    async def _met_trouble(self) -> bool:
        """Since this was last asked. An agent may give up on a call that its proxy is still trying."""
        before = self._waits
        self._waits = (await self._recorder.call_activity(self._context.seat)).waits if self._context.api else 0
        return self._waits > before

    async def _prompt(self, text: str) -> None:
        """Prompt, and meanwhile watch for an agent that has fallen silent or has nothing left to play."""
        self._context.save("count", {"prompts": 1})
        self._prompting = prompting = asyncio.create_task(self._session.prompt(text))
        limit = self._shared.settings.agent_idle_timeout
        active, over = now(), None
        moves, sign = None, self._context.last_sign
        while not (await asyncio.wait([prompting], timeout=min(self._watch_every, (limit or math.inf) / 4)))[0]:
            turn = await self._context.client.observe(since=self._watched)
            self._watched = _last_seq(turn, self._watched)
            is_due = turn["status"] == "your_turn" or self._has_no_turns or turn["status"] == "done"
            gave_sign = self._context.last_sign > sign or sign == math.inf
            if not is_due or moves not in (None, turn["moves"]) or gave_sign:
                active = now()
            moves, sign = turn["moves"], self._context.last_sign
            if turn["status"] == "done" and not self._shared.is_task:  # a task may go on after its game
                over = over or now()
                if now() - over >= LAST_WORDS or _sat_out(turn):
                    raise _Ended("finished")
            elif (
                limit
                and now() - active >= limit
                and (await self._recorder.call_activity(self._context.seat)).quiet_for >= limit
            ):
                raise _Ended("idle")
        try:
            self._failure = None
            prompting.result()
        except PromptFailed as failure:  # one bad request should not end a seat that has played for hours
            self._failure = failure
            self._context.save("stderr", f"[arena] {failure}\n".encode())


def _sat_out(turn: Json) -> bool:
    return any(event["type"] == "seat_sat_out" for event in turn["events"])


def _last_seq(turn: Json, otherwise: int) -> int:
    return int(turn["events"][-1]["seq"]) if turn["events"] else otherwise
