"""A real `arena run`, to be measured."""

import json
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from arena.benchmarks.speed.measure import Tree, started
from arena.records.events import Json
from arena.records.folder import EVENTS

AGENT = Path(__file__).with_name("instant_agent") / "instant.py"


def is_agent(command: list[str]) -> bool:
    return bool(command) and command[-1].endswith(f"/{AGENT.name}")


@contextmanager
def real_floor(roster: list[Json], flags: Sequence[str], env: Mapping[str, str] = {}) -> Iterator[tuple[Tree, Path]]:
    """Gives the processes, but for instant agents' own, and the log's path."""
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "roster.yaml"), Path(folder, "run")
        path.write_text(json.dumps({"agents": roster}))
        command = [sys.executable, "-m", "arena", "run", "casino", "--agents", str(path), "--out", str(out), *flags]
        with started(command, env, skip=is_agent) as tree:
            yield tree, out / EVENTS


def instant_floor(entry: Json, flags: Sequence[str]) -> AbstractContextManager[tuple[Tree, Path]]:
    """Of instant ACP agents, each in its sandbox. `entry` adds to the roster's one entry."""
    return real_floor([{"manifest": str(AGENT.with_name("manifest.toml")), **entry}], flags)


def count_in(log: Path, text: str) -> int:
    return log.read_bytes().count(text.encode()) if log.exists() else 0
