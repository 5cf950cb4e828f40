"""The part of the fold that knows boards, order books and conversations."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from arena.records.text import one_line, printable
from arena.viewer.events import Grid, Payload
from arena.viewer.fields import MAX_TEXT, clipped
from arena.viewer.tables import Tables
from arena.viewer.timeline import Board, Orders, Place, Remark, Scene, Seat

MAX_SIDE = 64
MAX_WORD = 60
_NAMED = 6
_ALIAS = re.compile(r"\bplayer[- ](\d+)\b", re.IGNORECASE)
"""As models write one."""
_RANKS: dict[Scene | None, int] = {None: 0, "talk": 1, "cards": 2, "board": 3, "market": 3}
"""A place's scene gives way only to a higher one. Every scene also shows what is said there."""


class Scenes:
    def __init__(self, seats: dict[str, Seat], tables: Tables) -> None:
        self._seats, self._tables = seats, tables
        self.room: Place | None = None
        """Where seats last had roles or talked. What the world says without a place, it says there."""

    def draw(self, frame: int, facts: Payload, place: Place) -> None:
        if facts.net is None and (facts.grid or facts.diagrams or facts.book or facts.roles):
            self._tables.begin_round(frame, place)
        if facts.grid:
            self._choose(frame, place, "board")
            place.grid.set(frame, _board(facts.grid, place.grid.last))
        for holder, text in (facts.diagrams or {}).items():
            self._choose(frame, place, "board")
            (self._seats.get(holder) or place).diagram.set(frame, printable(text[:MAX_TEXT].expandtabs()).strip("\n"))
        if facts.book:
            self._choose(frame, place, "market")
            place.book.set(frame, (_orders(facts.book.bids, -1), _orders(facts.book.asks, 1)))
        if facts.price is not None:
            place.price.repeat(frame, facts.price)
        if facts.phase:
            place.phase.set(frame, _word(facts.phase))
        roles = dict.fromkeys(facts.audience or (), facts.role) if facts.role else facts.roles or {}
        for seat_id, role in roles.items():
            if seat := self._seats.get(seat_id):
                seat.role.set(frame, _word(role))
        if roles or facts.said or facts.ballots is not None:
            self._choose(frame, place, "talk")
            self.room = place if place.scene.last in ("talk", "market") else self.room
        if remark := self._remark(facts, place):
            place.remark.repeat(frame, remark)

    def _choose(self, frame: int, place: Place, scene: Scene) -> None:
        if _RANKS[scene] > _RANKS[place.scene.last]:
            place.scene.set(frame, scene)

    def _remark(self, facts: Payload, place: Place) -> Remark | None:
        if not facts.text or not (place.scene.last or facts.phase):
            return None
        audience = self._audience(facts, self._tables.present[place])
        if facts.said:
            return Remark("speech", audience, clipped(one_line(self._with_names(facts.said))))
        if facts.ballots is not None:
            voters = defaultdict(list)
            for voter, candidate in facts.ballots.items():
                voters[_word(candidate)].append(_word(voter))
            tally = sorted(((name, tuple(own)) for name, own in voters.items()), key=lambda entry: -len(entry[1]))
            result = f"{_word(facts.winner)} is chosen" if facts.winner else "Nobody is chosen"
            return Remark("votes", audience, result, tuple(tally))
        if facts.phase:
            return Remark("phase", audience, clipped(facts.text))
        return Remark("secret", audience, clipped(facts.text)) if audience else None

    @cached_property
    def _names(self) -> dict[str, str]:
        return {seat.alias: seat.name for seat in self._seats.values() if seat.alias}

    def _with_names(self, speech: str) -> str:
        """The log keeps a speech as it was sent, but the rest of the screen knows a seat by its id."""
        return _ALIAS.sub(lambda found: self._names.get(f"player-{found[1]}", found[0]), speech)

    def _audience(self, facts: Payload, present: Collection[Seat]) -> str:
        hearers = facts.audience
        if not hearers or {seat.id for seat in present}.issubset(hearers):
            return ""
        more = f" and {len(hearers) - _NAMED:,} more" if len(hearers) > _NAMED else ""
        channel = "only" if facts.channel in (None, "all") else f"{_word(facts.channel)}:"
        return f"{channel} {', '.join(map(_word, hearers[:_NAMED]))}{more}"


def _word(text: object) -> str:
    return one_line(text)[:MAX_WORD]


def _orders(prices: dict[str, float], sign: int) -> Orders:
    return tuple(sorted(((one_line(name), price) for name, price in prices.items()), key=lambda order: sign * order[1]))


def _board(grid: Grid, before: Board | None) -> Board:
    rows = grid.cells[:MAX_SIDE]
    width = min(max(map(len, rows), default=0), MAX_SIDE)

    def padded(words: list[str], length: int) -> list[str]:
        return [one_line(word)[:8] for word in words[:length]] + [""] * (length - len(words))

    cells = [padded(row, width) for row in rows]
    changed = [
        (row, column)
        for row, (now, then) in enumerate(zip(cells, before.cells if before else (), strict=False))
        for column, (text, earlier) in enumerate(zip(now, then, strict=False))
        if text != earlier
    ]
    return Board(cells, padded(grid.rows, len(rows)), padded(grid.columns, width), grid.shape, changed)
