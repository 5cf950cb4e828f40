"""Plain async classes as Ray actors."""

import pickle
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar, cast

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from arena.actors.calls import Call, Callee, Caller, Reply
from arena.actors.launcher import ActorLost, Launcher, Node, raise_file_limit
from arena.errors import FloorError

T = TypeVar("T")
P = ParamSpec("P")


@dataclass(frozen=True)
class RayLauncher(Launcher):
    node: Node | None = None

    def start(self, actor: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        place = self.node.id if self.node else ray.get_runtime_context().get_node_id()
        pinned = NodeAffinitySchedulingStrategy(place, soft=False)
        handle = _shell_named(actor.__name__).options(scheduling_strategy=pinned).remote()
        name = actor.__name__ + (f" on {self.node.address}" if self.node else "")
        return cast(T, _Remote(handle, name, handle.become.remote(actor, args, kwargs)))

    def handle(self, myself: T) -> T:
        return cast(T, _Remote(ray.get_runtime_context().current_actor, type(myself).__name__))

    def kill(self, actor: object) -> None:
        ray.kill(cast(_Remote, actor)._handle)

    def nodes(self) -> list[Node]:
        own = ray.get_runtime_context().get_node_id()
        alive = [node for node in cast(Any, ray).nodes() if node["Alive"]]
        found = (Node(node["NodeID"], node["NodeManagerAddress"], node["Resources"].get("CPU", 0)) for node in alive)
        return sorted(found, key=lambda node: node.id != own)

    def on(self, node: Node) -> Launcher:
        return RayLauncher(node)


class _Shell:
    """It starts empty, since Ray keeps a constructor's arguments in its head node's store, and ours hold secrets."""

    async def become(self, actor: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        raise_file_limit()
        self._callee = Callee(actor(*args, **kwargs))

    async def ask(self, calls: bytes) -> bytes:
        """Ray passes bytes as they are, and its own pickling costs far more."""
        return pickle.dumps(await self._callee.ask(*pickle.loads(calls)))


@cache
def _shell_named(name: str) -> Any:
    """`ps` and Ray's dashboard show the name."""
    return cast(Any, ray).remote(num_cpus=0, max_concurrency=100_000, enable_task_events=False)(
        type(name, (_Shell,), {})
    )


class _Remote:
    """Calls an actor as if it were the plain object, errors included."""

    def __init__(self, handle: Any, name: str, born: Any = None) -> None:
        self._handle, self._name, self._born = handle, name, born
        self._caller = Caller(self._ask)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Remote, (self._handle, self._name)

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._caller.call, method)

    async def _ask(self, ticket: str, calls: list[Call]) -> list[Reply]:
        try:
            if self._born is not None:
                await self._born
                self._born = None
            return cast(list[Reply], pickle.loads(await self._handle.ask.remote(pickle.dumps((ticket, calls)))))
        except RayError as error:
            if isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False):
                cause = str(error).strip().rpartition("\n")[2]
                raise FloorError(
                    f"the {self._name} cannot run: {cause}\nEvery node needs the same versions of arena and Python"
                ) from None
            raise ActorLost(f"the {self._name} was lost ({type(error).__name__})") from None
