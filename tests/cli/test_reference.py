"""docs/cli.md is held to the real commands and flags."""

import re

import typer

from arena.cli.main import app
from tests.support import ROOT


def commands(group, path="arena"):
    for name, command in group.commands.items():
        if hasattr(command, "commands") and not command.hidden:
            yield from commands(command, f"{path} {name}")
        elif not command.hidden:
            yield f"{path} {name}", command


def test_the_reference_has_every_command_with_exactly_its_flags():
    sections = re.findall(
        r"^#+ `?(arena [a-z ]*[a-z])[^\n]*\n(.*?)(?=^#+ `?arena |\Z)", (ROOT / "docs/cli.md").read_text(), re.S | re.M
    )
    documented = {
        name: {
            flag
            for cell in re.findall(r"^- ((?:`--[^`]*`,? )+)", text, re.M)
            for flag in re.findall(r"--[a-z-]+", cell)
        }
        for name, text in sections
    }
    real = {
        name: {flag for param in command.params for flag in param.opts if flag.startswith("--")}
        for name, command in commands(typer.main.get_command(app))
    }
    for_tasks = {"--tasks-dir", "--repeat", "--verifier-env", "--judge-model", "--trust-agent-code"}
    documented["arena tournament"] |= documented["arena run"] - for_tasks
    assert documented == real
