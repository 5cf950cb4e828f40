"""Plain async classes as Ray actors. A worker process hosts one at a time, and may host another for the next floor.

Each process keeps the idle workers that it started: the driver its supervisors, and a supervisor its service, seats
and proxies. So Ray still ends a floor's workers when their supervisor dies, and all of them when the driver dies.
"""

import asyncio
import gc
import os
import pickle
import secrets
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, ParamSpec, Self, TypeVar, cast

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from arena.actors.cluster.rpc import Call, Callee, Caller, Reply
from arena.actors.launcher import ActorLost, Launcher, Node, raise_file_limit
from arena.clock import skip_pauses
from arena.errors import FloorError

T = TypeVar("T")
P = ParamSpec("P")

RELEASE_LIMIT = 5
"""Seconds for a worker to clear up after a floor, before it is killed instead."""
MAX_IDLE = 16
"""Of one kind on one node, for each process that keeps them."""

_idle: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
_busy: set["_Remote"] = set()


@dataclass(frozen=True)
class Inherited:
    """What a floor's workers take from the driver, as it is when the floor starts."""

    path: list[str]
    cwd: str | None = None
    environ_changes: Mapping[str, str | None] = field(default_factory=dict, repr=False)

    @classmethod
    def now(cls, ray_environ: Mapping[str, str] | None) -> Self:
        """`ray_environ` is what our own Ray was started with. Another Ray is sent no variable, since they hold keys."""
        path, environ = [*sys.path, os.getcwd()], dict(os.environ)
        if ray_environ is None:
            return cls(path)
        return cls(path, os.getcwd(), {name: environ.get(name) for name, _ in environ.items() ^ ray_environ.items()})

    def apply(self, path: list[str], environ: Mapping[str, str]) -> None:
        """In a worker that started with that path and those variables."""
        sys.path[:] = dict.fromkeys([*self.path, *path] if self.cwd else [*path, *self.path])
        if self.cwd:
            os.chdir(self.cwd)
        os.environ.clear()
        os.environ.update(
            {name: value for name, value in {**environ, **self.environ_changes}.items() if value is not None}
        )


@dataclass(frozen=True)
class RayLauncher(Launcher):
    inherited: Inherited
    keeps_workers: bool
    node: Node | None = None

    def start(self, actor: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        kind = actor.__name__, self.node.id if self.node else ray.get_runtime_context().get_node_id()
        name = actor.__name__ + (f" on {self.node.address}" if self.node else "")
        _busy.add(remote := _Remote(None, name, secrets.token_hex(8)))
        remote._start(kind, (partial(actor, *args, **kwargs), self.inherited))
        return cast(T, remote)

    def handle(self, myself: T) -> T:
        return cast(T, _Remote(ray.get_runtime_context().current_actor, type(myself).__name__, _Worker.lease))

    def kill(self, actor: object) -> None:
        cast(_Remote, actor)._kill()

    async def release(self, actor: object) -> None:
        await cast(_Remote, actor)._release() if self.keeps_workers else self.kill(actor)

    def nodes(self) -> list[Node]:
        own = ray.get_runtime_context().get_node_id()
        alive = [node for node in cast(Any, ray).nodes() if node["Alive"]]
        found = (Node(node["NodeID"], node["NodeManagerAddress"], node["Resources"].get("CPU", 0)) for node in alive)
        return sorted(found, key=lambda node: node.id != own)

    def on(self, node: Node) -> Launcher:
        return replace(self, node=node) if node.id else self


def kill_idle() -> None:
    """Ray kills a worker once no handle to it is left."""
    _idle.clear()


class _Worker:
    """It starts empty, since Ray keeps a constructor's arguments in its head node's store, and ours hold secrets."""

    lease = ""
    """Names the actor that this process hosts, so that a late call for the one before is refused."""

    def __init__(self) -> None:
        self._at_birth = list(sys.path), dict(os.environ)
        raise_file_limit()
        gc.set_threshold(20_000)  # each waiting seat holds young objects, which at 700 are searched again and again

    async def load(self, lease: str, make: Callable[[], object], inherited: Inherited) -> None:
        skip_pauses()
        inherited.apply(*self._at_birth)
        _Worker.lease, self._rays_tasks = lease, asyncio.all_tasks()
        self._callee = Callee(make())

    async def ask(self, lease: str, calls: bytes) -> bytes | None:
        """Ray passes bytes as they are, and its own pickling costs far more."""
        return pickle.dumps(await self._callee.ask(*pickle.loads(calls))) if lease == _Worker.lease else None

    async def vacate(self) -> bool:
        """Drop the actor and all that it started. Returns whether the process is fit for another floor."""
        reusable, _Worker.lease = getattr(self._callee.actor, "reusable", True), ""
        del self._callee
        while tasks := asyncio.all_tasks() - self._rays_tasks - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(remote._release() for remote in list(_busy)))
        return reusable and not _has_children()


