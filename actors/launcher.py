"""How actors make and reach one another, whether or not there is a Ray."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from arena.errors import FloorError

T = TypeVar("T")
P = ParamSpec("P")


class ActorLost(FloorError):
    """The process of the actor that was called has died."""


class Launcher:
    """This one makes plain objects in the caller's event loop; cluster.py's makes each a Ray actor."""

    def start(self, actor: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return actor(*args, **kwargs)

    def handle(self, myself: T) -> T:
        """What other actors need in order to call this one."""
        return myself

    def kill(self, actor: object) -> None:
        pass
