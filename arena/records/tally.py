"""What a log says about each seat, without replaying it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from arena.records.events import Event, Json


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

    def add(self, event: Event) -> None:
        self.scores |= event.payload.get("scores") or {}
        match event.type:
            case "action_applied":
                self.moves[event.actor] += 1
            case "action_timeout":
                self.timeouts[event.actor] += 1
            case "round_settled":
                self.rounds += 1
            case "seat_status":
                self.statuses[event.actor][event.payload["status"]] = event
            case "floor_opened":
                self.opened = event.payload
                self.scores = {card["seat"]: event.payload["settings"]["bankroll"] for card in event.payload["roster"]}
            case "floor_closed" | "floor_stopped":
                self.closed = {"state": "finished", **event.payload}
                self.scores |= event.payload.get("standings") or {}
