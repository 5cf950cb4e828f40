"""Ray: an embedded node that listens on loopback only and sends nothing out, and actors on it."""

import logging
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ParamSpec, TypeVar, cast

import psutil

from arena.actors.launcher import ActorLost, Launcher
from arena.errors import FloorError

T = TypeVar("T")
P = ParamSpec("P")

_QUIET = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this is what makes the node's address loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run` Ray would copy the working folder, .env included
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would abort on SIGTERM, before we can stop in order
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Ray reads it once, so it is the same for all of a process's floors
}
_SYSTEM = {
    "worker_niceness": 0,  # agents inherit it
    "enable_metrics_collection": False,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
    "task_events_report_interval_ms": 0,
}
SHUTDOWN_LIMIT = 10
START_ATTEMPTS = 3
"""Ray gives its own processes a fixed time to come up in, which a busy machine can pass."""
_MAX_TEMP_PATH = 20
"""Ray's socket paths add 68 bytes to its folder's, and the kernel allows 103."""


class Cluster:
    def __init__(self) -> None:
        self._roots: list[psutil.Process] = []
        self._folder: str | None = None
        self._janitor: subprocess.Popen[bytes] | None = None

    @contextmanager
    def running(self) -> Iterator[Launcher]:
        """Use the Ray that this process is connected to, or else start one. Its processes follow the calling thread."""
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            yield RayLauncher()
            return
        before = {name: os.environ.get(name) for name in _QUIET}
        os.environ.update(_QUIET)
        import ray

        try:
            self._start_patiently()
            yield RayLauncher()
        finally:
            processes = self._processes()
            leaving = threading.Thread(target=ray.shutdown, daemon=True)  # a frozen Ray would hold it for ever
            leaving.start()
            leaving.join(SHUTDOWN_LIMIT)
            self._remove(processes)
            for name, value in before.items():
                os.environ.pop(name) if value is None else os.environ.update({name: value})

    def kill(self) -> None:
        """End our own Ray at once, from any thread."""
        self._remove(self._processes())

    def _start_patiently(self) -> None:
        for attempts_left in reversed(range(START_ATTEMPTS)):
            try:
                return self._start()
            except FloorError:
                self._remove(self._half_started())
                if not attempts_left:
                    raise
        return None

    def _half_started(self) -> list[psutil.Process]:
        """Ray has not told us their ids, but they descend from us and name our folder."""
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if f"{self._folder}/" in " ".join(process.cmdline()) else []
        return found

    def _start(self) -> None:
        import ray
        from ray._private import ray_constants
        from ray._private.node import Node

        ray_constants.ENABLE_RAY_CLUSTER = False  # in case Ray was imported before its variables were set
        base = tempfile.gettempdir()
        self._folder = tempfile.mkdtemp(prefix="arena-", dir=base if len(base) <= _MAX_TEMP_PATH else "/tmp")
        # Even without a dashboard, the API server probes cloud metadata before it checks the opt-out.
        # The monitors only cost memory. The listener would print each lost actor to stdout, where --json goes.
        unwanted: list[tuple[object, str]] = [
            (Node, f"start_{part}") for part in ("api_server", "monitor", "log_monitor")
        ]
        unwanted.append((ray._private.worker, "listen_error_messages"))
        originals = {place: getattr(*place) for place in unwanted}
        try:
            for place in originals:
                setattr(*place, lambda *_, **__: None)
            ray.init(
                address="local",
                include_dashboard=False,
                num_cpus=os.cpu_count(),
                num_gpus=0,
                resources={"TPU": 0},  # or Ray asks a metadata server
                object_store_memory=256 << 20,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _node_ip_address="127.0.0.1",
                _temp_dir=self._folder,
                _system_config=dict(_SYSTEM),
            )
        except Exception as error:
            raise FloorError(f"Ray did not start: {error}") from None
        finally:
            for place, original in originals.items():
                setattr(*place, original)
        started = cast(Any, ray._private.worker._global_node).all_processes.values()
        self._roots = [psutil.Process(info.process.pid) for infos in started for info in infos]
        # If we are killed, Ray's two agents would linger for a minute, and its folder for ever.
        pids = [str(process.pid) for process in self._processes()]
        script = 'read never; folder=$1; shift; kill -9 "$@" 2>/dev/null; sleep 2; rm -rf "$folder"'
        quiet = subprocess.DEVNULL
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", script, "arena-janitor", self._folder, *pids],
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )

    def _processes(self) -> list[psutil.Process]:
        """Ray's own. What an actor started ends by itself when the actor's pipe closes, and must be left to."""
        found = list(self._roots)
        for root in self._roots:
            with suppress(psutil.Error):
                found += root.children()
        return found

    def _remove(self, processes: list[psutil.Process]) -> None:
        for process in processes:  # left alone, Ray's two agents would outlive it by a minute
            with suppress(psutil.Error):
                process.kill()
        if self._janitor:
            self._janitor.kill()
            self._janitor.communicate()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


class RayLauncher(Launcher):
    def start(self, actor: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        options = {"num_cpus": 0, "max_concurrency": 100_000, "scheduling_strategy": here}
        handle = cast(Any, ray.remote(actor)).options(**options).remote(*args, **kwargs)
        return cast(T, _Remote(handle, actor.__name__))

    def handle(self, myself: T) -> T:
        import ray

        return cast(T, _Remote(ray.get_runtime_context().current_actor, type(myself).__name__))

    def kill(self, actor: object) -> None:
        import ray

        ray.kill(cast(_Remote, actor)._handle)


class _Remote:
    """Calls an actor as if it were the plain object, errors included."""

    def __init__(self, handle: Any, name: str) -> None:
        self._handle, self._name = handle, name

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        if method.startswith("_"):
            raise AttributeError(method)

        async def call(*args: Any) -> Any:
            from ray.exceptions import RayError, RayTaskError

            try:
                return await getattr(self._handle, method).remote(*args)
            except RayTaskError as error:
                raise cast(Exception, error.cause) from None
            except RayError as error:
                raise ActorLost(f"the {self._name} was lost ({type(error).__name__})") from None

        return call
