"""What skill.jsonl and floor.json add to a timeline once play has ended."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.records.events import Json
from arena.records.skill import Skill
from arena.records.text import one_line
from arena.viewer.fields import action_words, number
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


def read_skill(
    final: Mapping[str, Skill], rows: Iterable[Json], seats: Mapping[str, Seat], seqs: list[int]
) -> SkillSheet:
    sheet = SkillSheet({seats[seat].index: skill for seat, skill in final.items() if seat in seats and skill.rounds})
    for row in rows:
        skill, regret = number(row.get("skill")), number(row.get("regret")) or 0
        if skill is None and regret < SMALLEST_MISTAKE:
            continue
        if (seat := seats.get(str(row.get("seat")))) is None or (seq := number(row.get("seq"))) is None:
            continue
        if (frame := bisect_left(seqs, seq)) == len(seqs):
            continue
        if skill is not None:
            track = sheet.running[seat.index]
            track.set(frame, round((track.last or 0) + skill, 6))
        else:
            action, best = action_words(row.get("action")), action_words(row.get("best"))
            sheet.mistakes[seat.index].append(Mistake(frame, one_line(row.get("game", "")), action, best, regret))
    for mistakes in sheet.mistakes.values():
        mistakes.sort(key=lambda mistake: -mistake.regret)
    return sheet
