"""What skill.jsonl and floor.json add to a timeline once play has ended."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import msgspec

from arena.records.lines import LineReader
from arena.records.skill import Skill
from arena.records.text import one_line
from arena.viewer.fields import NO_ACTION, Number, logged_action_words
from arena.viewer.timeline import Seat, Track

SMALLEST_MISTAKE = 0.005
"""In chips: a smaller regret would be shown as 0.00."""


class Mistake(NamedTuple):
    frame: int
    game: str
    action: str
    best: str
    regret: float


@dataclass
class SkillSheet:
    """Everything is by seat index."""

    final: dict[int, Skill] = field(default_factory=dict)
    running: defaultdict[int, Track[float]] = field(default_factory=lambda: defaultdict(Track))
    mistakes: defaultdict[int, list[Mistake]] = field(default_factory=lambda: defaultdict(list))
    """Costliest first."""

    def at(self, seat: Seat, frame: int) -> float | None:
        return (self.running[seat.index].at(frame) or 0.0) if seat.index in self.final else None


class _Row(msgspec.Struct, gc=False):
    seq: int
    seat: str
    game: str = ""
    skill: Number | None = None
    regret: Number = 0
    action: msgspec.Raw = NO_ACTION
    best: msgspec.Raw = NO_ACTION


def read_skill(final: Mapping[str, Skill], rows: LineReader, seats: Mapping[str, Seat], seqs: list[int]) -> SkillSheet:
    sheet = SkillSheet({seats[seat].index: skill for seat, skill in final.items() if seat in seats and skill.rounds})
    decode = msgspec.json.Decoder(_Row).decode
    for line in rows.lines():
        try:
            row = decode(line)
        except (ValueError, RecursionError):
            rows.parse(line)  # a line that is no JSON is damage, and a row of another shape is only left out
            continue
        if row.skill is None and row.regret < SMALLEST_MISTAKE:
            continue
        if (seat := seats.get(row.seat)) is None or (frame := bisect_left(seqs, row.seq)) == len(seqs):
            continue
        if row.skill is not None:
            track = sheet.running[seat.index]
            track.set(frame, round((track.last or 0) + row.skill, 6))
        else:
            action, best = logged_action_words(bytes(row.action)) or "", logged_action_words(bytes(row.best)) or ""
            sheet.mistakes[seat.index].append(Mistake(frame, one_line(row.game), action, best, row.regret))
    for mistakes in sheet.mistakes.values():
        mistakes.sort(key=attrgetter("regret"), reverse=True)
    return sheet
