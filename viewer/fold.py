"""The one fold of events into state. It knows the runtime's events and the neutral fields, and no service."""

from collections import Counter, defaultdict

from arena.records.events import Event, Json
from arena.records.text import one_line
from arena.viewer.colors import seat_color
from arena.viewer.fields import action_words, cards, mapping, number, sequence
from arena.viewer.timeline import LOBBY, NOBODY, NOWHERE, Kind, Place, Seat, Timeline, Usage

MAX_TEXT = 1000

_KINDS: dict[str, Kind] = {
    "action_applied": "move",
    "round_settled": "round",
    **dict.fromkeys(("action_timeout", "wait_timeout", "seat_sat_out", "seat_left", "floor_stopped"), "trouble"),
    **dict.fromkeys(("floor_opened", "play_started", "clocks_started", "floor_closed"), "note"),
    **dict.fromkeys(("seat_status", "seat_usage", "floor_waiting", "floor_resumed", "seat_verified"), "note"),
    "actor_restarted": "trouble",
}
_NEUTRAL = frozenset({"text", "place", "places", "scores", "cards", "bets", "pot", "net"})

# Milliseconds for which a replay shows an event before the next at the same place, or of the same seat.
_DWELL: dict[Kind, int] = {"move": 450, "round": 1200, "trouble": 450, "note": 0, "world": 450}
_WALK = 1400


