"""`arena report`: a page, tables and figures of a ranking."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.output import note, say, wrapped


def report(
    jobs: Annotated[list[Path], typer.Argument(metavar="JOB...", help="Job folders whose scores are comparable.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The report's folder. An earlier report is replaced.")],
) -> None:
    """Write a page, and tables and figures for a paper."""
    from arena.report.build import write_report

    files, lacking = write_report(jobs, out)
    if lacking:
        note(
            wrapped(
                f"warning: no font on this machine has {' '.join(sorted(lacking)[:10])}, so the PDF figures show "
                "code points in their place; install a font that has them, and run this again"
            )
        )
    figures = [name.removesuffix(".pdf") for name in files if name.endswith(".pdf")]
    say(wrapped(f"Tables:  {', '.join(name for name in files if name.startswith('leaderboard.'))}"))
    if figures:
        say(wrapped(f"Figures: {', '.join(figures)} (.svg and .pdf)"))
    say(f"Page:    {out / 'report.html'}")
