"""The one fold of events into state. It knows the runtime's events and the neutral fields, and no service."""

from collections import Counter

from arena.records.events import SCENE
from arena.records.text import one_line
from arena.viewer.events import ViewEvent
from arena.viewer.fields import MAX_TEXT, clipped, logged_action_words
from arena.viewer.scenes import Scenes
from arena.viewer.sight import as_seen_by
from arena.viewer.status import Status
from arena.viewer.tables import Tables
from arena.viewer.timeline import LOBBY, NOBODY, NOWHERE, Kind, Place, Seat, Timeline

_KINDS: dict[str, Kind] = {
    "action_applied": "move",
    "round_settled": "round",
    **dict.fromkeys(("action_timeout", "wait_timeout", "seat_sat_out", "seat_left", "floor_stopped"), "trouble"),
    **dict.fromkeys(("floor_opened", "play_started", "clocks_started", "floor_closed"), "note"),
    **dict.fromkeys(("seat_status", "seat_usage", "floor_waiting", "floor_resumed", "seat_verified"), "note"),
    **dict.fromkeys(("seat_counts", "seat_setup", "floor_deadlines", "judge_usage"), "note"),
    **dict.fromkeys(("actor_restarted", "seat_provider_wait"), "trouble"),
}

# Milliseconds for which a replay shows an event before the next at the same place, or of the same seat.
_DWELL: dict[Kind, int] = {"move": 450, "round": 1200, "trouble": 450, "note": 0, "world": 450}
_WALK = 1400
_LETTER = 25
"""What each letter of a speech adds, so that it can be read."""


