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
from arena.scoring.spread import Spread
from arena.viewer.fields import NULL, Number, logged_action_words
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
class GameTotal:
    """One seat's rounds of one game."""

    net: float = 0
    skill: Spread = field(default_factory=Spread)
    is_judged: bool = False
    """Whether the game tells the best move."""


@dataclass
class SkillSheet:
    """Everything is by seat index."""

    final: dict[int, Skill] = field(default_factory=dict)
    running: defaultdict[int, Track[float]] = field(default_factory=lambda: defaultdict(Track))
    mistakes: defaultdict[int, list[Mistake]] = field(default_factory=lambda: defaultdict(list))
    """Costliest first."""
    games: defaultdict[int, dict[str, GameTotal]] = field(default_factory=lambda: defaultdict(dict))

    def at(self, seat: Seat, frame: int) -> float | None:
        return (self.running[seat.index].at(frame) or 0.0) if seat.index in self.final else None

    def about_mistakes(self, seat: Seat, unit: str, is_live: bool) -> list[str]:
        """What a list of the seat's mistakes covers, and what it does not."""
        if not (games := self.games.get(seat.index)):
            return ["Mistakes are found when play ends." if is_live else "This seat's moves are not judged."]
        sentences = []
        if found := self.mistakes.get(seat.index):
            total = sum(mistake.regret for mistake in found)
            sentences.append(f"{_count(len(found), 'mistake')} gave up {total:,.2f} {unit} in expectation.")
        elif judged := [one_line(game) for game, total in games.items() if total.is_judged]:
            sentences.append(f"It made no mistake at {', '.join(judged)}.")
        if unjudged := [(one_line(game), total.skill.count) for game, total in games.items() if not total.is_judged]:
            which = ", ".join(f"{game} ({_count(rounds, 'round')})" for game, rounds in unjudged)
            sentences.append(f"Its moves at {which} are not judged, since no single best move is known there.")
        return sentences


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class _Row(msgspec.Struct, gc=False):
    seq: int
    seat: str
    game: str = ""
    net: Number = 0
    skill: Number | None = None
    regret: Number = 0
    action: msgspec.Raw = NULL
    best: msgspec.Raw = NULL


def read_skill(
    final: Mapping[str, Skill], rows: LineReader | None, seats: Mapping[str, Seat], seqs: list[int]
) -> SkillSheet:
    sheet = SkillSheet({seats[seat].index: skill for seat, skill in final.items() if seat in seats and skill.rounds})
    decode = msgspec.json.Decoder(_Row).decode
    if rows is None:
        return sheet
    for line in rows.lines():
        try:
            row = decode(line)
        except (ValueError, RecursionError):
            rows.parse(line)  # a line that is no JSON is damage, and a row of another shape is only left out
            continue
        if (seat := seats.get(row.seat)) is None:
            continue
        games = sheet.games[seat.index]
        total = games.get(row.game) or games.setdefault(row.game, GameTotal())
        if row.skill is None:
            total.is_judged = True
            if row.regret < SMALLEST_MISTAKE:
                continue
        if (frame := bisect_left(seqs, row.seq)) == len(seqs):
            continue
        if row.skill is not None:
            total.net += row.net
            total.skill.add(row.skill)
            track = sheet.running[seat.index]
            track.set(frame, round((track.last or 0) + row.skill, 6))
        else:
            action, best = logged_action_words(bytes(row.action)) or "", logged_action_words(bytes(row.best)) or ""
            sheet.mistakes[seat.index].append(Mistake(frame, one_line(row.game), action, best, row.regret))
    for mistakes in sheet.mistakes.values():
        mistakes.sort(key=attrgetter("regret"), reverse=True)
    return sheet
