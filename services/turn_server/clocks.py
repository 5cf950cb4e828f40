"""A floor's turn clocks and deadlines, which stand still while a provider's trouble holds a seat up.

Like every timer of an actor, they also stand still while the machine does.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from arena.clock import SHORTEST_PAUSE, now
from arena.records.events import Draft, Event, Json

STALL_LIMIT = 1200
"""Seconds in which no seat has a turn, after which all are out of time, on a floor that no wall clock would end."""
CHECKPOINT_EVERY = 5


@dataclass(frozen=True)
class ClockRules:
    turn_timeout: float
    turns_only: bool = False
    """Whether a deadline counts only the time in which its seat holds a turn."""
    seats_interact: bool = True
    """Whether a seat that has no turn is waiting for the others, and not at work by itself."""
    settle_calls: Callable[[str, bool], Awaitable[None]] | None = None
    """Returns once the log tells of any trouble of the seat's calls in flight; with True, of its long calls only.

    A hung call looks like a thinking model until it is given up, so a clock that runs out asks this first.
    """


class Countdown:
    """It starts stopped."""

    __slots__ = ("_left", "_on_expiry", "_since", "_timer")

    def __init__(self, seconds: float, on_expiry: Callable[[], object]) -> None:
        self._left, self._on_expiry, self._since = seconds, on_expiry, 0.0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_running(self) -> bool:
        return self._timer is not None

    @property
    def left(self) -> float:
        return self._left - (now() - self._since if self._timer else 0)

    def run(self, running: bool, refund: float = 0) -> None:
        """A stop gives back up to `refund` seconds of the stretch that it ends."""
        if running and not self._timer:
            self._since = now()
            self._timer = asyncio.get_running_loop().call_later(self._left, self._on_expiry)
        elif self._timer and not running:
            self._timer.cancel()
            self._timer, self._left = None, self._left - max(0, now() - self._since - refund)


class Clocks:
    def __init__(
        self, rules: ClockRules, time_out: Callable[[str], None], commit: Callable[[list[Draft]], None]
    ) -> None:
        self._rules, self._time_out, self._commit = rules, time_out, commit
        self._statuses: dict[str, str] = {}
        self._troubled: set[str] = set()
        self._turns: dict[str, Countdown] = {}
        self._deadlines: dict[str, Countdown] = {}
        self._pending: dict[Countdown, asyncio.Task[None]] = {}
        """For clocks that have run out, while it is not yet known whose fault that is."""
        self._long_calls: dict[str, asyncio.Future[None]] = {}
        self._moved: set[str] = set()
        """Seats whose deadline the log no longer gives."""
        self._time_up: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._ticking: asyncio.Task[None] | None = None
        self._last_turn = 0.0
        self._stopped = False
        self._wall_lead = time.time() - now()

    def start(self) -> None:
        """Turn clocks run from now on. Deadlines do not wait for this."""
        if self._ticking is None and not self._stopped:
            self._ticking, self._last_turn = asyncio.create_task(self._tick()), now()
            for seat, status in list(self._statuses.items()):
                self.restart(seat, status)

    def stop(self) -> None:
        self._stopped = True
        for task in filter(None, (self._ticking, *self._pending.values())):
            task.cancel()
        for seat in {*self._turns, *self._deadlines}:
            self._update(seat)

    def restart(self, seat: str, status: str) -> None:
        """The seat has a new turn or a new status."""
        self._statuses[seat] = status
        if clock := self._turns.pop(seat, None):
            clock.run(False)
        if status == "your_turn":
            self._last_turn = now()
        if self._ticking and status in ("your_turn", "waiting"):
            self._turns[seat] = Countdown(self._rules.turn_timeout, lambda: self._turn_runs_out(seat))
        self._update(seat)

    def absorb(self, event: Event) -> None:
        payload = event.payload
        match event.type:
            case "seat_status" if payload.get("ends_at") is not None:
                self._set_deadline(event.actor, payload["ends_at"] - time.time(), was_running=True)
            case "floor_deadlines" if not self._ticking and not self._stopped:  # ours, from before a restart
                for seat, ends_at in payload["ends_at"].items():
                    self._set_deadline(seat, ends_at - time.time(), was_running=True)
                for seat, left in payload["time_left"].items():
                    self._set_deadline(seat, left, was_running=False)
            case "seat_provider_wait":
                before = bool(self._troubled)
                (self._troubled.add if payload["waiting"] else self._troubled.discard)(event.actor)
                everyone = self._statuses if before != bool(self._troubled) else ()
                for seat in {event.actor, *everyone}:
                    self._update(seat, refund=payload.get("lost", 0))
            case "floor_resumed":
                for deadline in self._deadlines.values():
                    deadline.run(False)
                for past in (self._deadlines, self._troubled, self._moved, self._time_up):
                    past.clear()

    async def is_out_of_time(self, seat: str) -> bool:
        """Asked before each move. One that comes after its turn clock waits here to learn whether that counts."""
        deadline = self._deadlines.get(seat)
        for clock in (self._turns.get(seat), deadline) if self._pending else ():
            if clock in self._pending:
                await asyncio.wait([self._pending[clock]])
        return self._time_up[seat].is_set() or (deadline is not None and deadline.left <= 0)

    async def until_out_of_time(self, seat: str) -> None:
        await self._time_up[seat].wait()

    def checkpoint(self) -> list[Draft]:
        """What a restart or a resume needs in order to know each seat's time."""
        moved, self._moved = {seat: self._deadlines[seat] for seat in sorted(self._moved)}, set()
        payload: Json = {
            "ends_at": {seat: round(time.time() + own.left, 3) for seat, own in moved.items() if own.is_running},
            "time_left": {seat: round(own.left, 3) for seat, own in moved.items() if not own.is_running},
        }
        return [Draft("floor_deadlines", "", payload)] if moved else []

    def after_pause(self) -> list[Draft]:
        """The log gives deadlines by the wall clock, so it needs new ones once that has run on without ours."""
        if not self._ticking or abs(gained := time.time() - now() - self._wall_lead) < SHORTEST_PAUSE:
            return []
        self._wall_lead += gained
        self._moved |= self._deadlines.keys()
        paused = {"text": f"The machine stood still for {gained:.0f} s, and so did all clocks"}
        told = [Draft("floor_waiting", "", paused | {"paused_sec": round(gained, 3)})] if gained > 0 else []
        return [*self.checkpoint(), *told]

    def _set_deadline(self, seat: str, seconds: float, was_running: bool) -> None:
        if old := self._deadlines.get(seat):
            old.run(False)
        self._deadlines[seat] = deadline = Countdown(seconds, lambda: self._deadline_passes(seat))
        deadline.run(was_running)
        self._update(seat)

    def _update(self, seat: str, refund: float = 0) -> None:
        status = self._statuses.get(seat)
        held_up = self._stopped or seat in self._troubled or bool(self._troubled and self._waits_for_others(seat))
        if clock := self._turns.get(seat):
            clock.run(not held_up, refund)
        if deadline := self._deadlines.get(seat):
            running = not held_up and (status == "your_turn" or not self._rules.turns_only)
            if running != deadline.is_running:
                deadline.run(running, refund)
                self._moved.add(seat)

    def _waits_for_others(self, seat: str) -> bool:
        return self._rules.seats_interact and self._statuses.get(seat) in ("waiting", "not_your_turn")

    def _turn_runs_out(self, seat: str) -> None:
        if (settle := self._rules.settle_calls) and self._statuses[seat] == "your_turn":
            self._expire_after(self._turns[seat], lambda: settle(seat, False), lambda: self._time_out(seat))
        else:
            self._time_out(seat)

    def _deadline_passes(self, seat: str) -> None:
        if self._rules.settle_calls:
            self._expire_after(self._deadlines[seat], lambda: self._settle_long_calls(seat), self._time_up[seat].set)
        else:
            self._time_up[seat].set()

    async def _settle_long_calls(self, seat: str) -> None:
        """Its own, or those of the seats that it may be waiting for. A thousand deadlines can pass at once."""
        assert self._rules.settle_calls
        movers = (other for other, status in self._statuses.items() if status == "your_turn")
        suspects = [seat, *(movers if self._waits_for_others(seat) else ())]
        for other in suspects:
            if other not in self._long_calls or self._long_calls[other].done():
                self._long_calls[other] = asyncio.ensure_future(self._rules.settle_calls(other, True))
        await asyncio.wait([self._long_calls[other] for other in suspects])

    def _expire_after(
        self, clock: Countdown, settle: Callable[[], Awaitable[None]], on_expiry: Callable[[], None]
    ) -> None:
        async def expire_unless_refunded() -> None:
            await settle()
            del self._pending[clock]
            if clock.is_running and clock.left <= 0.01:  # a loop's timer may be that early
                on_expiry()

        if clock not in self._pending:
            self._pending[clock] = asyncio.create_task(expire_unless_refunded())

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(min(CHECKPOINT_EVERY, STALL_LIMIT))
            if drafts := self.after_pause() or self.checkpoint():
                self._commit(drafts)
            if self._troubled or "your_turn" in self._statuses.values():
                self._last_turn = now()
            elif now() - self._last_turn >= STALL_LIMIT:
                for seat in self._statuses:
                    if self._rules.turns_only or seat not in self._deadlines:
                        self._time_up[seat].set()
