"""`arena report`: a page, tables and figures of a ranking."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.output import say, wrapped


def report(
    jobs: Annotated[list[Path], typer.Argument(metavar="JOB...", help="Job folders whose scores are comparable.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The report's folder. An earlier report is replaced.")],
) -> None:
    """Write a page, and tables and figures for a paper."""
    from arena.report.build import write_report

    say(wrapped(f"Wrote to {out}: {', '.join(write_report(jobs, out))}"))
