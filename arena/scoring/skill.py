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
    events = iter(events)
    if not world.measures_skill or (opened := next(events, None)) is None:
        return None
    try:
        replay = Replay(opened, world, seed)
        replay.referee.world.appraising = True
        skills = {seat: Spread() for seat in replay.referee.seats}
        due: deque[tuple[int, Luck | Regret]] = deque()
        for event in events:
            replay.follow(event)
            due.extend(sorted(replay.referee.take_appraisals(event.seq), key=lambda entry: entry[0]))
            while due and due[0][0] == event.seq:  # so no row is written for an event that a cut log lacks
                _, finding = due.popleft()
                write_row(_row(event.seq, finding))
                if isinstance(finding, Luck):
                    skills[finding.seat].add(finding.net - finding.luck)
    except Divergence as divergence:
        raise FloorError(f"skill cannot be measured, as the log does not replay: {divergence}") from None
    return {seat: spread.total() for seat, spread in skills.items()}


def _row(seq: int, finding: Luck | Regret) -> Json:
    row: Json = {"seq": seq, "seat": finding.seat, "game": finding.game}
    if isinstance(finding, Luck):
        luck = tidy(finding.luck)
        row |= {"net": finding.net, "luck": luck, "skill": tidy(finding.net - luck)}
        row |= {"exposure": finding.exposure and tidy(finding.exposure)}
        return {"kind": "round", **row, "stake": finding.stake, "exact": finding.exact}
    moves = {"action": finding.action.to_json(), "best": finding.best.to_json()}
    return {"kind": "decision", **row, **moves, "regret": tidy(finding.regret)}
