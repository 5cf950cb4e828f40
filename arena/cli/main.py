"""The `arena` command. Its modules import what is slow inside their commands, so that `--help` stays quick."""

import atexit
import errno
import gc
import os
import re
import sys
from typing import Annotated

import typer

from arena.cli import (
    agents,
    doctor,
    export,
    extend,
    games,
    metrics,
    rank,
    report,
    resume,
    review,
    run,
    tournament,
    verify,
    view,
    watch,
    worlds,
)
from arena.cli.output import note
from arena.cli.streams import output_error, protect_streams
from arena.errors import ArenaError, InputError, describe

_BAD_PATH = (errno.ENAMETOOLONG, errno.ELOOP, errno.ENOTDIR, errno.EACCES)

app = typer.Typer(
    help="Seat many AI agents in one live world and find out who really played best.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command(cls=run.RunCommand)(run.run)
app.command(cls=run.RunCommand)(tournament.tournament)
app.command()(extend.extend)
app.command()(rank.rank)
app.command()(resume.resume)
app.command()(report.report)
app.command()(watch.watch)
app.command()(view.view)
app.command()(verify.verify)
app.command()(review.review)
app.command()(metrics.metrics)
app.command()(export.export)
app.command()(doctor.doctor)
app.add_typer(worlds.app, name="worlds")
app.add_typer(games.app, name="games")
app.add_typer(agents.app, name="agents")

for alias in ("eval", "arena"):  # BenchFlow's `bench eval run` and `bench arena run`
    group = typer.Typer(rich_markup_mode=None)
    group.command(cls=run.RunCommand)(run.run)
    app.add_typer(group, name=alias, hidden=True)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"arena {version('arena-floor')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Imports and long logs make many objects and no garbage. Looking for it so often, and at the exit, is time lost.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and its idle threads spin
    protect_streams()
    status = _run()
    if isinstance(lost := output_error(), BrokenPipeError):
        note("note: standard output was closed, so the rest of it is dropped")
    elif lost:
        note(f"error: standard output cannot be written: {lost.strerror}")
        status = status or 1
    sys.exit(status)


def _run() -> str | int | None:
    try:
        app(prog_name="arena")
    except SystemExit as ended:
        return ended.code
    except ArenaError as error:
        _show(str(error))
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:  # even asking whether a file exists raises for some paths
        is_input = error.errno in _BAD_PATH and error.filename
        _show(f"{describe(error)}; name another path" if is_input else describe(error))
        return 2 if is_input else 1
    return 0


def _show(problem: str) -> None:
    """A word of thousands of letters would hide the rest."""
    note("error: " + re.sub(r"(?<!\S)(\S{100})\S{300,}(\S{100})", r"\1…\2", problem))
