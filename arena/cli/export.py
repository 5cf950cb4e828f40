"""`arena export`: runs in the formats of other tools."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import formats
from arena.errors import InputError, suggest

FORMATS = [file.name for file in pkgutil.iter_modules(formats.__path__)]


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, or its events.jsonl.")],
    format: Annotated[str, typer.Option(help=f"One of: {', '.join(FORMATS)}.")],
    out: Annotated[Path, typer.Option(help="Where to write. Nothing is overwritten.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")] = False,
) -> None:
    """Write a run in another format. phh: a file for each hand of hold'em and Omaha, in the folder --out."""
    from arena.cli.output import console, print_json, printable
    from arena.records.folder import events_path

    if (name := format.lower()) not in FORMATS:
        raise InputError(f"--format: there is no format {format!r}; {suggest(format, FORMATS)}")
    writer = import_module(f"{formats.__name__}.{name}")
    try:
        count = writer.write(events_path(run), out)
    except OSError as error:
        raise InputError(f"--out {error.filename or out}: {error.strerror}; name another place") from None
    if as_json:
        print_json({"format": name, "out": str(out), "count": count})
    else:
        where = f"written to {out}" if count else "in this run, so nothing was written"
        console.print(printable(f"{count or 'No'} {writer.UNIT} {where}"), soft_wrap=True)