def _has_children() -> bool:
    """psutil would read the whole machine's table of processes."""
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return True
    return False


def _new_worker(name: str, node: str) -> Any:
    return _worker_class(name).options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)).remote()


@cache
def _worker_class(name: str) -> Any:
    """`ps` and Ray's dashboard show the name."""
    as_actor = cast(Any, ray).remote(num_cpus=0, max_concurrency=100_000, enable_task_events=False)
    return as_actor(type(name, (_Worker,), {}))


class _Remote:
    """Calls an actor as if it were the plain object, errors included. Its own methods are private, not to hide any."""

    def __init__(self, handle: Any, name: str, lease: str) -> None:
        self._handle, self._name, self._lease = handle, name, lease
        self._loading: Any = None
        self._starting = asyncio.Lock()
        self._caller = Caller(self._ask)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Remote, (self._handle, self._name, self._lease)

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._caller.call, method)

    def _start(self, kind: tuple[str, str], order: tuple[Callable[[], object], Inherited]) -> None:
        self._kind, self._order = kind, order
        try:
            self._handle, self._was_idle = _idle[kind].pop(), True
        except IndexError:
            self._handle, self._was_idle = _new_worker(*kind), False
        self._loading = self._handle.load.remote(self._lease, *order)

    def _kill(self) -> None:
        if self in _busy:
            _busy.remove(self)
            ray.kill(self._handle)

    async def _release(self) -> None:
        """A worker that cannot be kept is replaced at once, so that the next floor need not wait for its start."""
        clean = False
        with suppress(RayError, TimeoutError):
            clean = self in _busy and await asyncio.wait_for(self._handle.vacate.remote(), RELEASE_LIMIT)
        has_room = len(idle := _idle[self._kind]) < MAX_IDLE
        _busy.discard(self) if clean and has_room else self._kill()
        if has_room:
            idle.append(self._handle if clean else _new_worker(*self._kind))

    async def _started(self) -> None:
        async with self._starting:
            while self._loading is not None:
                try:
                    await self._loading
                    self._loading = None
                except RayActorError:
                    if not (self._was_idle and self in _busy):
                        raise
                    self._start(self._kind, self._order)  # it died while it was idle, which is no fault of this floor

    async def _ask(self, ticket: str, calls: list[Call]) -> list[Reply]:
        try:
            await self._started()
            replies = await self._handle.ask.remote(self._lease, pickle.dumps((ticket, calls)))
        except RayError as error:
            if isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False):
                cause = str(error).strip().rpartition("\n")[2]
                raise FloorError(
                    f"the {self._name} cannot run: {cause}\nEvery node needs the same versions of arena and Python"
                ) from None
            raise ActorLost(f"the {self._name} was lost ({type(error).__name__})") from None
        if replies is None:
            raise ActorLost(f"the {self._name} has ended")
        return cast(list[Reply], pickle.loads(replies))
