"""A real Ray cluster for tests and benchmarks. Each node has its own network, processes and disk, and no route out."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil

from arena.errors import FloorError

NAMESPACES = ["unshare", "-n", "-m", "-p", "-f", "--mount-proc", "--kill-child"]
HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0", "RAY_AUTH_MODE": "token"}
_SYSTEM = {
    "worker_niceness": 0,
    "enable_metrics_collection": False,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
}
_RAY = """
from ray._private.node import Node
from ray.scripts.scripts import main
Node.start_api_server = Node.start_monitor = Node.start_log_monitor = lambda *_, **__: None  # one asks cloud metadata
main()"""


class Node:
    def __init__(self, number: int, disk: Path, env: Mapping[str, str]) -> None:
        self.address, self.disk, self.env = f"10.77.0.{number}", disk, env
        own_disk = "" if self.address == HEAD else f"mount -t tmpfs tmpfs {disk};"
        script = f"set -e; ip link set lo up; {own_disk} echo up; while :; do sleep 1000; done"
        self._holder = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *NAMESPACES, "sh", "-c", script],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        if not self._holder.stdout or self._holder.stdout.readline() != b"up\n":
            raise FloorError("a test node cannot be made: it needs root, and the programs ip, nsenter and unshare")
        (self._init,) = psutil.Process(self._holder.pid).children()
        self.pid = self._init.pid
        self._namespace = _pid_namespace(self._init)
        self._ray: subprocess.Popen[str] | None = None

    def start(self, *argv: object, env: Mapping[str, str] = {}, **streams: Any) -> subprocess.Popen[str]:
        inside = ["nsenter", "-t", self.pid, "-n", "-m", "-p", f"--wdns={self.disk}", *argv]
        streams = streams or {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*map(str, inside)], env={**self.env, **env}, text=True, **streams)

    def run(self, *argv: object, env: Mapping[str, str] = {}) -> subprocess.CompletedProcess[str]:
        process = self.start(*argv, env=env)
        printed, errors = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, printed, errors)

    def ip(self, *lines: str) -> None:
        done = self.run("sh", "-ec", "; ".join(f"ip {line}" for line in lines))
        assert done.returncode == 0, done.stderr

    def start_ray(self, log: Path, *flags: str) -> None:
        sizes = ("--num-gpus=0", '--resources={"TPU": 0}', f"--object-store-memory={100 << 20}")
        command = [sys.executable, "-c", _RAY, "start", "--block", f"--node-ip-address={self.address}", *sizes, *flags]
        self._command, self._log, self._attempts = command, log, 0
        self.has_ray()

    def has_ray(self) -> bool:
        """Ray gives its own processes a fixed time to come up in, so on a busy machine it may need another try."""
        if self._ray is None or self._ray.poll() is not None:
            assert self._attempts < 4, self._log.read_text()
            self._attempts += 1
            with self._log.open("w") as file:
                self._ray = self.start(*self._command, stdout=file, stderr=file)
        return "Ray runtime started" in self._log.read_text()

    def processes(self) -> list[psutil.Process]:
        if self._holder.poll() is not None:  # a new namespace may have its number
            return []
        return [process for process in psutil.process_iter() if _pid_namespace(process) == self._namespace]

    def join(self, *flags: str) -> None:
        """As a worker. It is up once it `has_ray`."""
        self.start_ray(self.disk / f"ray-{self.address}.log", f"--address={ADDRESS}", "--num-cpus=2", *flags)

    def files(self) -> Path:
        return Path(f"/proc/{self.pid}/root{self.disk}")

    def kill(self) -> None:
        """Its process 1 takes all the others with it."""
        if self._holder.poll() is None:
            self._init.kill()
            self._holder.communicate()


def _pid_namespace(process: psutil.Process) -> str | None:
    try:
        return os.readlink(f"/proc/{process.pid}/ns/pid")
    except OSError:
        return None


@contextmanager
def cluster(workers: int = 2, flags: Sequence[str] = (), late: int = 0) -> Iterator[list[Node]]:
    """The head, which has no CPUs, and then the workers. The last `late` ones have yet to `join`.

    Only the head's `disk` is the one that the caller sees.
    """
    disk = Path(tempfile.mkdtemp(prefix="arena-n", dir="/tmp"))  # a socket's path must be short
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    homes = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(disk))
    env = inherited | homes | _QUIET | {"RAY_AUTH_TOKEN": secrets.token_hex(16), "PYTHONUNBUFFERED": "1"}
    with ExitStack() as held:
        held.callback(shutil.rmtree, disk, ignore_errors=True)
        nodes = []
        for number in range(1, workers + 2):
            nodes.append(Node(number, disk, env))
            held.callback(nodes[-1].kill)
        head = nodes[0]
        head.ip("link add hub type bridge", f"addr add {HEAD}/24 dev hub", "link set hub up")
        for number, node in enumerate(nodes[1:]):
            cable = f"link add to{number} master hub up type veth peer name eth0 netns {node.pid}"
            subprocess.run(["nsenter", "-t", str(head.pid), "-n", "ip", *cable.split()], check=True)
            node.ip(f"addr add {node.address}/24 dev eth0", "link set eth0 up")
        alone = ("--head", "--num-cpus=0", "--include-dashboard=false", f"--system-config={json.dumps(_SYSTEM)}")
        head.start_ray(disk / "ray-head.log", *alone, *flags)
        _until(head.has_ray)
        early = nodes[1 : len(nodes) - late]
        for node in early:
            node.join(*flags)
        _until(lambda: all(node.has_ray() for node in early))
        yield nodes


def _until(is_up: Callable[[], bool]) -> None:
    give_up = time.monotonic() + 200
    while not is_up():
        if time.monotonic() > give_up:
            raise FloorError("Ray did not start on a test node")
        time.sleep(0.05)
