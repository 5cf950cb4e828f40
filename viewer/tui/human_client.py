"""A person's side of the turn contract. It knows only what that seat is told, so it has nothing else to leak."""

import asyncio
import time
from contextlib import suppress

from arena.agents.client import TurnClient
from arena.records.events import Event, Json
from arena.viewer.events import ViewEvent
from arena.viewer.fold import Fold
from arena.viewer.timeline import Timeline

_WAIT = 20
_OWN_TURN_POLL = 0.25


class HumanClient:
    def __init__(self, client: TurnClient, seat_id: str, floor: Timeline) -> None:
        """Of `floor`, only the seats' names and the scale of scores are taken."""
        self._client, self._fold = client, Fold()
        aliases = {seat.id: seat.alias for seat in floor.seats if seat.alias}
        names = sorted(aliases.values()) or [seat.id for seat in floor.seats]  # the roster's order would tell
        opening = {"roster": [{"seat": name} for name in names], "settings": floor.scale}
        self._fold.add(ViewEvent.of(Event(-1, time.time(), "floor_opened", "", opening, "")))
        self.timeline, self.seat = self._fold.timeline, self._fold.seats[aliases.get(seat_id, seat_id)]
        self.turn: Json = {"status": "waiting", "request_id": None, "observation": {}, "legal_actions": []}
        self.asked_at = time.time()
        self._seen = -1
        self._moved = asyncio.Event()

    async def follow(self) -> None:
        """Keep `turn` and `timeline` fresh until the seat's play is over."""
        while self.turn["status"] != "done":
            self._moved.clear()
            turn = await self._client.observe(_WAIT if self._seen >= 0 else 0, since=self._seen)
            for event in turn["events"]:
                self._seen = event["seq"]
                told = Event(event["seq"], time.time(), event["type"], event["actor"], event["payload"], "")
                self._fold.add(ViewEvent.of(told))
            if turn["request_id"] != self.turn["request_id"]:
                self.asked_at = time.time()
            self.turn = turn
            if turn["status"] == "your_turn" or self._seen < 0:  # then the turn server answers at once
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._moved.wait(), _OWN_TURN_POLL)

    async def send(self, request_id: object, action: Json) -> str | None:
        """Returns why the move was refused, if it was."""
        answer = await self._client.act(request_id, action)
        self._moved.set()
        return None if answer["ok"] else str(answer["error"])
