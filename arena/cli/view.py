"""`arena view`: the web town."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.output import note, say
from arena.errors import InputError


def view(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, its events.jsonl, or a job folder.")],
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Gives the same address each time. Default: any free port."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write one file that replays with no server.")
    ] = None,
) -> None:
    """Show a floor or a job in the browser, live or finished."""
    if export is not None:
        from arena.viewer.web.export import export_page

        if port is not None:
            raise InputError("--export starts no server, so --port would do nothing; give one of the two")
        for notice in export_page(run, export):
            note(f"notice: {notice}")
        say(f"Wrote {export} ({export.stat().st_size / 1e6:.1f} MB)")
        return

    from arena.viewer.web.server import Server

    server = Server(run, port or 0)
    say(server.url)
    note("Open that address in a browser. Whoever has it sees every seat's cards. Ctrl-C stops the viewer.")
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that dropped logs are deleted
        signal.signal(number, lambda heard, _: sys.exit(128 + heard))
    try:
        server.run()
    except KeyboardInterrupt:
        raise typer.Exit(128 + signal.SIGINT) from None
