"""Skill: a seat's reward with the luck taken out, from a replay of the log. docs/scoring.md gives the method."""

from collections import deque
from collections.abc import Callable, Iterable

from arena.errors import FloorError
from arena.records.events import Event, Json
from arena.records.skill import Skill
from arena.scoring.spread import Spread, tidy
from arena.world.appraisal import Luck, Regret
from arena.world.base import World
from arena.world.replay import Divergence, Replay


def measure_skill(
    events: Iterable[Event], world: type[World], seed: str, write_row: Callable[[Json], None]
) -> dict[str, Skill] | None:
    """Every seat's skill, or None in a world that has none. `write_row` gets the rows of skill.jsonl in order."""
    if not world.measures_skill:
        return None
    meter = SkillMeter(world, seed, write_row)
    for event in events:
        meter.add(event)
    return meter.totals()


class SkillMeter:
    def __init__(self, world: type[World], seed: str, write_row: Callable[[Json], None]) -> None:
        self._world, self._seed, self._write_row = world, seed, write_row
        self._replay: Replay | None = None
        self._due: deque[tuple[int, Luck | Regret]] = deque()

    def add(self, event: Event) -> None:
        try:
            if not self._replay:
                return self._open(event)
            if self._replay.follow(event):
                self._due.extend(sorted(self._replay.referee.take_appraisals(event.seq), key=lambda entry: entry[0]))
        except Divergence as divergence:
            raise FloorError(f"skill cannot be measured, as the log does not replay: {divergence}") from None
        while self._due and self._due[0][0] == event.seq:  # so no row is written for an event that a cut log lacks
            _, finding = self._due.popleft()
            self._write_row(_row(event.seq, finding))
            if isinstance(finding, Luck):
                self._skills[finding.seat].add(finding.net - finding.luck)
        return None

    def totals(self) -> dict[str, Skill] | None:
        return {seat: spread.total() for seat, spread in self._skills.items()} if self._replay else None

    def _open(self, opened: Event) -> None:
        self._replay = Replay(opened, self._world, self._seed)
        self._replay.referee.world.appraising = True
        self._skills = {seat: Spread() for seat in self._replay.referee.seats}


def _row(seq: int, finding: Luck | Regret) -> Json:
    row: Json = {"seq": seq, "seat": finding.seat, "game": finding.game}
    if isinstance(finding, Luck):
        luck = tidy(finding.luck)
        row |= {"net": finding.net, "luck": luck, "skill": tidy(finding.net - luck)}
        row |= {"exposure": finding.exposure and tidy(finding.exposure)}
        return {"kind": "round", **row, "stake": finding.stake, "exact": finding.exact}
    moves = {"action": finding.action.to_json(), "best": finding.best.to_json()}
    return {"kind": "decision", **row, **moves, "regret": tidy(finding.regret)}
