"""The usual statistics of a poker player, counted from a log."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from arena.records.events import Event
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.poker.base import Poker
from arena.services.worlds.casino.poker.small import SmallPoker

_RAISES = {"bet", "raise"}
_MOVES = {*_RAISES, "check", "call", "fold"}
_MADE_FOR_IT = ("action_timeout", "move_forced")


def is_poker(game: str | None) -> bool:
    return isinstance(GAMES.get(game or ""), Poker)


def has_one_street(game: str | None) -> bool:
    return isinstance(rules := GAMES.get(game or ""), SmallPoker) and len(rules.bet_sizes) == 1


def count_hands(events: Iterable[Event]) -> dict[str, Counter[str]]:
    """For each player, these counts over the hands that were settled:

    `forced`, the hands in which a move was made for it, which count for nothing else; `hands`, the others; `chances`,
    those in which it had a move on the first street; `voluntary` and `raised`, those in which it then called or
    raised, and raised; `flops`, those in which it saw a shared card; `showdowns`, and of them those `won` or split;
    and its `raises` (with bets) and `calls` after the first street. A game's only street counts as a later one too.
    """
    counts, hands = defaultdict[str, Counter[str]](Counter), dict[str, _Hand]()
    for event in events:
        place = event.payload.get("place", "")
        if event.type == "hand_started":
            hands[place] = _Hand(has_one_street(event.payload.get("game")))
        elif place in hands and event.type == "round_settled":
            hand = hands.pop(place)
            for seat in event.payload["net"]:
                counts[seat].update(hand.counts(seat, event))
        elif place in hands:
            hands[place].follow(event)
    return counts


@dataclass
class _Hand:
    has_one_street: bool
    first: list[tuple[str, str]] = field(default_factory=list)
    later: list[tuple[str, str]] = field(default_factory=list)
    """The seat and the verb of each move, on the first street and on the others."""
    has_board: bool = False
    forced: set[str] = field(default_factory=set)

    def follow(self, event: Event) -> None:
        verb = (event.payload.get("action") or {}).get("verb")
        if event.type == "cards_dealt" and "board" in event.payload["cards"]:
            self.has_board = True
        elif event.type in _MADE_FOR_IT:
            self.forced.add(event.actor)
        elif event.type == "action_applied" and verb in _MOVES:
            (self.later if self.has_board else self.first).append((event.actor, verb))

    def counts(self, seat: str, settled: Event) -> dict[str, int]:
        if seat in self.forced:
            return {"forced": 1}
        first = [verb for actor, verb in self.first if actor == seat]
        later = first if self.has_one_street else [verb for actor, verb in self.later if actor == seat]
        has_shown = bool(settled.payload["cards"].get(seat))
        facts = {
            "hands": 1,
            "chances": bool(first),
            "voluntary": "call" in first or not _RAISES.isdisjoint(first),
            "raised": not _RAISES.isdisjoint(first),
            "flops": self.has_one_street or (self.has_board and "fold" not in first),
            "showdowns": has_shown,
            "won": has_shown and settled.payload["net"][seat] >= 0,
            "raises": sum(verb in _RAISES for verb in later),
            "calls": later.count("call"),
        }
        return {name: int(count) for name, count in facts.items()}
