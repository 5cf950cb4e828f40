"""`arena doctor`."""

from typing import Annotated

import typer


def doctor(
    clean: Annotated[bool, typer.Option("--clean", help="Remove what your dead runs have left.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")] = False,
) -> None:
    """Check this machine, say how to mend what is missing, and list what dead runs have left."""
    import asyncio
    from dataclasses import asdict

    from arena.cli.output import console, print_json, printable
    from arena.doctor import diagnose

    found = asyncio.run(diagnose(clean))
    if as_json:
        print_json({"ok": found.ok, **asdict(found)})
        raise typer.Exit(not found.ok)
    lines = [f"{c.status:8} {c.name:11} {c.detail}".replace("\n", "\n" + " " * 21) for c in found.checks]
    lines += ["", "Left by dead runs:" if found.leftovers else "No dead run has left anything."]
    for remnant in found.leftovers:
        fate = "removed" if remnant.removed else f"not removed: {remnant.error}" if remnant.error else ""
        lines.append(f"  {remnant.kind:8} {remnant.name}  {fate}".rstrip())
    if found.leftovers and not clean:
        lines.append("Remove them with: arena doctor --clean")
    console.print(printable("\n".join(lines)), soft_wrap=True)
    raise typer.Exit(not found.ok)
