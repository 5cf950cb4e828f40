"""What a log says about each seat, without replaying it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from arena.errors import InputError
from arena.records.events import Event, Json
from arena.records.folder import EVENTS
from arena.records.lines import EventReader


@dataclass
class Tally:
    opened: Json = field(default_factory=dict)
    """The payload of `floor_opened`."""
    closed: Json = field(default_factory=dict)
    """The payload of `floor_closed` or `floor_stopped`, with a `state`."""
    scores: dict[str, float] = field(default_factory=dict)
    moves: Counter[str] = field(default_factory=Counter)
    timeouts: Counter[str] = field(default_factory=Counter)
    rounds: int = 0
    statuses: defaultdict[str, dict[str, Event]] = field(default_factory=lambda: defaultdict(dict))
    """Each seat's last `seat_status` of each kind."""
    verdicts: dict[str, Json] = field(default_factory=dict)
    """The payload of each seat's `seat_verified`."""
    last_ts: float = 0
    _carried: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, folder: Path) -> Self:
        tally = cls()
        for event in EventReader(folder / EVENTS).events() if (folder / EVENTS).exists() else ():
            try:
                tally.add(event)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"{folder / EVENTS}: event {event.seq} is no {event.type} as arena writes it"
                ) from None
        return tally

    def time_left(self, seat: str, deadline: float) -> float:
        """The seat's seconds, as of the log's last event."""
        if playing := self.statuses[seat].get("playing"):
            return max(0.0, round(float(playing.payload["ends_at"]) - self.last_ts, 3))
        return self._carried.get(seat, deadline)

    def add(self, event: Event) -> None:
        self.scores |= event.payload.get("scores") or {}
        self.last_ts = event.ts
        match event.type:
            case "floor_resumed":
                self.closed, self._carried = {}, event.payload["time_left"]
                for seat in self._carried:
                    self.statuses[seat].clear()
            case "action_applied":
                self.moves[event.actor] += 1
            case "action_timeout":
                self.timeouts[event.actor] += 1
            case "round_settled":
                self.rounds += 1
            case "seat_status":
                self.statuses[event.actor][event.payload["status"]] = event
            case "seat_verified":
                self.verdicts[event.actor] = event.payload
            case "floor_opened":
                self.opened = event.payload
                self.scores = {card["seat"]: event.payload["settings"]["bankroll"] for card in event.payload["roster"]}
            case "floor_closed" | "floor_stopped":
                self.closed = {"state": "finished", **event.payload}
                self.scores |= event.payload.get("standings") or {}
