"""The decisions that cost a seat something, each with its kind and with what the seat could see."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.records.events import Event, Json
from arena.services.worlds.casino.cards import DECK, FACE_DOWN, spell
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.house.blackjack import Blackjack
from arena.services.worlds.casino.house.blackjack_points import points, total

NO_MOVE = "no move (out of time, or gone)"
_LEAST = 1e-6
"""In chips. A smaller regret is rounding."""


class Mistake(NamedTuple):
    seat: str
    kind: str
    chips: float
    round: int
    """The seat's, from 1."""
    situation: str


def find_mistakes(events: Iterable[Event], rows: Iterable[Json]) -> Iterator[Mistake]:
    """`rows` are those of skill.jsonl."""
    costly = defaultdict(list)
    for row in rows:
        if row["kind"] == "decision" and row["regret"] > _LEAST:
            costly[row["seq"]].append(row)
    tables, rounds = defaultdict[str, _Table](_Table), defaultdict[str, int](int)
    for event in events:
        payload, table = event.payload, tables[str(event.payload.get("place"))]
        for row in costly.get(event.seq, ()):
            seat = row["seat"]
            if (event.type, event.actor) == ("action_applied", seat):
                kind, seen = _kind(row["action"], row["best"]), table.seen_by(seat, row["game"])
                yield Mistake(seat, kind, row["regret"], rounds[seat] + 1, _situation(seen, row["action"], row["best"]))
            else:
                yield Mistake(seat, NO_MOVE, row["regret"], rounds[seat] + 1, "")
        if event.type != "round_settled":
            table.follow(event)
            continue
        for seat, net in payload.get("net", {}).items():
            rounds[seat] += 1
            if payload.get("game") in GAMES and str(payload.get("text")).startswith(f"{seat} forfeits "):
                yield Mistake(seat, NO_MOVE, -net, rounds[seat], "")
        del tables[str(payload.get("place"))]


def _kind(action: Json, best: Json) -> str:
    if action["verb"] != best["verb"]:
        return f"{action['verb']} where {best['verb']} was best"
    if action["verb"] == "hold" and "cards" in action["args"].keys() & best["args"]:
        surplus = len(action["args"]["cards"]) - len(best["args"]["cards"])
        return f"hold {'too many' if surplus > 0 else 'too few' if surplus else 'the wrong'} cards"
    return f"{action['verb']} with the wrong choice"


def _situation(seen: str, action: Json, best: Json) -> str:
    if action["verb"] != best["verb"]:
        return seen
    return "; ".join(filter(None, (seen, f"chose {_choice(action)} instead of {_choice(best)}")))


def _choice(action: Json) -> str:
    parts = (" ".join(map(str, value)) if isinstance(value, list) else str(value) for value in action["args"].values())
    return " ".join(parts) or "none"


@dataclass
class _Table:
    """One round, by the neutral fields of its events."""

    deals: list[Json] = field(default_factory=list)
    betting: list[str] = field(default_factory=list)
    is_poker: bool = False

    def follow(self, event: Event) -> None:
        self.is_poker |= event.type == "hand_started"
        if isinstance(cards := event.payload.get("cards"), dict):
            self.deals.append(event.payload)
        if self.is_poker and event.payload.get("action"):
            self.betting.append(event.payload["action"]["verb"])
        elif self.is_poker and cards and "board" in cards:
            self.betting.append("/")

    def seen_by(self, seat: str, game: str) -> str:
        shown = (deal["cards"] for deal in self.deals if deal.get("to") is None or seat in deal["to"])
        hands = {holder: held for cards in shown for holder, held in cards.items() if isinstance(held, list)}
        hands = {holder: [str(card) for card in held if card != FACE_DOWN] for holder, held in hands.items()}
        own = hands.pop(seat, [])
        count = f" ({total(points(own))})" if isinstance(GAMES.get(game), Blackjack) and {*own} <= {*DECK} else ""
        parts = [f"had {spell(own)}{count}"] if own else []
        parts += [f"{holder} {spell(held)}" for holder, held in hands.items() if held]
        if self.is_poker:
            parts.append(f"after {' '.join(self.betting)}" if self.betting else "first to act")
        return ", ".join(parts)
