"""The part of the turn contract that is the same for every service: events, waiting, repeats and failure."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena.clock import now
from arena.errors import FloorError, MoveError, StaleMove
from arena.records.encoding import to_json
from arena.records.events import Draft, Event, Json
from arena.records.journal import Journal
from arena.records.results import Outcome
from arena.services.turn_server.clocks import ClockRules, Clocks
from arena.world.actions import Action, match_action
from arena.world.inbox import Inbox, deliver
from arena.world.names import Names
from arena.world.referee import NOTES

KEPT_ANSWERS = 16


class Answer(NamedTuple):
    status: int
    body: bytes


@dataclass
class _Seat:
    inbox: Inbox = field(default_factory=Inbox)
    moves: int = 0
    answers: deque[tuple[object, object, Answer | None]] = field(default_factory=lambda: deque(maxlen=KEPT_ANSWERS))
    """The answer is None for a move from before a restart."""
    ending: Outcome | None = None
    """Set if the seat was taken out of play before the rules ended it."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    turn_changed: asyncio.Event = field(default_factory=asyncio.Event)
    """As `changed`, but not for an event."""
    moving: asyncio.Lock = field(default_factory=asyncio.Lock)


class Host(ABC):
    """Stands between the turn server and a service, and is the only writer of the journal."""

    def __init__(
        self, seats: Iterable[str], journal: Journal, clock_rules: ClockRules, names: Names | None = None
    ) -> None:
        self.journal, self.names = journal, names or Names()
        self.failure: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.clocks = Clocks(clock_rules, self._time_out, self._note)
        self._seats = {seat: _Seat() for seat in seats}
        self._inboxes = {self.names.alias(seat): own.inbox for seat, own in self._seats.items()}
        self._halted = False

    @abstractmethod
    async def prepare(self) -> float | None:
        """Get the service ready, and return the score that seats start with if it names one. It logs nothing."""

    @abstractmethod
    def begin(self) -> None:
        """Let seats move."""

    @abstractmethod
    def _time_out(self, seat: str) -> None:
        """The seat's turn clock has run out."""

    @abstractmethod
    async def _remove(self, seat: str, reason: Outcome) -> None:
        """Commit a `seat_left`, and let nobody wait for the seat."""

    @abstractmethod
    async def standings(self) -> dict[str, float]: ...

    @abstractmethod
    async def outcomes(self) -> Json: ...

    @abstractmethod
    async def release(self) -> None:
        """Keep what the service has recorded, and end it."""

    @abstractmethod
    async def _look(self, seat: str) -> Json:
        """An observation, but for its events."""

    @abstractmethod
    async def _move(self, seat: str, request_id: object, action: object) -> None:
        """Apply and commit a move, or raise a `MoveError`."""

    def info(self, seat: str, topic: str) -> Json | None:
        return None

    async def own_admin(self, route: str) -> Json | None:
        """What an outside service itself answers there."""
        return None

    async def ending(self, seat: str) -> Outcome | None:
        """How the seat's play has ended, if it has."""
        if (ending := self._seats[seat].ending) or self.failure.done():
            return ending or "interrupted"
        return "finished" if (await self._look(seat))["done"] else "interrupted" if self._halted else None

    async def dismiss(self, seat: str, reason: Outcome) -> Outcome:
        """Refuse the seat from now on. Returns how its play ended, which is `reason` unless it was over already."""
        async with self._seats[seat].moving:
            if not (ending := await self.ending(seat)):
                await self._remove(seat, reason)
            return ending or reason

    async def observe(self, seat: str, wait: float = 0, since: int | None = None, for_turn: bool = False) -> str:
        """As JSON. With `for_turn`, no event ends the wait."""
        own = self._seats[seat]
        # Without `since` only what arrives from now on ends a wait, or a seat that cannot move would spin.
        known = math.inf if for_turn else own.inbox.newest if since is None else since
        until = now() + wait
        while True:
            turn = await self._look(seat)
            if self._halted:
                turn |= {"status": "done", "done": True, "request_id": None, "legal_actions": []}
            if turn["status"] in ("your_turn", "done") or own.inbox.newest > known or now() >= until:
                events, missed = own.inbox.read(since)
                turn["moves"] = own.moves
                if alias := self.names.aliases.get(seat):
                    turn["alias"] = alias
                if missed:
                    turn["missed_events"] = missed
                return f'{to_json(turn)[:-1]}, "events": [{", ".join(events)}]}}'
            (change := own.turn_changed if for_turn else own.changed).clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(until - now()):
                    await change.wait()

    async def act(self, seat: str, request_id: object, action: object) -> Answer:
        own = self._seats[seat]
        if await self.clocks.is_out_of_time(seat):
            await self.dismiss(seat, "timeout")
        async with own.moving:
            try:
                if self._halted:
                    raise StaleMove("the floor has closed")
                await self._move(seat, request_id, action)
            except MoveError as refusal:
                if stale := isinstance(refusal, StaleMove):
                    for old_id, old_action, answer in own.answers:
                        if old_id == request_id and (old_action == action if answer else _fits(action, old_action)):
                            return answer or await self._accepted(seat)
                return await self.refusal(seat, 409 if stale else 422, str(refusal))
            answer = await self._accepted(seat)
            own.answers.append((request_id, action, answer))
            return answer

    async def refusal(self, seat: str, status: int, error: str) -> Answer:
        body = f'{{"ok": false, "error": {to_json(error)}, "next": {await self.observe(seat)}}}'
        return Answer(status, body.encode())

    def commit(self, drafts: Sequence[Draft], heard: Sequence[Draft] | None = None) -> None:
        """Journal events, and only then let seats hear of them. `heard` has them under the seats' aliases."""
        try:
            events = self.journal.append([*self.clocks.after_pause(), *drafts])
        except FloorError as error:
            raise self.fail(str(error)) from None
        for event in events:
            self._absorb(event)
        self._deliver(drafts if heard is None else heard)

    def _note(self, drafts: list[Draft]) -> None:
        with suppress(FloorError):  # `failure` carries it to the supervisor
            self.commit(drafts)

    def _absorb(self, event: Event) -> None:
        """All that a host knows of its seats comes through here and `_deliver`, live or after a restart."""
        payload = event.payload
        match event.type:
            case "action_applied":
                self._seats[event.actor].moves += 1
            case "seat_left" | "seat_sat_out":
                self._seats[event.actor].ending = payload.get("reason", "idle")
                self._wake(event.actor)
        if event.type in NOTES:
            self.clocks.absorb(event)

    def _deliver(self, drafts: Sequence[Draft]) -> None:
        for alias in deliver(drafts, self._inboxes):
            self._seats[self.names.real(alias)].changed.set()

    async def _accepted(self, seat: str) -> Answer:
        return Answer(200, f'{{"ok": true, "next": {await self.observe(seat)}}}'.encode())

    def halt(self) -> None:
        """No move and no clock changes the world after this."""
        self._halted = True
        self.clocks.stop()
        for seat in self._seats:
            self._wake(seat)

    def fail(self, reason: str) -> FloorError:
        self.halt()
        if not self.failure.done():
            self.failure.set_result(reason)
        return FloorError(reason)

    def _wake(self, seat: str) -> None:
        self._seats[seat].changed.set()
        self._seats[seat].turn_changed.set()


def _fits(sent: object, logged: Any) -> bool:
    """The journal holds a move with its omitted arguments filled in."""
    try:
        match_action(sent, [Action(logged["verb"], logged["args"])])
    except MoveError:
        return False
    return True
