"""A Ray of our own, which listens on loopback only, sends nothing out, and starts only what a floor needs."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import psutil

from arena.errors import FloorError

PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this is what makes the node's address loopback
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Ray reads it once, so it is the same for all of a process's floors
}
"""Variables to set before Ray is imported."""
_SYSTEM = {
    "worker_niceness": 0,  # agents inherit it
    "enable_metrics_collection": False,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
    "task_events_report_interval_ms": 0,
}
START_ATTEMPTS = 3
"""Ray gives its own processes a fixed time to come up in, which a busy machine can pass."""
_MAX_TEMP_PATH = 20
"""Ray's socket paths add 68 bytes to its folder's, and the kernel allows 103."""
_NURSERY = str(Path(__file__).with_name("nursery.py"))
_HUP = {signal.SIGHUP}
_IDLE_AGENT = '/bin/sh -c "exec cat"'
_WITHOUT_AGENTS = {
    "--dashboard_agent_command": _IDLE_AGENT,
    "--runtime_env_agent_command": _IDLE_AGENT,
    **dict.fromkeys(("--metrics-agent-port", "--metrics_export_port", "--dashboard_agent_listen_port"), "-1"),
    "--runtime_env_agent_port": "1",
}
"""A raylet insists on two agents, for metrics and runtime environments. We use neither, and they cost two actors."""


def init_ray(**settings: Any) -> None:
    import logging

    import ray

    # The listener would print each lost actor to stdout, where --json goes.
    with _patched(ray._private.worker, "listen_error_messages"):
        ray.init(log_to_driver=False, logging_level=logging.CRITICAL, **settings)


class EmbeddedRay:
    def __init__(self, modules: Sequence[str] = ()) -> None:
        """`modules` are imported once, for all actors."""
        self._modules = modules
        self._roots: list[psutil.Process] = []
        self._helpers: list[subprocess.Popen[bytes]] = []
        self._folder: str | None = None

    def start(self) -> None:
        for attempts_left in reversed(range(START_ATTEMPTS)):
            try:
                return self._start()
            except FloorError:
                self._remove(self._half_started())
                if not attempts_left:
                    raise
        return None

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Whatever of it is left after the block is killed."""
        processes = self._processes()
        try:
            yield
        finally:
            self._remove(processes)

    def _start(self) -> None:
        base = tempfile.gettempdir()
        self._folder = tempfile.mkdtemp(prefix="arena-", dir=base if len(base) <= _MAX_TEMP_PATH else "/tmp")
        nursery = f"{self._folder}/nursery"
        self._roots = [self._start_nursery(nursery)] if sys.platform == "linux" else []  # it imports while we do

        import ray
        from ray._private import ray_constants, services
        from ray._private.node import Node

        ray_constants.ENABLE_RAY_CLUSTER = False  # in case Ray was imported before its variables were set
        with ExitStack() as patches:
            # Even without a dashboard, the API server probes cloud metadata before it checks the opt-out.
            # The monitors only cost memory.
            for part in ("api_server", "monitor", "log_monitor"):
                patches.enter_context(_patched(Node, f"start_{part}"))
            # Ray's processes inherit this. A closing terminal would end them before the floor has stopped in order.
            patches.callback(signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, _HUP))
            lean = partial(_start_lean, services.start_ray_process, nursery)
            patches.enter_context(_patched(services, "start_ray_process", lean))
            try:
                init_ray(
                    address="local",
                    include_dashboard=False,
                    num_cpus=os.cpu_count(),
                    num_gpus=0,
                    resources={"TPU": 0},  # or Ray asks a metadata server
                    object_store_memory=256 << 20,
                    _node_ip_address="127.0.0.1",
                    _temp_dir=self._folder,
                    _system_config=dict(_SYSTEM),
                )
            except Exception as error:
                raise FloorError(f"Ray did not start: {error}") from None
        started = cast(Any, ray._private.worker._global_node).all_processes.values()
        self._roots += [psutil.Process(info.process.pid) for infos in started for info in infos]
        # If we are killed, Ray's folder would stay for ever.
        pids = [str(process.pid) for process in self._processes()]
        script = 'read never; folder=$1; shift; kill -9 "$@" 2>/dev/null; sleep 2; rm -rf "$folder"'
        self._start_helper(["/bin/sh", "-c", script, "arena-janitor", self._folder, *pids])

    def _start_nursery(self, path: str) -> psutil.Process:
        with socket.create_server(path, family=socket.AF_UNIX, backlog=1024) as listener:
            flags = "-sP" if sys.flags.no_user_site else "-P"
            command = [sys.executable, flags, _NURSERY, "serve", str(listener.fileno()), *self._modules]
            one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # as Ray gives its actors
            return self._start_helper(command, pass_fds=[listener.fileno()], env=os.environ | one_thread)

    def _start_helper(self, command: list[str], **options: Any) -> psutil.Process:
        """Its standard input closes when we end."""
        options |= {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._helpers.append(helper := subprocess.Popen(command, start_new_session=True, **options))
        return psutil.Process(helper.pid)

    def _half_started(self) -> list[psutil.Process]:
        """Ray has not told us their ids, but they descend from us and name our folder."""
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if f"{self._folder}/" in " ".join(process.cmdline()) else []
        return found

    def _processes(self) -> list[psutil.Process]:
        """Ray's own. What an actor started ends by itself when the actor's pipe closes, and must be left to."""
        found = list(self._roots)
        for root in self._roots:
            with suppress(psutil.Error):
                found += root.children()
        return found

    def _remove(self, processes: list[psutil.Process]) -> None:
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        helpers, self._helpers = self._helpers, []
        for helper in helpers:
            helper.kill()
            helper.communicate()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _start_lean(start: Callable[..., object], nursery: str, command: list[str], kind: str, **options: Any) -> object:
    if kind == "raylet":
        worker = next(word for word in command if word.startswith("--python_worker_command="))
        ask = subprocess.list2cmdline([sys.executable, "-IS", _NURSERY, "ask", nursery])
        _, _, script = worker.partition("setup_worker.py")
        flags = _WITHOUT_AGENTS | {"--python_worker_command": f"{ask} {script.partition(' ')[2]}"}
        command = [word for word in command if word.partition("=")[0] not in flags]
        command += [f"{flag}={value}" for flag, value in flags.items()]
    return start(command, kind, **options)


@contextmanager
def _patched(owner: object, name: str, stand_in: Callable[..., object] = lambda *_, **__: None) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, stand_in)
    try:
        yield
    finally:
        setattr(owner, name, original)
