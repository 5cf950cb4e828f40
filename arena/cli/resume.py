"""`arena resume`."""

from pathlib import Path
from typing import Annotated

import typer


def resume(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a floor that was stopped or killed.")],
    no_tui: Annotated[bool, typer.Option("--no-tui", help="Print plain progress lines.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print floor.json and nothing else.")] = False,
) -> None:
    """Play on from where a floor stopped, with the same seed, chips, hands, budgets and time left."""
    from arena.cli.output import errors
    from arena.cli.play import play, report
    from arena.plan.resume import plan_again, reopened
    from arena.records.folder import PRIVATE
    from arena.records.run import load_run
    from arena.scoring.summary import write_summaries

    with reopened(run) as (folder, tally):
        if tally.closed.get("state") != "finished":
            raise typer.Exit(play(plan_again(folder, tally), as_json=as_json, no_tui=no_tui, resume=folder))
        if (folder / PRIVATE).exists():  # it was killed after its last event, and before its summaries
            write_summaries(folder, plan_again(folder, tally).world, "finished", None)
        else:
            errors.print("This floor has finished, so nothing is changed.")
        report(load_run(folder), as_json)
