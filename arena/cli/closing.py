"""The table that ends a run."""

import shlex

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from arena.cli.output import console, printable
from arena.records.results import FloorResult, SeatResult
from arena.records.run import Run

_OUTCOME_STYLES = {"finished": "", "error": "red"}


def print_closing(run: Run) -> None:
    floor = run.floor
    table = _table(floor)
    # Wider than the terminal rather than cut: a seat's id and its numbers must be whole.
    wide = Console(markup=False, highlight=False, emoji=False, width=1000)
    wide.print(table)
    if any(_hardly_played(floor, result) for result in floor.results):
        console.print("* hardly played: under a quarter of the rounds of the busiest seat", soft_wrap=True)
    for result in floor.results:
        if result.caution:
            console.print(result.caution, style="yellow", soft_wrap=True)
        if result.error:
            console.print(printable(f"{result.seat}: {result.error}"), style="red", soft_wrap=True)
    folder = printable(shlex.quote(str(run.path)))
    if floor.state != "finished":
        console.print(f"This floor was {floor.state.replace('failed', 'cut short')}; these are the standings so far.")
        if next(run.events()).payload["world"]:
            console.print(f"Resume:  arena resume {folder}", soft_wrap=True)
    console.print(f"Watch:   arena watch {folder}\nReplay:  arena view {folder}", soft_wrap=True)


def _table(floor: FloorResult) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    skilled = ["skill"] if floor.skill else []
    for name in ("rank", "seat", "chips", "reward", *skilled, "moves", "outcome", "tokens", "cost"):
        table.add_column(name, justify="left" if name in ("seat", "outcome") else "right", no_wrap=True)
    rank, above = 0, None
    for place, result in enumerate(sorted(floor.results, key=lambda r: -floor.standings.get(r.seat, 0)), 1):
        chips, reward = floor.standings.get(result.seat), floor.reward.get(result.seat)
        rank, above = rank if chips == above and rank else place, chips
        table.add_row(
            str(rank),
            printable(result.seat) + (" *" if _hardly_played(floor, result) else ""),
            "-" if chips is None else f"{chips:,.2f}",
            "-" if reward is None else Text(f"{reward:+,.2f}", "green" if reward > 0 else "red" if reward < 0 else ""),
            *([_skill(floor, result.seat)] if skilled else []),
            f"{result.moves:,}",
            Text(result.outcome, _OUTCOME_STYLES.get(result.outcome, "yellow")),
            "-" if result.total_tokens is None else f"{result.total_tokens:,}",
            "-" if result.cost_usd is None else f"${result.cost_usd:,.4f}",
        )
    return table


def _skill(floor: FloorResult, seat: str) -> str:
    if (skill := floor.skill.get(seat)) is None or not skill.rounds:
        return "-"
    return f"{skill.value:+,.1f} ± {'?' if skill.stderr is None else f'{skill.stderr:,.1f}'}"


def _hardly_played(floor: FloorResult, result: SeatResult) -> bool:
    """Such a seat lost little because it risked little, so its place says nothing."""
    most = max((skill.rounds for skill in floor.skill.values()), default=0)
    own = floor.skill.get(result.seat)
    return 4 * (own.rounds if own else 0) < most
