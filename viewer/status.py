"""The part of the fold that knows the runtime's events: how the floor and its seats start, wait and end."""

from collections.abc import Mapping
from typing import Any

from arena.records.events import Json
from arena.records.tally import is_shown_from_zero
from arena.records.text import one_line
from arena.records.waits import who_waits
from arena.viewer.colors import seat_color
from arena.viewer.fields import clipped, mapping, number, sequence
from arena.viewer.timeline import LOBBY, Seat, Timeline, Usage

_SCALE = ("bankroll", "starting_score", "score_unit")


class Status:
    def __init__(self, timeline: Timeline, seats: dict[str, Seat], viewer: str | None) -> None:
        self._timeline, self._seats, self._viewer = timeline, seats, viewer
        self.asked: set[Seat] = set()
        self.tells_turns = False
        self._waits: dict[Seat, str] = {}
        self._zero = 0.0
        """The score that is shown as 0."""
        self._is_scored_by_verifier = self._counts_turns_only = False

    def score(self, frame: int, scores: Mapping[str, Any]) -> None:
        for seat_id, value in scores.items():
            if (seat := self._seats.get(seat_id)) and (score := number(value)) is not None:
                seat.score.set(frame, round(score - self._zero, 9) if self._zero else score)

    def turn_of(self, seat: Seat) -> str:
        knows = self.tells_turns and self._viewer in (None, seat.id)
        return "thinking" if seat in self.asked else "waiting" if knows else "playing"

    def follow(self, frame: int, kind: str, payload: Json, actor: Seat | None) -> None:
        floor = self._timeline.floor
        match kind:
            case "floor_opened":
                self._open(frame, payload)
            case "seat_usage" if actor:
                totals = (number(payload.get(key)) for key in ("llm_calls", "total_tokens", "cost_usd"))
                actor.usage.set(frame, Usage(*totals))
            case "seat_counts" if actor:
                illegal, unreadable = (number(payload.get(key)) or 0 for key in ("illegal_moves", "unreadable_replies"))
                actor.faults.set(frame, (illegal, unreadable) if illegal or unreadable else None)
            case "seat_provider_wait" if actor:
                self._wait(frame, actor, clipped(str(payload.get("reason"))) if payload.get("waiting") else None)
            case "floor_deadlines" if not self._counts_turns_only:  # one that stands still has no moment to count to
                moments = filter(None, map(number, mapping(payload.get("ends_at")).values()))
                floor.ends_at.set(frame, None if payload.get("time_left") else max(moments, default=None))
            case "seat_verified" if actor:
                self._verify(frame, actor, payload)
            case "seat_status" if actor:
                self._change_status(frame, actor, payload)
            case "seat_sat_out" | "seat_left" if actor:
                actor.state.set(frame, "out")
            case "floor_closed" | "floor_stopped":
                self.score(frame, {} if self._is_scored_by_verifier else mapping(payload.get("standings")))
                floor.ending.set(frame, one_line(payload.get("state") or "finished"))
                for seat in self._timeline.seats:
                    seat.state.set(frame, "out")
                    if self._viewer not in (None, seat.id):  # how its agent ended is not known
                        seat.outcome.set(frame, floor.ending.last)
                self._end_waits(frame)
            case "floor_resumed":
                self._end_waits(frame)
                floor.ends_at.set(frame, None)
                for seat_id in mapping(payload.get("time_left")):
                    if resumed := self._seats.get(seat_id):
                        self._change_status(frame, resumed, {"status": "starting"})

    def _open(self, frame: int, payload: Json) -> None:
        timeline, settings = self._timeline, mapping(payload.get("settings"))
        timeline.service = one_line(payload.get("service") or "")
        aliases = mapping(payload.get("aliases"))
        self._counts_turns_only = settings.get("deadline_clock") == "turns"
        self._choose_scale(settings)
        for card in map(mapping, sequence(payload.get("roster"))):
            if isinstance(seat_id := card.get("seat"), str) and seat_id not in self._seats:
                agent, model = (one_line(card.get(key) or "") for key in ("agent", "model"))
                index, alias = len(self._seats), one_line(aliases.get(seat_id, ""))
                seat = Seat(index, seat_id, one_line(seat_id), seat_color(index), agent, model, alias)
                self._seats[seat_id] = seat
                timeline.seats.append(seat)
                if self._viewer in (None, seat_id) and not self._is_scored_by_verifier:
                    seat.score.set(frame, timeline.start)
                self._change_status(frame, seat, {"status": "starting"})
                seat.place.set(frame, LOBBY)

    def _choose_scale(self, settings: Json) -> None:
        timeline = self._timeline
        timeline.scale = {name: settings[name] for name in _SCALE if name in settings}
        timeline.start = number(settings.get("starting_score", settings.get("bankroll")))
        timeline.unit = one_line(settings.get("score_unit") or timeline.unit)[:20]
        if settings.get("task") and timeline.start == 0:  # with no service, the verifier's is the only score
            timeline.unit, self._is_scored_by_verifier = "reward", True
        elif is_shown_from_zero(settings):
            self._zero, timeline.start = timeline.start or 0, 0

    def _verify(self, frame: int, seat: Seat, payload: Json) -> None:
        if self._is_scored_by_verifier:
            self.score(frame, {seat.id: mapping(payload.get("rewards")).get("reward")})
        steps = map(mapping, sequence(payload.get("steps")))
        seat.steps = {one_line(step.get("name")): number(mapping(step.get("rewards")).get("reward")) for step in steps}
        if error := payload.get("error"):
            seat.outcome.set(frame, "no score")
            seat.error.set(frame, clipped(f"The verifier failed: {error}"))

    def _wait(self, frame: int, seat: Seat, reason: str | None) -> None:
        seat.wait.set(frame, reason)
        self._waits.pop(seat, None)
        self._waits |= {seat: reason} if reason else {}
        line = who_waits((own.name, why) for own, why in self._waits.items())
        self._timeline.floor.waits.set(frame, line or None)

    def _end_waits(self, frame: int) -> None:
        for seat in list(self._waits):
            self._wait(frame, seat, None)

    def _change_status(self, frame: int, seat: Seat, payload: Json) -> None:
        ends_at = self._timeline.floor.ends_at
        match payload.get("status"):
            case "starting":
                seat.state.set(frame, "starting" if self._viewer in (None, seat.id) else "playing")
                seat.outcome.set(frame, None)
                seat.error.set(frame, None)
            case "playing":
                if seat.state.last == "starting":
                    seat.state.set(frame, self.turn_of(seat))
                deadline = None if self._counts_turns_only else number(payload.get("ends_at"))
                if deadline and deadline > (ends_at.last or 0):
                    ends_at.set(frame, deadline)
            case "ended":
                seat.state.set(frame, "out")
                seat.outcome.set(frame, one_line(payload.get("outcome") or "finished"))
                seat.error.set(frame, clipped(str(payload.get("error") or "")) or None)
