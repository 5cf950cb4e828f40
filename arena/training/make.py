"""The functions that make environments. PettingZoo and Gymnasium load only when one is called."""

from importlib.util import find_spec
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from arena.errors import InputError
from arena.training.settings import plan_env

if TYPE_CHECKING:
    from arena.training.aec import WorldEnv
    from arena.training.gym import SeatEnv


def make_env(world: str | PathLike[str], **settings: Any) -> "WorldEnv":
    """A world as a PettingZoo `AECEnv`, in this process. docs/training.md lists the settings."""
    return _make(world, settings, single=False)


def make_gym_env(world: str | PathLike[str], **settings: Any) -> "SeatEnv":
    """One seat of a world as a Gymnasium `Env`. Seats that `opponents` leaves empty get the bot `random`."""
    made = _make(world, settings, single=True)
    from arena.training.gym import SeatEnv

    return SeatEnv(made)


def _make(world: str | PathLike[str], settings: dict[str, Any], single: bool) -> "WorldEnv":
    if not find_spec("pettingzoo"):
        raise InputError("environments need the package pettingzoo: pip install 'arena-floor[games]'")
    from arena.training.aec import WorldEnv

    return WorldEnv(plan_env({"world": fspath(world), **settings}, single))
