"""A Ray of our own, which listens on loopback only and sends nothing out."""

import logging
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


class EmbeddedRay:
    def __init__(self) -> None:
        self._roots: list[psutil.Process] = []
        self._folder: str | None = None
        self._janitor: subprocess.Popen[bytes] | None = None

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Whatever of it is left after the block is killed."""
        processes = self._processes()
        try:
            yield
        finally:
            self._remove(processes)

    def start(self) -> None:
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
        # The monitors only cost memory.
        unwanted = [(Node, f"start_{part}") for part in ("api_server", "monitor", "log_monitor")]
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
