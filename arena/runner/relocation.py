"""Finds the files that a run's saved settings name, after the project's folder has been renamed or moved."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.records.events import Json

_PATHS = frozenset(
    {"cwd", "private_files", "benchmark", "world", "environment_manifest", "tasks_dir", "image"}
    | {"manifest", "instructions", "files", "system"}
)
_FREE_FORM = frozenset({"env", "service_env", "options", "params"})
"""Their keys are the user's, and their values are left as they are."""


def relocate(saved: Json, run: Path) -> None:
    """A folder that is gone is taken to be the one, around the run or around us, that has most of its files."""
    places = list(_places(saved))
    cwd = Path(saved["cwd"])
    files = [cwd / holder[key] for holder, key in places if key != "cwd"]
    gone = dict.fromkeys(folder for file in files for folder in file.parents if not os.path.exists(folder))
    around = [folder for start in (run.resolve().parent, Path.cwd()) for folder in (start, *start.parents)]
    moves = [
        (old, new) for new in dict.fromkeys(around) if not _is_public(new) for old in gone if new not in old.parents
    ]

    def found(move: tuple[Path, Path]) -> int:
        old, new = move
        return sum(file.is_relative_to(old) and os.path.exists(new / file.relative_to(old)) for file in files)

    if moves and found(best := max(moves, key=found)):
        old, new = best
        for holder, key in places:
            # A relative one follows `cwd`, unless the run was started from outside the folder that has moved.
            path = Path(holder[key]) if cwd.is_relative_to(old) else cwd / holder[key]
            if path.is_relative_to(old):
                holder[key] = str(new / path.relative_to(old))


def _places(value: Any, is_path: bool = False) -> Iterator[tuple[Any, Any]]:
    """The dict or list, and the key in it, of each text that may be a path."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in items:
        names_paths = key in _PATHS or (is_path and isinstance(key, int))
        if isinstance(part, str) and names_paths and (key != "image" or os.path.isabs(part)):  # or it is a name
            yield value, key
        elif key not in _FREE_FORM:
            yield from _places(part, names_paths)


def _is_public(folder: Path) -> bool:
    """Anybody could have put a world's code in /tmp."""
    return bool(folder.stat().st_mode & stat.S_ISVTX)
