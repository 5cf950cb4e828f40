"""An event as the fold takes it: only the fields that it uses, each of a known shape.

A line whose fields have those shapes is decoded straight into a `ViewEvent`. docs/performance.md has the gain.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, Literal, Self

import msgspec

from arena.records.events import Event, Json
from arena.records.lines import EventReader
from arena.viewer.fields import NULL, Number, mapping, number, sequence

_RUNTIME = ("floor_", "seat_")


class Grid(msgspec.Struct):
    cells: list[list[str]]
    rows: list[str] = []
    columns: list[str] = []
    shape: Literal["square", "hex"] = "square"


class Book(msgspec.Struct):
    bids: dict[str, Number]
    asks: dict[str, Number]


class Payload(msgspec.Struct, gc=False):
    """Of a payload. What is absent is None, and text is not yet fit to show."""

    text: str | None = None
    place: str | None = None
    game: str | None = None
    places: dict[str, str | None] | None = None
    scores: dict[str, Number | None] | None = None
    cards: dict[str, tuple[str, ...]] | None = None
    bets: dict[str, Number | None] | None = None
    pot: Number | None = None
    net: dict[str, Number | None] | None = None
    asked: list[str] | None = None
    action: msgspec.Raw = NULL
    to: msgspec.Raw = NULL
    players: list[str] | None = None
    stacks: dict[str, Number] | None = None
    blinds: list[Number] | None = None
    grid: Grid | None = None
    diagrams: dict[str, str] | None = None
    book: Book | None = None
    price: Number | None = None
    role: str | None = None
    roles: dict[str, str] | None = None
    said: str | None = None
    channel: str | None = None
    ballots: dict[str, str] | None = None
    winner: str | None = None
    phase: str | None = None

    @property
    def can_be_drawn(self) -> bool:
        neutral = self.text, self.place, self.places, self.scores, self.cards, self.bets, self.pot, self.net
        return neutral.count(None) < len(neutral)

    @property
    def audience(self) -> list[str] | None:
        """The seats that may see the event, or None for all. Few events need it, so `to` is decoded only here."""
        return None if (to := json.loads(bytes(self.to))) is None else list(map(str, sequence(to)))


class ViewEvent(msgspec.Struct, gc=False):
    seq: int
    ts: Number
    type: str
    facts: Payload = msgspec.field(name="payload")
    actor: str = ""
    whole: Json | None = None
    """The payload, if the event is the runtime's word on the floor or a seat. Those are few, and have many fields."""

    @classmethod
    def of(cls, event: Event) -> Self:
        """From fields of any shape."""
        payload = event.payload
        facts = {key: reshape(payload[key]) for key, reshape in _SHAPES.items() if payload.get(key) is not None}
        whole = payload if event.type.startswith(_RUNTIME) else None
        return cls(event.seq, number(event.ts) or 0, event.type, Payload(**facts), event.actor, whole)


class ViewEventReader(EventReader):
    def view_events(self) -> Iterator[ViewEvent]:
        """Of the events that were appended since the last call."""
        decode = msgspec.json.Decoder(ViewEvent).decode
        for line in self.lines():
            try:
                event = decode(line)
            except (ValueError, RecursionError):
                event = None
            if event is None or event.whole is not None or event.type.startswith(_RUNTIME):
                event = ViewEvent.of(self.event(self.parse(line)))
            yield event


def _each(reshape: Callable[[Any], Any]) -> Callable[[Any], dict[str, Any]]:
    return lambda value: {key: reshape(part) for key, part in mapping(value).items()}


def _only(shape: object) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        try:
            return msgspec.convert(value, shape)
        except ValueError:
            return None

    return checked


_SHAPES: dict[str, Callable[[Any], Any]] = {
    **{field.name: _only(field.type) for field in msgspec.structs.fields(Payload)},
    **dict.fromkeys(("text", "place", "game"), str),
    **dict.fromkeys(("scores", "bets", "net"), _each(number)),
    **dict.fromkeys(("action", "to"), lambda value: msgspec.Raw(json.dumps(value).encode())),
    "places": _each(lambda place: None if place is None else str(place)),
    "cards": _each(lambda held: tuple(map(str, sequence(held)))),
    "pot": lambda chips: number(chips) or 0,
    "asked": lambda seats: list(map(str, sequence(seats))),
}
