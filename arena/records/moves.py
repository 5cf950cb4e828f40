"""Each seat's moves, with the hand that they were made in and the model calls that made them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from arena.records.branches import Branch, Call
from arena.records.episodes import Episode
from arena.records.events import Json
from arena.records.folder import EVENTS, SKILL
from arena.records.lines import EventReader, LineReader

_ROUNDING = 0.0005
"""Seconds by which an event's time may be late."""


class Hand(NamedTuple):
    number: int
    """Among the seat's rounds, from 0."""
    net: float
    skill: float | None


@dataclass
class Move:
    seq: int
    ts: float
    action: Json | None
    best: Json | None
    regret: float | None
    hand: Hand | None = None

    def to_json(self) -> Json:
        return {"seq": self.seq, "action": self.action, "best": self.best, "regret": self.regret}


class Made(NamedTuple):
    move: Move
    call: Call


def moves_of(episode: Episode, seats: dict[str, set[object]]) -> dict[str, list[Move]]:
    """But for the turns that `seats` names for each. A move belongs to the next round that is settled for its seat."""
    rows = LineReader(episode.path / SKILL).read() if (episode.path / SKILL).exists() else ()
    found = {(row.get("kind"), row.get("seq"), row.get("seat")): row for row in rows if row.get("seat") in seats}
    moves: dict[str, list[Move]] = {seat: [] for seat in seats}
    rounds, settled = Counter[str](), Counter[str]()
    for event in EventReader(episode.path / EVENTS).events():
        if event.type == "action_applied" and event.actor in seats:
            if event.payload.get("request_id") not in seats[event.actor]:
                judged = found.get(("decision", event.seq, event.actor), {})
                move = Move(event.seq, event.ts, event.payload.get("action"), judged.get("best"), judged.get("regret"))
                moves[event.actor].append(move)
        elif event.type == "round_settled" and isinstance(nets := event.payload.get("net"), dict):
            for seat in nets.keys() & seats:
                hand = Hand(rounds[seat], nets[seat], found.get(("round", event.seq, seat), {}).get("skill"))
                for move in moves[seat][settled[seat] :]:
                    move.hand = hand
                rounds[seat], settled[seat] = rounds[seat] + 1, len(moves[seat])
    return moves


def by_branch(moves: list[Move], branches: list[Branch]) -> defaultdict[int, list[Made]]:
    """A move is put down to the last call that began before it, side calls apart."""
    calls = [(call, number) for number, branch in enumerate(branches) for call in branch.calls]
    calls = sorted([pair for pair in calls if not pair[0].side] or calls, key=lambda pair: pair[0].started)
    made = defaultdict(list)
    for move in moves:
        if before := bisect_right(calls, move.ts - _ROUNDING, key=lambda pair: pair[0].started):
            call, number = calls[before - 1]
            made[number].append(Made(move, call))
    return made
