"""What a log says about each seat, without replaying it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from arena.errors import InputError
from arena.records.events import Event, Json
from arena.records.folder import EVENTS
from arena.records.lines import EventReader
from arena.records.waits import Waits

COUNTS = ("illegal_moves", "unreadable_replies", "forced_moves")
"""The fields of `seat_counts`."""


def is_shown_from_zero(settings: Json) -> bool:
    """Whether screens take the bankroll off a score. It means nothing in a world that counts points."""
    return settings.get("score_unit") == "points" and "starting_score" not in settings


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
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    setups: dict[str, Json] = field(default_factory=dict)
    """The payload of each `llm` seat's last `seat_setup`."""
    waits: Waits = field(default_factory=Waits)
    last_ts: float = 0
    _ends_at: dict[str, float] = field(default_factory=dict)
    _time_left: dict[str, float | None] = field(default_factory=dict)
    """For a seat whose deadline stands still, in place of `_ends_at`."""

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

    @property
    def starting_score(self) -> float:
        settings = self.opened["settings"]
        start: float = settings.get("starting_score", settings["bankroll"])
        return start

    def time_left(self, seat: str, deadline: float | None) -> float | None:
        """The seat's seconds as of the log's last event, or None if it has no deadline."""
        left = self._ends_at[seat] - self.last_ts if seat in self._ends_at else self._time_left.get(seat, deadline)
        return None if left is None else max(0.0, round(left, 3))

    def add(self, event: Event) -> None:
        self.scores |= event.payload.get("scores") or {}
        self.last_ts = event.ts
        self.waits.add(event)
        match event.type:
            case "floor_resumed":
                self.closed, self._ends_at, self._time_left = {}, {}, dict(event.payload["time_left"])
                for seat in self._time_left:
                    self.statuses[seat].clear()
            case "action_applied":
                self.moves[event.actor] += 1
            case "action_timeout":
                self.timeouts[event.actor] += 1
            case "round_settled":
                self.rounds += 1
            case "seat_status":
                self.statuses[event.actor][event.payload["status"]] = event
                if event.payload.get("ends_at") is not None:
                    self._ends_at[event.actor] = float(event.payload["ends_at"])
            case "floor_deadlines":
                self._ends_at |= event.payload["ends_at"]
                self._time_left |= event.payload["time_left"]
                for seat in event.payload["time_left"]:
                    self._ends_at.pop(seat, None)
            case "seat_counts":
                self.counts[event.actor] = {name: event.payload[name] for name in COUNTS}
            case "seat_setup":
                self.setups[event.actor] = event.payload
            case "seat_verified":
                self.verdicts[event.actor] = event.payload
            case "floor_opened":
                self.opened = event.payload
                self.scores = {card["seat"]: self.starting_score for card in event.payload["roster"]}
            case "floor_closed" | "floor_stopped":
                self.closed = {"state": "finished", **event.payload}
                self.scores |= event.payload.get("standings") or {}