class Fold:
    def __init__(self) -> None:
        self.timeline = Timeline()
        self.seats: dict[str, Seat] = {}
        self.skipped: Counter[str] = Counter()
        """Events of unknown types that hold no neutral field."""
        self._places = {"lobby": self.timeline.places[LOBBY]}
        self._present: defaultdict[Place, set[Seat]] = defaultdict(set)
        self._settled: set[Place] = set()
        self._asked: set[Seat] = set()
        self._tells_turns = self._is_verified = False
        self._busy_until: dict[Seat | Place, int] = {}
        self._walkers: list[Seat] = []
        self._frame = -1
        self._beat = 0

    def add(self, event: Event) -> None:
        payload, kind = event.payload, _KINDS.get(event.type)
        if kind is None and _NEUTRAL.isdisjoint(payload):
            self.skipped[one_line(event.type)[:60]] += 1
            return
        self._frame += 1
        if self.timeline.floor.ending.last:  # a resume
            self.timeline.floor.ending.set(self._frame, None)
        if event.type == "floor_opened":
            self._open(payload)
        actor = self.seats.get(event.actor)
        place = self._place(payload["place"]) if payload.get("place") is not None else None
        self._walk(payload, actor, place)
        if place:
            self._lay(payload, place)
        if "scores" in payload:
            self._score(payload["scores"])
        if kind:
            self._follow_runtime(event, actor)
        if kind == "note" and payload.get("error"):
            kind = "trouble"
        self._record(event, kind or "world", actor, place)

    def _open(self, payload: Json) -> None:
        timeline = self.timeline
        timeline.service = one_line(payload.get("service") or "")
        timeline.start = number(mapping(payload.get("settings")).get("bankroll"))
        for card in map(mapping, sequence(payload.get("roster"))):
            if isinstance(seat_id := card.get("seat"), str) and seat_id not in self.seats:
                index, agent, model = (
                    len(self.seats),
                    one_line(card.get("agent") or ""),
                    one_line(card.get("model") or ""),
                )
                self.seats[seat_id] = seat = Seat(index, seat_id, one_line(seat_id), seat_color(index), agent, model)
                timeline.seats.append(seat)
                seat.score.set(self._frame, timeline.start)
                seat.state.set(self._frame, "starting")
                seat.place.set(self._frame, LOBBY)

    def _place(self, name: object) -> Place:
        if (place := self._places.get(key := str(name))) is None:
            self._places[key] = place = Place(len(self._places), one_line(key))
            self.timeline.places.append(place)
        return place

    def _walk(self, payload: Json, actor: Seat | None, place: Place | None) -> None:
        if "places" in payload:
            for seat_id, name in mapping(payload["places"]).items():
                if seat := self.seats.get(seat_id):
                    self._put(seat, None if name is None else self._place(name))
                    if name is None:
                        seat.state.set(self._frame, "out")
        elif place:
            if actor and actor.place.last != place.index:
                self._put(actor, place)
            for key in ("cards", "bets", "net"):
                if key in payload:
                    for seat_id in mapping(payload[key]):
                        if (seat := self.seats.get(seat_id)) and seat.place.last != place.index:
                            self._put(seat, place)

    def _put(self, seat: Seat, place: Place | None) -> None:
        if (before := seat.place.last) == (index := place.index if place else None):
            return
        seat.place.set(self._frame, index)
        self._walkers.append(seat)
        self._empty_hands(seat)
        if before is not None:
            left = self.timeline.places[before]
            self._present[left].discard(seat)
            if not self._present[left]:
                self._clean(left)
                left.result.set(self._frame, None)
        if place:
            self._present[place].add(seat)

    def _lay(self, payload: Json, place: Place) -> None:
        """Cards and chips."""
        frame, seats = self._frame, self.seats
        if "game" in payload and payload["game"] != place.game.last:
            place.game.set(frame, one_line(payload["game"] or ""))
        if place in self._settled and ("cards" in payload or "bets" in payload or "pot" in payload):
            self._clean(place)
        if "cards" in payload:
            for holder, held in mapping(payload["cards"]).items():
                if seat := seats.get(holder):
                    seat.cards.set(frame, cards(held))
                else:
                    place.board.set(frame, {**(place.board.last or {}), one_line(holder): cards(held)})
        if "bets" in payload:
            for seat_id, chips in mapping(payload["bets"]).items():
                if seat := seats.get(seat_id):
                    seat.bet.set(frame, number(chips) or None)
        if "pot" in payload:
            place.pot.set(frame, number(payload["pot"]) or None)
        if "net" in payload:
            for seat_id, chips in mapping(payload["net"]).items():
                if seat := seats.get(seat_id):
                    seat.net.repeat(frame, number(chips))
            place.result.set(frame, frame)
            self._settled.add(place)

    def _clean(self, place: Place) -> None:
        self._settled.discard(place)
        place.board.set(self._frame, None)
        place.pot.set(self._frame, None)
        for seat in self._present[place]:
            self._empty_hands(seat)

    def _empty_hands(self, seat: Seat) -> None:
        seat.cards.set(self._frame, None)
        seat.bet.set(self._frame, None)
        seat.net.set(self._frame, None)

    def _score(self, scores: object) -> None:
        for seat_id, value in mapping(scores).items():
            if (seat := self.seats.get(seat_id)) and (score := number(value)) is not None:
                seat.score.set(self._frame, score)

    def _follow_runtime(self, event: Event, actor: Seat | None) -> None:
        frame, payload, floor = self._frame, event.payload, self.timeline.floor
        moved = None
        match event.type:
            case "action_applied" | "action_timeout" if actor and payload.get("action") is not None:
                late = " (out of time)" if event.type == "action_timeout" else ""
                actor.move.repeat(frame, action_words(payload["action"]) + late)
                self._asked.discard(moved := actor)
                if actor.state.last == "starting":  # its first move may be logged before its status
                    actor.state.set(frame, "playing")
            case "round_settled":
                floor.rounds.set(frame, (floor.rounds.last or 0) + 1)
            case "seat_usage" if actor:
                totals = (number(payload.get(key)) for key in ("llm_calls", "total_tokens", "cost_usd"))
                actor.usage.set(frame, Usage(*totals))
            case "seat_verified" if actor and self.timeline.start == 0:  # with no service, this is the only score
                self._score({event.actor: mapping(payload.get("rewards")).get("reward")})
                self._is_verified = True
            case "seat_status" if actor:
                self._change_status(actor, payload)
            case "seat_sat_out" | "seat_left" if actor:
                actor.state.set(frame, "out")
            case "floor_closed" | "floor_stopped":
                self._score(None if self._is_verified else payload.get("standings"))
                floor.ending.set(frame, one_line(payload.get("state") or "finished"))
                for seat in self.timeline.seats:
                    seat.state.set(frame, "out")
            case "floor_resumed":
                floor.ends_at.set(frame, None)
                for seat_id in mapping(payload.get("time_left")):
                    if resumed := self.seats.get(seat_id):
                        self._change_status(resumed, {"status": "starting"})
        if "asked" in payload:
            self._tells_turns = True
            for seat_id in sequence(payload["asked"]):
                if asked := self.seats.get(str(seat_id)):
                    self._asked.add(asked)
                    self._show_turn(asked)
        if moved:
            self._show_turn(moved)

    def _change_status(self, seat: Seat, payload: Json) -> None:
        frame, ends_at = self._frame, self.timeline.floor.ends_at
        match payload.get("status"):
            case "starting":
                seat.state.set(frame, "starting")
                seat.outcome.set(frame, None)
                seat.error.set(frame, None)
            case "playing":
                if seat.state.last == "starting":
                    seat.state.set(frame, self._turn_of(seat))
                if (deadline := number(payload.get("ends_at"))) and deadline > (ends_at.last or 0):
                    ends_at.set(frame, deadline)
            case "ended":
                seat.state.set(frame, "out")
                seat.outcome.set(frame, one_line(payload.get("outcome") or "finished"))
                seat.error.set(frame, one_line(payload.get("error") or "")[:MAX_TEXT] or None)

    def _show_turn(self, seat: Seat) -> None:
        if seat.state.last not in ("starting", "out"):
            seat.state.set(self._frame, self._turn_of(seat))

    def _turn_of(self, seat: Seat) -> str:
        return "thinking" if seat in self._asked else "waiting" if self._tells_turns else "playing"

    def _record(self, event: Event, kind: Kind, actor: Seat | None, place: Place | None) -> None:
        frames, text = self.timeline.frames, one_line(event.payload.get("text") or "")
        if event.type == "floor_stopped" and (error := event.payload.get("error")):
            text += f" ({one_line(error)})"
        if place and text:
            place.line.set(self._frame, self._frame)
        frames.seq.append(event.seq)
        frames.ts.append(number(event.ts) or 0)
        frames.beat.append(self._pace(_DWELL[kind], place if place and place.index != LOBBY else actor))
        frames.kind.append(kind)
        frames.actor.append(actor.index if actor else NOBODY)
        frames.place.append(place.index if place else NOWHERE)
        frames.text.append(text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…")

    def _pace(self, dwell: int, stage: Seat | Place | None) -> int:
        """Events keep their order, but each waits only for its own table, so tables play side by side."""
        busy, beat = self._busy_until, self._beat + 1
        if self._walkers:
            beat = max(beat, *(busy.get(seat, 0) for seat in self._walkers))
        if stage and dwell:
            beat = max(beat, busy.get(stage, 0))
            busy[stage] = beat + (_WALK if self._walkers else dwell)
        elif dwell:
            beat += dwell // 4
        if self._walkers:
            busy.update(dict.fromkeys(self._walkers, beat + _WALK))
            self._walkers = []
        self._beat = beat
        return beat
