"""How a floor ended: who played best, how sure that is, and how much was luck. Both screens show these words."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from arena.records.folder import VERIFIER, VERIFIER_OUTPUT
from arena.records.results import FloorResult, SeatResult
from arena.records.skill import Skill
from arena.records.text import one_line, printable
from arena.scoring.places import Measure, certainty, clear_winner, hardly_played, measure, merits
from arena.scoring.spread import MIN_ROUNDS
from arena.viewer.skill import SkillSheet
from arena.viewer.timeline import Seat, Timeline

MAX_OUTPUT = 8000
"""Bytes, from the end of what a verifier printed."""

_EXACT_ROUNDS = (
    f"Where a seat has {MIN_ROUNDS} rounds whose luck is known exactly, only such rounds count for its rank."
)

Figures = dict[str, str]
"""By column."""


@dataclass(frozen=True)
class Standing:
    seat: int
    rank: str
    figures: Figures
    games: dict[str, Figures]
    """Or the steps of a task."""
    error: str
    output: str
    """Of its verifier."""


@dataclass(frozen=True)
class Result:
    headline: str
    sentences: list[str]
    columns: list[str]
    rows: list[Standing]
    """The best player first."""
    part: str
    """What each of a row's `games` is called."""

    def of_one(self, seat: Seat) -> "Result":
        """With nothing that tells of the others."""
        own = [replace(row, rank="") for row in self.rows if row.seat == seat.index]
        columns = [name for row in own for name in row.figures]
        return Result(f"How it ended for {seat.name}", ["To see the ranking, see everything."], columns, own, self.part)


def read_result(floor: FloorResult, sheet: SkillSheet, timeline: Timeline, file: Callable[..., Path | None]) -> Result:
    """`file` finds a file of the run folder."""
    seats, results = {seat.id: seat for seat in timeline.seats}, {result.seat: result for result in floor.results}
    is_ranked, marked = floor.error_category != "provider", hardly_played(floor)
    ranked_by, rows, rank, above = measure(floor), [], 0, None
    for place, (seat_id, merit) in enumerate(merits(floor).items(), 1):
        rank, above = rank if merit == above else place, merit
        if (seat := seats.get(seat_id)) is None:
            continue
        result, totals = results[seat_id], sheet.games.get(seat.index, {})
        games = {one_line(game): _split(own.net, own.skill.total()) for game, own in totals.items() if own.skill.count}
        games = {step: _reward(reward) for step, reward in seat.steps.items()} if floor.task else games
        label = f"{rank}{'*' * (seat_id in marked)}" if is_ranked and merit[0] else "–"
        output = _tail(file(seat_id, VERIFIER, VERIFIER_OUTPUT)) if floor.task else ""
        own_figures = _figures(floor, ranked_by, seat, timeline, sheet)
        rows.append(Standing(seat.index, label, own_figures, games, _error(result), output))
    sentences = [*certainty(floor)] if is_ranked else []
    sentences += [_EXACT_ROUNDS] * (
        bool(floor.skill_per_stake and not floor.task) and any(len(row.games) > 1 for row in rows)
    )
    sentences += ["* It played under a quarter of the rounds of the busiest seat."] * bool(marked)
    if figures := [f"{name.replace('_', ' ')} {round(value, 3):,g}" for name, value in floor.headline.items()]:
        sentences.append(f"Outcomes: {', '.join(figures)}.")
    columns = [*dict.fromkeys(name for row in rows for name in row.figures)]
    return Result(
        one_line(_headline(floor)), [*map(one_line, sentences)], columns, rows, "step" if floor.task else "game"
    )


def _headline(floor: FloorResult) -> str:
    if floor.error_category == "provider":
        return "Nobody is ranked, since a provider failed"
    if floor.state != "finished":
        return f"This floor was {floor.state.replace('failed', 'cut short')}, so its result is partial"
    if failed := [result.seat for result in floor.results if result.verifier_error]:
        return f"The verifier failed for {failed[0] if len(failed) == 1 else f'{len(failed):,} seats'}"
    if floor.task or len(floor.results) < 2:
        return f"The verifier has scored {floor.task}" if floor.task else "The floor has finished"
    if winner := clear_winner(floor):
        return f"{winner} played best"
    return "Too close to tell who played best" if floor.skill_per_stake else "The scores, with luck still in them"


def _figures(floor: FloorResult, ranked_by: Measure, seat: Seat, timeline: Timeline, sheet: SkillSheet) -> Figures:
    if floor.task:
        return _reward(floor.reward.get(seat.id))
    figures = {}
    if floor.skill_per_stake:
        figures[f"Skill per {ranked_by.per}"] = _estimate(ranked_by.by_seat.get(seat.id), ranked_by.unit)
    if roles := floor.roles_of(seat.id):
        figures["Role"] = one_line(", ".join(roles))
    net = None if (score := floor.standings.get(seat.id)) is None else score - floor.starting_bankroll
    if net is not None and seat.index in sheet.final:
        return figures | _split(net, sheet.final[seat.index])
    return figures | {"Net" if floor.skill else timeline.unit.capitalize(): _signed(net)}


def _reward(reward: float | None) -> Figures:
    return {"Reward": "none" if reward is None else f"{reward:g}"}


def _split(net: float, skill: Skill) -> Figures:
    luck = _signed(net - skill.value)
    return {"Rounds": f"{skill.rounds:,}", "Net": _signed(net), "Luck": luck, "Skill": _estimate(skill)}


def _signed(value: float | None) -> str:
    if value is None or not (rounded := round(value, 2 if abs(value) < 1 else 1)):
        return "–" if value is None else "0"
    return f"{rounded:+,.2f}".rstrip("0").removesuffix(".")


def _estimate(skill: Skill | None, unit: str = "") -> str:
    if skill is None or not skill.rounds:
        return "–"
    return f"{_signed(skill.value)}{unit} ± {'?' if skill.stderr is None else _signed(skill.stderr).lstrip('+')}"


def _error(result: SeatResult) -> str:
    verifier = result.verifier_error and f"The verifier failed: {result.verifier_error}"
    return one_line(". ".join(filter(None, [result.error, verifier])))


def _tail(path: Path | None) -> str:
    if path is None:
        return ""
    try:
        with path.open("rb") as output:
            skipped = output.seek(max(0, os.fstat(output.fileno()).st_size - MAX_OUTPUT))
            text = output.read(MAX_OUTPUT).decode(errors="replace")
    except OSError as error:
        return f"{VERIFIER_OUTPUT} cannot be read: {error.strerror}"
    return f"… {skipped:,} bytes before this\n" * bool(skipped) + printable(text.replace("\r\n", "\n")).rstrip()
