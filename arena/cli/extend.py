"""`arena extend`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.run import Text, flag


def extend(
    ctx: typer.Context,
    job: Annotated[Path, typer.Argument(metavar="JOB", help="The folder of a tournament that has finished.")],
    agents: Annotated[Path | None, flag("--agents", "FILE", "A roster. Its agents that are new are added.")] = None,
    floors: Annotated[Text, flag("--floors", "N", "How many more floors. Default: until new agents catch up.")] = None,
    until: Annotated[Text, flag("--until", "settled", "Stop once all neighbours are told apart.")] = None,
    concurrency: Annotated[Text, flag("--concurrency", "N", "Floors at a time. Default: as before.")] = None,
    total_budget_usd: Annotated[
        Text, flag("--total-budget-usd", "X", "The job's new budget, which counts what it has spent.")
    ] = None,
    address: Annotated[Text, flag("--address", "RAY", "Another Ray cluster than before, or local for none.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print leaderboard.json and nothing else.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check all input and sum up the new floors.")] = False,
) -> None:
    """Add agents or floors to a tournament. Nothing is played twice."""
    from arena.cli.job import start_job
    from arena.cli.settings import job_config
    from arena.records.folder import holding
    from arena.records.job import load_job
    from arena.runner.job_settings import plan_more

    given = {name: ctx.params[name] for name in ("floors", "until", "concurrency", "total_budget_usd", "address")}
    changes = job_config({name: value for name, value in (given | {"roster": agents}).items() if value is not None})
    load_job(job)  # for its error, if this is no job
    with holding(job):
        start_job(plan_more(load_job(job), changes), ctx.params, resume=job)
