"""`arena agents`: the agents that there are, and the tools for bringing one's own."""

from collections import Counter
from collections.abc import Coroutine
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from arena.errors import InputError

if TYPE_CHECKING:
    from arena.authoring.trial import Subject

T = TypeVar("T")
MAX_SHOWN = 20

app = typer.Typer(help="List, install, write and check agents.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="AGENT", help="An agent's name, a manifest.toml, or its folder.")]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="What the scripted model is called.")]
Env = Annotated[list[str] | None, typer.Option(metavar="K=V", help="A variable for the agent. Repeatable.")]
Sandbox = Annotated[str, typer.Option(metavar="NAME", help="As for `arena run`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


@app.command("list")
def list_agents(as_json: AsJson = False) -> None:
    """Every agent, and what it has been run against."""
    from rich.table import Table

    from arena.agents.install import is_installed
    from arena.agents.registry import all_agents, folder_of, is_builtin, load_plugins
    from arena.cli.output import console, errors, print_json, printable

    for problem in load_plugins():
        errors.print(f"warning: {printable(problem)}")
    rows: list[dict[str, Any]] = [
        {
            **agent.model_dump(include={"name", "aliases", "description", "protocol", "api_protocol"}),
            "builtin": is_builtin(agent),
            "installed": is_installed(agent, folder_of(agent)),
            "tested": agent.tested or "nothing that arena knows of",
        }
        for agent in all_agents()
    ]
    if as_json:
        print_json(rows)
        return
    table = Table("agent", "also", "installed", "run against", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for row in rows:
        cells = (row["name"], ", ".join(row["aliases"]), "yes" if row["installed"] else "no", row["tested"])
        table.add_row(*map(printable, cells))
    console.print(table)
    console.print("\nNo built-in agent has been run against a hosted provider, or on a real subscription.")


@app.command()
def install(
    names: Annotated[list[str], typer.Argument(metavar="AGENT...")], sandbox: Sandbox = "local", as_json: AsJson = False
) -> None:
    """Put agents in the cache now. A run does so on first use."""
    from arena.agents.install import copy_agent_folder, recipe_of
    from arena.agents.registry import folder_of
    from arena.cli.output import console, print_json, printable
    from arena.config.floor import FloorConfig
    from arena.plan.sandboxes import image_of
    from arena.sandbox.backends import BACKENDS
    from arena.sandbox.spec import SandboxSpec

    done = {}
    for subject in [_subject(name, None, None, sandbox) for name in names]:
        agent, copy = subject.agent, None
        image = image_of(agent, FloorConfig.model_validate({"sandbox": sandbox}))
        BACKENDS[sandbox].check()
        with BACKENDS[sandbox](subject.say) as backend:
            if folder := subject.folder or folder_of(agent):
                copy_agent_folder(folder, copy := backend.folder / "agent", [])
            spec = SandboxSpec("trial", {}, agent.needs, copy, recipe=recipe_of(agent, copy, sandbox), image=image)
            done[agent.name] = target = _run(backend.open([spec]))[0].installed
        if not as_json:
            where = f"is in {target}" if target else "has nothing to install"
            console.print(printable(f"{subject.agent.name} {where}"), soft_wrap=True)
    if as_json:
        print_json(done)


@app.command()
def new(folder: Annotated[Path, typer.Argument(metavar="NAME", help="A new folder, which names the agent.")]) -> None:
    """Write an agent that plays at once, for you to change."""
    from shlex import quote

    from arena.authoring.scaffold import scaffold
    from arena.cli.output import console, printable

    manifest = quote(str(scaffold(folder)))
    tries = f"  arena agents check {manifest}\n  arena run casino --agent {manifest} --game european-roulette --hands 5"
    console.print(printable(f"Wrote {manifest} and agent.py beside it. Try:\n{tries}"), soft_wrap=True)


@app.command()
def check(
    name: Name, model: Model = None, env: Env = None, sandbox: Sandbox = "local", as_json: AsJson = False
) -> None:
    """Seat an agent against a scripted model, and say what is wrong with it."""
    from arena.authoring.check import check
    from arena.cli.output import console, print_json, printable

    findings = _run(check(_subject(name, model, env, sandbox)))
    ok = all(finding.verdict != "failed" for finding in findings)
    if as_json:
        print_json({"ok": ok, "findings": [asdict(finding) for finding in findings]})
    for finding in () if as_json else findings:
        text = finding.text.replace("\n", "\n" + " " * 20)
        console.print(printable(f"{finding.verdict:<8}{finding.step:<12}{text}"), soft_wrap=True)
    raise typer.Exit(0 if ok else 1)


@app.command()
def parity(
    name: Name, model: Model = None, env: Env = None, sandbox: Sandbox = "local", as_json: AsJson = False
) -> None:
    """Run an agent bare and on a floor, and compare all that it and its provider saw."""
    from arena.authoring.parity import compare
    from arena.cli.output import console, print_json, printable

    comparisons = _run(compare(_subject(name, model, env, sandbox)))
    ok = all(comparison.holds for comparison in comparisons)
    if as_json:
        print_json({"ok": ok, "tasks": [{**asdict(one), "holds": one.holds} for one in comparisons]})
    for one in () if as_json else comparisons:
        lines = [f"{one.task}: {'the same' if one.holds else 'DIFFERENT'}, over {one.requests} requests"]
        neutral = Counter(difference.neutral for difference in one.differences if difference.neutral)
        lines += [f"  neutral: {why} ({count})" for why, count in neutral.items()]
        others = [difference for difference in one.differences if not difference.neutral]
        lines += [f"  {d.place}\n    bare:  {d.bare!r:.240}\n    floor: {d.floor!r:.240}" for d in others[:MAX_SHOWN]]
        lines += [f"  and {len(others) - MAX_SHOWN} more; --json has them all"] if others[MAX_SHOWN:] else []
        console.print(printable("\n".join(lines)), soft_wrap=True)
    raise typer.Exit(0 if ok else 1)


def _subject(name: str, model: str | None, pairs: list[str] | None, sandbox: str) -> "Subject":
    import re

    from arena.authoring.trial import find_subject
    from arena.cli.output import errors, printable
    from arena.errors import suggest
    from arena.sandbox.backends import BACKENDS

    if sandbox not in BACKENDS:
        raise InputError(f"--sandbox: there is no '{sandbox}'; {suggest(sandbox, BACKENDS)}")
    if not all(re.match(r"[A-Za-z_]\w*=", pair, re.ASCII) for pair in pairs or ()):
        raise InputError("--env takes NAME=VALUE")
    if model is not None and not model.rpartition("/")[2].strip():
        raise InputError("--model is empty; give a name, or leave it out")
    env = dict(pair.split("=", 1) for pair in pairs or ())
    return find_subject(name, model, env, sandbox, lambda text: errors.print(printable(text)))


def _run(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(work)
