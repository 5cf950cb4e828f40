"""`arena export`: runs in the formats of other tools."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import export_formats
from arena.cli.output import AsJson, print_json, say
from arena.errors import InputError, suggest

FORMATS = [file.name for file in pkgutil.iter_modules(export_formats.__path__)]


def export(
    source: Annotated[Path, typer.Argument(metavar="RUN|JOB", help="A run folder or a job folder.")],
    format: Annotated[str, typer.Option(help=f"One of: {', '.join(FORMATS)}.")],
    out: Annotated[Path, typer.Option(help="The file to write; for phh, a folder. Nothing is overwritten.")],
    per: Annotated[str | None, typer.Option(help="For rl, a row for each branch (the default), hand or move.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write training rows, a table of the seats, or poker hands."""
    if (name := format.lower()) not in FORMATS:
        raise InputError(f"--format: there is no format {format!r}; {suggest(format, FORMATS)}")
    writer = import_module(f"{export_formats.__name__}.{name}")
    if per and not hasattr(writer, "UNITS"):
        raise InputError(f"--per is for --format rl, and {name} has one kind of row; leave it out")
    try:
        count, left_out = writer.write(source, out, per) if per else writer.write(source, out)
    except OSError as error:
        raise InputError(f"--out {error.filename or out}: {error.strerror}; name another place") from None
    if as_json:
        print_json({"format": name, "out": str(out), "count": count, "left_out": left_out})
    else:
        where = f"written to {out}" if count else f"in {source}, so nothing was written"
        say(f"{count or 'No'} {writer.UNITS[per.lower()] if per else writer.UNIT} {where}")
        if left_out:
            say(f"Seats left out: {', '.join(f'{n} {why}' for why, n in left_out.items())}")
