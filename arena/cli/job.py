"""What the commands that plan a job do with the plan."""

from collections.abc import Mapping
from typing import Any

import typer

from arena.cli.output import errors, print_json, printable
from arena.plan.job import JobPlan


def start_job(plan: JobPlan, flags: Mapping[str, Any]) -> None:
    cautions = dict.fromkeys(caution for _, floor in plan.floors for caution in floor.cautions)
    for warning in (*plan.notices, *cautions, *(plan.missing_keys if flags["dry_run"] else ())):
        errors.print(f"warning: {printable(warning)}")
    if flags["dry_run"]:
        print_json([cell.model_dump(include={"name", "example", "game", "task", "seats"}) for cell, _ in plan.floors])
        return

    from arena.cli.play_job import play_job

    raise typer.Exit(play_job(plan, as_json=flags["as_json"]))
