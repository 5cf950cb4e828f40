"""Baselines that need a virtual environment of their own. Each is installed once, into the cache folder."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena.errors import FloorError
from arena.sandbox.cache import cache_folder

RELEASE = "dfdda8a"
_CHECKOUT = Path(__file__).resolve().parents[2]


def installed(name: str, what: str, requirements: Callable[[Path], list[str]]) -> Path:
    """Its folder of programs. `requirements` gives pip's arguments, and is given a temporary folder."""
    venv = cache_folder() / name
    if not (finished := venv / "finished").exists():
        print(f"Installing {what} into {venv}", file=sys.stderr)
        pip = [str(venv / "bin" / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        with tempfile.TemporaryDirectory() as temporary:
            wanted = requirements(Path(temporary))
            _run(what, [sys.executable, "-m", "venv", "--clear", str(venv)], [*pip, *wanted])
        finished.touch()
    return venv / "bin"


def release_python() -> str:
    """That of the first release, with its own pinned packages, from the history of this checkout."""
    what = f"the release {RELEASE}"

    def requirements(folder: Path) -> list[str]:
        clone = ["git", "clone", "--quiet", "--no-checkout", str(_CHECKOUT), str(folder)]
        _run(what, clone, ["git", "-C", str(folder), "checkout", "--quiet", RELEASE])
        return ["--constraint", str(folder / "requirements.txt"), str(folder)]

    return str(installed(f"release-{RELEASE}", what, requirements) / "python")


def _run(what: str, *steps: list[str]) -> None:
    for step in steps:
        if subprocess.run(step, stdout=sys.stderr, check=False).returncode:
            raise FloorError(f"{what} cannot be installed: `{' '.join(step)}` failed")
