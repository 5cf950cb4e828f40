"""What the commands that plan a job do with the plan."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from arena.cli.output import note, print_json, say, wrapped
from arena.plan.forecast import THINKING_TOKENS, bills, detectable_gap
from arena.plan.job import JobPlan
from arena.ranking.leaderboard import POINTS, unit_of

_MOST_NAMED = 12


def start_job(plan: JobPlan, flags: Mapping[str, Any], resume: Path | None = None) -> None:
    cautions = dict.fromkeys(caution for _, floor in plan.floors for caution in floor.cautions)
    for warning in (*plan.notices, *cautions):
        note(f"warning: {warning}")
    for skipped in plan.skipped:
        note(f"warning: the task {skipped.task} is skipped: {skipped.reason}")
    if not flags["dry_run"]:
        from arena.cli.play_job import play_job

        raise typer.Exit(play_job(plan, as_json=flags["as_json"], resume=resume))
    for_a_program = flags["as_json"] or not sys.stdout.isatty()
    say(_summary(plan), stderr=for_a_program)
    if for_a_program:
        fields = {"name", "example", "game", "task", "seats"}
        print_json([cell.model_dump(include=fields) for cell, _ in plan.floors], indent=None)


def _summary(plan: JobPlan) -> str:
    seated = {(seat.entry, seat.id) for _, floor in plan.floors for seat in floor.seats if seat.entry in plan.agents}
    seats = Counter(entry for entry, _ in seated)
    played = Counter(cell.task or cell.game or plan.name for cell, _ in plan.floors)
    sets = len({cell.example for cell, _ in plan.floors})
    hands = " or ".join(dict.fromkeys(f"{floor.config.hands:,}" for _, floor in plan.floors if floor.config.hands))
    at_most = "at most " * bool(plan.config.until)
    is_tournament = plan.kind == "tournament"
    facts = {
        "Agents": [name if n == 1 else f"{name} ({n:,} seats)" for name, n in sorted(seats.items())],
        "Games" if is_tournament else "Tasks": [f"{name} ({n:,} floor{'s' * (n > 1)})" for name, n in played.items()],
        "Skipped": [skipped.task for skipped in plan.skipped],
        "Floors": [
            f"{at_most}{len(plan.floors):,}{' more' * bool(plan.extends)}",
            *[f"in {sets:,} duplicate set{'s' * (sets > 1)}"] * is_tournament,
        ],
        "Hands": [f"{hands} for each seat on each floor"] if hands else [],
        "House": list(dict.fromkeys(game.house for game in plan.games if game.house)),
    }
    lines = []
    for label, items in facts.items():
        more = [f"and {len(items) - _MOST_NAMED:,} more"] if items[_MOST_NAMED:] else []
        lines += [wrapped(f"{label + ':':9}{', '.join(items[:_MOST_NAMED] + more)}", 9)] if items else []
    lines += [wrapped(f"{label:9}{text}", 9) for label, text in (_forecast(plan) if is_tournament else ())]
    lines += [wrapped(f"Missing: {problem}", 9) for problem in plan.missing_keys or ["nothing"]]
    return "\n".join(lines)


def _forecast(plan: JobPlan) -> Iterator[tuple[str, str]]:
    if (owed := bills(plan)) is None:
        yield "Calls:", "unknown, since bots cannot try this service beforehand"
    elif not owed:
        yield "Calls:", "none, so it costs nothing"
    else:
        yield "Calls:", f"about {_rounded(sum(bill.calls for bill in owed.values())):,.0f}"
        prices = [bill.dollars for bill in owed.values() if bill.dollars]
        total = _dollars([sum(side) for side in zip(*prices, strict=True)]) if prices else "unknown"
        total += " for the models that have a price" * (0 < len(prices) < len(owed))
        thinking = f", from short replies to {THINKING_TOKENS:,} tokens of thinking in each call"
        yield "Cost:", total + thinking * bool(prices)
        for name, bill in list(owed.items())[:_MOST_NAMED]:
            cost = _dollars(bill.dollars) if bill.dollars else "with no known price"
            rough = "; a rough guess, since it has prompts of its own" * bill.is_rough
            yield "", f"{name}: {_rounded(bill.calls):,.0f} calls, {cost}{rough}"
    if gap := detectable_gap(plan):
        units = POINTS if plan.config.suite else unit_of(cell.unit for cell, _ in plan.floors)
        units = "in mean reward" if units == "reward" else units
        yield "Detects:", f"a gap of about {_rounded(gap):,g} {units} between ordinary players, four times in five"
    elif len(plan.agents) > 1:
        yield "Detects:", "unknown; that takes two sets of each game, and a world that says how its scores spread"


def _dollars(ends: list[float]) -> str:
    return " to ".join(f"${_rounded(end):,.2f}" if end >= 0.01 else "under $0.01" for end in ends)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