class Fold:
    """The newest frame may still change when the next event is added. Call `pause` when no more is to be had."""

    def __init__(self, viewer: str | None = None) -> None:
        """With a `viewer`, only what that seat could know is folded."""
        self.timeline = Timeline()
        self.seats: dict[str, Seat] = {}
        self.skipped: Counter[str] = Counter()
        """Events of unknown types that hold no neutral field."""
        self._viewer = viewer
        self._status = Status(self.timeline, self.seats, viewer)
        self._tables = Tables(self.timeline, self.seats)
        self._scenes = Scenes(self.seats, self._tables)
        self._due: list[str] | None = None
        """The seats that the last input asked."""
        self._busy_until: dict[Seat | Place, int] = {}
        self._frame = -1
        self._beat = 0

    def add(self, event: ViewEvent) -> None:
        """A long log spends its time here, so a step that has nothing to do is not called."""
        if self._viewer is not None:
            if (seen := as_seen_by(self._viewer, event)) is None:
                return
            event = seen
        facts, kind, tables = event.facts, _KINDS.get(event.type), self._tables
        if kind is None:
            if facts.text is None and not facts.can_be_drawn:
                self.skipped[one_line(event.type)[:60]] += 1
                return
            if event.type == SCENE and facts.place is not None and self.timeline.frames.ts[-1:] == [event.ts]:
                self._scenes.draw(self._frame, facts, tables.place(facts.place))  # it shows the event before it
                return
        elif self._due and kind != "round":
            self.pause()
        self._frame = frame = self._frame + 1
        if self.timeline.floor.ending.last:  # a resume
            self.timeline.floor.ending.set(frame, None)
        actor = self.seats.get(event.actor)
        if facts.places is not None:
            tables.walk(frame, facts.places)
        if facts.place is None:
            place = self._somewhere(event, kind)
        else:
            place = tables.places.get(facts.place) or tables.place(facts.place)
            if actor and actor.place.last != place.index and facts.places is None:
                tables.put(frame, actor, place)
            if facts.game != place.game.last and facts.game is not None:
                place.game.set(frame, one_line(facts.game))
            if facts.cards is not None or facts.bets is not None or facts.net is not None or facts.pot is not None:
                tables.lay(frame, facts, place)
        if place and (place.scene.last != "cards" or facts.said):
            self._scenes.draw(frame, facts, place)
        if facts.scores:
            self._status.score(frame, facts.scores)
        if kind == "round":
            rounds = self.timeline.floor.rounds
            rounds.repeat(frame, (rounds.last or 0) + 1)
        elif kind:
            if event.whole is not None:
                self._status.follow(frame, event.type, event.whole, actor)
                kind = "trouble" if event.whole.get("error") else kind
            self._follow_turns(event, actor, place)
        self._record(event, kind or "world", actor, place)

    def pause(self) -> None:
        """An input lists the seats that are asked after all that it caused, which may be a showdown and a new deal."""
        for seat_id in self._due or ():
            if seat := self.seats.get(seat_id):
                self._status.asked.add(seat)
                if seat.state.last not in ("starting", "out"):
                    seat.state.set(self._frame, "thinking")
        self._due = None

    def _somewhere(self, event: ViewEvent, kind: Kind | None) -> Place | None:
        """The place of an event that names none."""
        if event.whole is not None or kind not in (None, "move", "round"):
            return None
        if len(self.timeline.places) == 1:
            return self.timeline.places[LOBBY]
        return None if kind == "move" else self._scenes.room

    def _follow_turns(self, event: ViewEvent, actor: Seat | None, place: Place | None) -> None:
        frame, status, asked = self._frame, self._status, event.facts.asked
        if asked is not None:
            status.tells_turns, self._due = True, asked
        is_late = event.type == "action_timeout"
        if not (actor and (is_late or event.type == "action_applied")):
            return
        if (words := logged_action_words(bytes(event.facts.action))) is None:
            return
        actor.move.repeat(frame, f"{words} (out of time)" if is_late else words)
        if actor.state.last == "thinking" and asked == [actor.id] and place not in self._tables.hands:
            self._due = None  # as at every move of a game against the house
        else:
            status.asked.discard(actor)
            if actor.state.last != "out":  # also from `starting`: its first move may be logged before its status
                actor.state.set(frame, status.turn_of(actor))

    def _record(self, event: ViewEvent, kind: Kind, actor: Seat | None, place: Place | None) -> None:
        frames, facts = self.timeline.frames, event.facts
        text, dwell = facts.text or "", _DWELL[kind]
        if event.whole and event.type == "floor_stopped" and (error := event.whole.get("error")):
            text += f" ({error})"
        if len(text) > MAX_TEXT or not text.isprintable():
            text = clipped(text)
        if facts.said:
            dwell += _LETTER * min(len(facts.said), 200)
            self._drop_announcement(actor)
        if place and text and not facts.role:  # a scene shows a role beside its seat
            place.line.repeat(self._frame, self._frame)
        frames.seq.append(event.seq)
        frames.ts.append(event.ts)
        frames.beat.append(self._pace(dwell, place if place and place.index != LOBBY else actor))
        frames.kind.append(kind)
        frames.actor.append(actor.index if actor else NOBODY)
        frames.place.append(place.index if place else NOWHERE)
        frames.text.append(text)

    def _drop_announcement(self, speaker: Seat | None) -> None:
        """The move that makes a speech would only say it twice."""
        if speaker and speaker.move.frames[-1:] == [self._frame - 1]:
            self.timeline.frames.text[-1] = ""

    def _pace(self, dwell: int, stage: Seat | Place | None) -> int:
        """Events keep their order, but each waits only for its own table, so tables play side by side."""
        busy, beat, walkers = self._busy_until, self._beat + 1, self._tables.walkers
        if walkers:
            beat = max(beat, *(busy.get(seat, 0) for seat in walkers))
        if stage and dwell:
            if (free := busy.get(stage, 0)) > beat:
                beat = free
            busy[stage] = beat + (_WALK if walkers else dwell)
        elif dwell:
            beat += dwell // 4
        if walkers:
            busy.update(dict.fromkeys(walkers, beat + _WALK))
            walkers.clear()
        self._beat = beat
        return beat
