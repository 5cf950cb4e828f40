"""The part of the fold that knows who is where, and which cards and chips lie there."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping

from arena.records.text import one_line
from arena.viewer.events import Payload
from arena.viewer.hand import Hand
from arena.viewer.timeline import LOBBY, Place, Seat, Timeline

MAX_CARDS = 60
GUEST_COLOR = "#c3cae0"


class Tables:
    def __init__(self, timeline: Timeline, seats: dict[str, Seat]) -> None:
        self._timeline, self._seats = timeline, seats
        self.places = {"lobby": timeline.places[LOBBY]}
        self.present: defaultdict[Place, set[Seat]] = defaultdict(set)
        self.hands: dict[Place, Hand] = {}
        self.walkers: list[Seat] = []
        """Those who have changed their place since the list was last emptied."""
        self._guests: defaultdict[Place, dict[str, Seat]] = defaultdict(dict)
        self._settled: set[Place] = set()

    def place(self, name: str) -> Place:
        if (place := self.places.get(name)) is None:
            self.places[name] = place = Place(len(self.places), one_line(name))
            self._timeline.places.append(place)
        return place

    def walk(self, frame: int, places: dict[str, str | None]) -> None:
        for seat_id, name in places.items():
            if seat := self._seats.get(seat_id):
                self.put(frame, seat, None if name is None else self.place(name))
                if name is None:
                    seat.state.set(frame, "out")

    def put(self, frame: int, seat: Seat, place: Place | None) -> None:
        if (before := seat.place.last) == (index := place.index if place else None):
            return
        seat.place.set(frame, index)
        self.walkers.append(seat)
        for track in (seat.cards, seat.bet, seat.net, seat.stack, seat.position, seat.chair):
            track.set(frame, None)
        if before is not None:
            left = self._timeline.places[before]
            self.present[left].discard(seat)
            if not self.present[left]:
                self._clean(frame, left)
                left.result.set(frame, None)
        if place:
            self.present[place].add(seat)

    def lay(self, frame: int, facts: Payload, place: Place) -> None:
        """For an event with cards, bets, a pot or a result. The seats that it names come to the place."""
        cards, bets, net = facts.cards, facts.bets, facts.net
        seats: Mapping[str, Seat] = self._seats
        if facts.places is None:
            for seat_ids in (cards, bets, net):
                if seat_ids:
                    for seat_id in seat_ids:
                        if (seat := seats.get(seat_id)) and seat.place.last != place.index:
                            self.put(frame, seat, place)
        if cards is not None or bets is not None or facts.pot is not None:
            if place in self._settled:
                self._clean(frame, place)
            if place.scene.last is None and not (facts.role or facts.roles):
                place.scene.set(frame, "cards")
                if bets is not None and self._timeline.unit == "score":  # a log that names no unit
                    self._timeline.unit = "chips"
        if facts.stacks is not None:
            self._start_hand(frame, facts, place)
        if (hand := self.hands.get(place)) and place in self._guests:
            seats = ChainMap(self._seats, self._guests[place])
        if cards:
            for holder, held in cards.items():
                if len(held) > MAX_CARDS or not "".join(held).isprintable():
                    held = tuple(map(one_line, held[:MAX_CARDS]))
                if seat := seats.get(holder):
                    seat.cards.set(frame, held)
                else:
                    name = holder if holder.isprintable() else one_line(holder)
                    place.board.set(frame, {**(place.board.last or {}), name: held})
        if bets:
            for seat_id, chips in bets.items():
                if seat := seats.get(seat_id):
                    seat.bet.set(frame, chips or None)
        if hand:
            hand.follow(frame, _by_seat(bets, seats), facts.pot if facts.stacks is None else None)
        elif facts.pot is not None:
            place.pot.set(frame, facts.pot or None)
        if net is not None:
            for seat_id, chips in net.items():
                if seat := seats.get(seat_id):
                    seat.net.repeat(frame, chips)
            if hand:
                self.hands.pop(place).settle(frame, _by_seat(net, seats))
            place.result.repeat(frame, frame)
            self._settled.add(place)

    def begin_round(self, frame: int, place: Place) -> None:
        """Clear away the last round, if it has ended."""
        if place in self._settled:
            self._clean(frame, place)
            place.grid.set(frame, None)

    def _start_hand(self, frame: int, facts: Payload, place: Place) -> None:
        stacks = facts.stacks or {}
        if players := [name for name in facts.players or () if name in stacks]:
            by_seat = {self._seats.get(name) or self._guest(frame, name, place): stacks[name] for name in players}
            self.hands[place] = Hand(frame, place, by_seat, facts.pot or 0, bool(facts.blinds))

    def _guest(self, frame: int, name: str, place: Place) -> Seat:
        if name not in (guests := self._guests[place]):
            guests[name] = Seat(len(self._timeline.guests), name, one_line(name), GUEST_COLOR, "", "")
            self._timeline.guests.append(guests[name])
            guests[name].place.set(frame, place.index)
        return guests[name]

    def _clean(self, frame: int, place: Place) -> None:
        """A long log comes here for every round, so what is empty already is not set."""
        self._settled.discard(place)
        place.board.set(frame, None)
        if place.pot.last is not None:
            place.pot.set(frame, None)
            self.hands.pop(place, None)
        guests = self._guests.get(place)
        for seat in (*self.present[place], *guests.values()) if guests else self.present[place]:
            seat.cards.set(frame, None)
            seat.bet.set(frame, None)
            seat.net.set(frame, None)
            if seat.role.last is not None:
                seat.role.set(frame, None)


def _by_seat(chips: dict[str, float | None] | None, seats: Mapping[str, Seat]) -> dict[Seat, float]:
    return {seats[name]: amount or 0 for name, amount in (chips or {}).items() if name in seats}
