"""Takes a seat through the steps of a task. Each step has a new agent, in the same sandbox, and a clock of its own."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from arena.actors.base import ACTOR_LIMIT, within
from arena.actors.seat.actor import SeatActor
from arena.clock import now
from arena.plan.floor import OpenStep, Scorer, Scoring
from arena.records.results import Outcome

TICK = 0.2


@dataclass
class SeatSteps:
    seat: str
    scorer: Scorer
    scoring: Scoring
    _used: Counter[str] = field(default_factory=Counter)
    """Milliseconds by step, so that an agent which is restarted gets no more time."""

    @property
    def step(self) -> OpenStep | None:
        return self.scorer.open_step(self.seat)

    async def play(self, actor: SeatActor, waits_for_provider: Callable[[], bool]) -> Outcome | None:
        """Play the open step. Returns how the seat has ended, or None if it goes on to another."""
        step, playing = self.step, asyncio.ensure_future(actor.play(self.seat))
        assert step
        playing.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        while not playing.done() and self._used[step.name] < 1000 * step.seconds:
            before = now()
            await asyncio.wait([playing], timeout=TICK)
            self._used[step.name] += 0 if waits_for_provider() else round(1000 * (now() - before))
        outcome = playing.result() if playing.done() else "timeout"
        if step.is_last:
            return outcome
        await within(ACTOR_LIMIT, f"the agent of {self.seat} to stop", actor.reset(self.seat))
        await asyncio.wait([playing], timeout=ACTOR_LIMIT)
        await self.scorer.advance(self.seat, self.scoring)
        return None if self.step else outcome
