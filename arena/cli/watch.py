"""`arena watch`: the TUI, on a floor or a job that another process plays or has played."""

import time
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.output import note
from arena.errors import InputError


def watch(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, its events.jsonl, or a job folder.")],
) -> None:
    """Show a floor or a job in the terminal, live or finished."""
    from arena.viewer.feed import Feed
    from arena.viewer.job import JobFeed, holds_floors, is_undecided
    from arena.viewer.tui.terminal import has_terminal

    if has_terminal() and is_undecided(run):
        note(f"Waiting for a run to start in {run}. Ctrl-C stops the viewer.")
        while is_undecided(run):
            time.sleep(0.1)
    feed = None if holds_floors(run) else Feed.open(run)
    if not has_terminal():
        raise InputError("`arena watch` needs a terminal; without one, use `arena view`")

    from arena.viewer.tui.app import WatchApp
    from arena.viewer.tui.job_app import JobApp

    app = WatchApp(feed) if feed else JobApp(JobFeed(run))
    app.run()
    raise typer.Exit(app.return_code or 0)
