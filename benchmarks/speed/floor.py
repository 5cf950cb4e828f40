"""A real `arena run` of instant ACP agents, each in its sandbox."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from arena.benchmarks.speed.measure import Tree, started
from arena.records.events import Json
from arena.records.folder import EVENTS

AGENT = Path(__file__).with_name("instant_agent") / "instant.py"


def is_agent(command: list[str]) -> bool:
    return bool(command) and command[-1].endswith(f"/{AGENT.name}")


@contextmanager
def instant_floor(entry: Json, flags: Sequence[str]) -> Iterator[tuple[Tree, Path]]:
    """`entry` adds to the roster's one entry. Gives the processes, but for the agents' own, and the log's path."""
    with tempfile.TemporaryDirectory() as folder:
        roster, out = Path(folder, "roster.yaml"), Path(folder, "run")
        roster.write_text(json.dumps({"agents": [{"manifest": str(AGENT.with_name("manifest.toml")), **entry}]}))
        command = [sys.executable, "-m", "arena", "run", "casino", "--agents", str(roster), "--out", str(out), *flags]
        with started(command, skip=is_agent) as tree:
            yield tree, out / EVENTS


def count_in(log: Path, text: str) -> int:
    return log.read_bytes().count(text.encode()) if log.exists() else 0
