"""`arena resume`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.output import note
from arena.errors import InputError


def resume(
    run: Annotated[Path, typer.Argument(metavar="RUN|JOB", help="The folder of a floor or a job that was stopped.")],
    total_budget_usd: Annotated[
        float | None, typer.Option(metavar="X", help="A job's new budget, which counts what it has spent.")
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="RAY", help="Another Ray cluster than before, or local for none.")
    ] = None,
    no_tui: Annotated[bool, typer.Option("--no-tui", help="Print plain progress lines.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print floor.json or leaderboard.json only.")] = False,
) -> None:
    """Play on from where a floor or a job stopped."""
    from arena.records.job import is_job

    if is_job(run):
        raise typer.Exit(_resume_job(run, total_budget_usd, address, as_json))
    if total_budget_usd is not None:
        raise InputError(f"--total-budget-usd is for a job, and {run} is none; leave it out")
    _resume_floor(run, address, no_tui, as_json)


def _resume_job(folder: Path, total_budget_usd: float | None, address: str | None, as_json: bool) -> int:
    from arena.cli.play_job import play_job, report_job
    from arena.records.folder import holding
    from arena.records.job import load_job
    from arena.runner.job_settings import plan_job_again

    if total_budget_usd is not None and not 0 < total_budget_usd < math.inf:
        raise InputError("--total-budget-usd: give a number of dollars above 0")
    with holding(folder):
        if (job := load_job(folder)).record.state != "finished":
            return play_job(plan_job_again(job, total_budget_usd, address), as_json=as_json, resume=folder)
    note("This job has finished, so nothing is changed.")
    report_job(job, as_json)
    return 0


def _resume_floor(run: Path, address: str | None, no_tui: bool, as_json: bool) -> None:
    from arena.cli.play import play, report
    from arena.records.folder import PRIVATE
    from arena.records.run import load_run
    from arena.runner.resume import plan_again, reopened
    from arena.scoring.summary import write_summaries

    with reopened(run) as (folder, tally):
        if tally.closed.get("state") != "finished":
            raise typer.Exit(play(plan_again(folder, tally, address), as_json=as_json, no_tui=no_tui, resume=folder))
        if (folder / PRIVATE).exists():  # it was killed after its last event, and before its summaries
            write_summaries(folder, plan_again(folder, tally).world, "finished", None)
        else:
            note("This floor has finished, so nothing is changed.")
        report(load_run(folder), as_json)
