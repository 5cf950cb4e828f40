"""Finds a world by its entry point, or in a Python file."""

import runpy
from functools import cache
from importlib.metadata import entry_points
from inspect import isabstract
from pathlib import Path

from arena.errors import InputError, suggest
from arena.world.base import World

GROUP = "arena.worlds"


def world_names() -> set[str]:
    return entry_points(group=GROUP).names


def find_world(name: str, version: int | None = None) -> type[World]:
    """The installed world of that name. A package keeps older rules under the entry point `NAME.vN`."""
    points = entry_points(group=GROUP)
    if name not in points.names:
        raise InputError(f"no installed world is called '{name}'; {suggest(name, points.names)}")
    older = f"{name}.v{version}"
    world: type[World] = points[older if older in points.names else name].load()
    if version not in (None, world.version):
        raise InputError(f"this needs version {version} of the rules of {name}, but {world.version} is installed")
    return world


@cache
def load_world(reference: str) -> type[World]:
    """A world that the user named: a file or an entry point. A name from a log goes to `find_world` instead."""
    return _from_file(Path(reference)) if reference.endswith(".py") else find_world(reference)


def _from_file(path: Path) -> type[World]:
    module = "arena_user_world"
    try:
        names = runpy.run_path(str(path), run_name=module)
    except Exception as error:
        raise InputError(f"{path}: cannot be loaded: {type(error).__name__}: {error}") from None
    worlds = [w for w in names.values() if isinstance(w, type) and issubclass(w, World) and w.__module__ == module]
    if len(worlds) != 1:
        raise InputError(f"{path}: define exactly one subclass of arena.World here; found {len(worlds)}")
    world = worlds[0]
    if isabstract(world) or not hasattr(world, "name"):
        missing = ", ".join(sorted(world.__abstractmethods__)) or "name"
        raise InputError(f"{path}: {world.__name__} must define {missing}")
    return world
