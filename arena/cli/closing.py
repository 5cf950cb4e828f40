"""The table that ends a run."""

import shlex
from collections.abc import Iterator

from rich.text import Text

from arena.cli.columns import Row, figure, print_table
from arena.cli.output import say, wrapped
from arena.records.events import Json
from arena.records.results import FloorResult, illegal_rate
from arena.records.run import Run
from arena.records.skill import Skill
from arena.records.tally import is_shown_from_zero
from arena.scoring.places import certainty, hardly_played, measure, merits

_OUTCOME_STYLES = {"finished": "", "error": "red"}


def print_closing(run: Run) -> None:
    floor, opened = run.floor, next(run.events()).payload
    print_table(list(_rows(floor, opened["settings"])), "seat", words=["outcome", "role"])
    if figures := [f"{name} {round(value, 3):,g}" for name, value in floor.headline.items()]:
        say(wrapped(", ".join(figures)))
    if hardly_played(floor):
        say("* hardly played: under a quarter of the rounds of the busiest seat")
    if floor.error_category != "provider":
        for sentence in certainty(floor):
            say(wrapped(sentence))
    for result in floor.results:
        if rate := illegal_rate([result]):
            say(wrapped(f"{result.seat}: {rate:.0%} of its tries at a move were illegal or unreadable"))
        if (waited := result.provider_wait_sec or 0) >= 1:
            say(wrapped(f"{result.seat} waited {waited:,.0f} s for its provider, with its clocks stopped"))
        if result.caution:
            say(wrapped(result.caution), "yellow")
        if result.error:
            say(wrapped(f"{result.seat}: {result.error}"), "red")
    folder = shlex.quote(str(run.path))
    if floor.state != "finished":
        say(f"This floor was {floor.state.replace('failed', 'cut short')}; these are the standings so far.")
        if opened["world"]:
            say(f"Resume:  arena resume {folder}")
    say(f"Watch:   arena watch {folder}\nReplay:  arena view {folder}")


def _rows(floor: FloorResult, settings: Json) -> Iterator[Row]:
    unit = settings.get("score_unit", "chips")
    zero = floor.starting_bankroll if is_shown_from_zero(settings) else 0
    scores = {seat: score - zero for seat, score in floor.standings.items()}
    has_scores = floor.starting_bankroll != zero or floor.reward_mode == "coop"
    metered = any(result.raw or result.total_tokens for result in floor.results)
    has_faults = metered or any(result.illegal_moves for result in floor.results)
    has_roles = any(floor.roles_of(result.seat) for result in floor.results)
    results, marked = {result.seat: result for result in floor.results}, hardly_played(floor)
    ranked_by, rank, above = measure(floor), 0, None
    for place, (seat, merit) in enumerate(merits(floor).items(), 1):
        result, reward = results[seat], floor.reward.get(seat)
        rank, above = rank if merit == above else place, merit
        faults = {"illegal": figure(result.illegal_moves), "unreadable": figure(result.unreadable_replies)}
        merit_shown = {f"skill per {ranked_by.per}": _skill(ranked_by.by_seat.get(seat), ranked_by.unit)}
        yield {
            "rank": "-" if floor.error_category == "provider" else str(rank),
            "seat": result.seat + (" *" if seat in marked else ""),
            **(merit_shown if floor.skill_per_stake else {}),
            **({"role": ", ".join(floor.roles_of(result.seat))} if has_roles else {}),
            **({"chips" if unit == "chips" else "score": figure(scores.get(seat), ",.2f")} if has_scores else {}),
            "reward": Text(figure(reward, "+,.2f"), "" if not reward else "green" if reward > 0 else "red"),
            **({"skill": _skill(floor.skill.get(seat))} if floor.skill and not floor.skill_per_stake else {}),
            "moves": figure(result.moves),
            **(faults if has_faults else {}),
            "outcome": Text(result.outcome, _OUTCOME_STYLES.get(result.outcome, "yellow")),
            **(
                {"tokens": figure(result.total_tokens), "cost": figure(result.cost_usd, ",.4f", "$")} if metered else {}
            ),
        }


def _skill(skill: Skill | None, unit: str = "") -> str:
    if skill is None or not skill.rounds:
        return "-"
    return f"{skill.value:+,.1f}{unit} ± {'?' if skill.stderr is None else f'{skill.stderr:,.1f}'}"
