"""arena installs beside the newest trainers. These only resolve, and install nothing."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT

TRAINERS = ("vllm", "trl", "verl", "verifiers")
FOR_LINUX = ("--python-version", "3.12", "--python-platform", "x86_64-manylinux_2_34")


def resolve(wanted, *flags):
    command = [Path(sys.executable).with_name("uv"), "pip", "compile", "-q", "--no-header", "--no-annotate", *FOR_LINUX]
    done = subprocess.run([*command, "-", *flags], input=wanted, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return dict(line.split("==") for line in done.stdout.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wanted", "extras"),
    [
        *((wanted, "games") for wanted in ("vllm", "trl", "trl[vllm]", "verl", "verl[vllm]", "verifiers")),
        ("verifiers", "games medical"),
    ],
)
def test_arena_resolves_beside_the_newest_release_and_holds_no_trainer_back(wanted, extras):
    name = wanted.partition("[")[0]
    newest, alone = resolve(name, "--no-deps")[name], resolve(wanted)
    beside = resolve(wanted, "pyproject.toml", *(f"--extra={extra}" for extra in extras.split()))
    assert (beside[name], "pokerkit" in beside) == (newest, True)
    assert list(map(beside.get, TRAINERS)) == list(map(alone.get, TRAINERS))


def test_only_a_dependency_with_a_stated_reason_is_capped():
    text = (ROOT / "pyproject.toml").read_text()
    project = tomllib.loads(text)["project"]
    wanted = [*project["dependencies"], *(one for extra in project["optional-dependencies"].values() for one in extra)]
    assert [one for one in wanted if any(cap in one for cap in ("<", "==", "~=")) and f'"{one}",  # ' not in text] == []


def test_no_extra_installs_torch():
    assert [line for line in (ROOT / "requirements.txt").read_text().split() if line.startswith("torch==")] == []
