"""A real Docker engine of the tests' own: Debian's, unpacked and not installed, in namespaces that have no network."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
import psutil

from arena.benchmarks.speed.nodes import NAMESPACES
from arena.sandbox.cache import cache_folder
from arena.sandbox.images import DEFAULT_IMAGE

FILES = cache_folder() / "test-engine-1"
BASE = next(line.split()[1] for line in (DEFAULT_IMAGE / "Dockerfile").open() if line.startswith("FROM"))
"""No registry can be reached, so a small Debian with Python is given the name that the default image starts from."""
_ENGINE = ("docker.io", "containerd", "runc", "tini")
_BASE = (
    "base-files",
    "bash",
    "coreutils",
    "curl",
    "dash",
    "findutils",
    "grep",
    "libc-bin",
    "python3",
    "sed",
    "tar",
    "util-linux",
)
_START = """
set -e; ip link set lo up; mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /opt
export PATH=$1/usr/bin:$1/usr/sbin:/usr/sbin:/usr/bin:/sbin:/bin
exec tini -- dockerd --config-file $2/daemon.json -H unix://$2/docker.sock --data-root $2/data --exec-root /run/d \
  --pidfile /run/d.pid --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false \
  --cgroup-parent=$3"""


class Refused(Exception):
    """This machine does not let an engine start."""


class Engine:
    def __init__(self, url, pid):
        self.url, self.pid = url, pid
        self.api = docker.APIClient(base_url=url)

    def containers(self):
        return self.api.containers(all=True)

    def build(self, folder, dockerfile, name):
        (folder / "Dockerfile").write_text(f"FROM {BASE}\n{dockerfile}\n")
        lines = list(self.api.build(str(folder), tag=name, rm=True, decode=True))
        assert not [line for line in lines if "error" in line], lines
        return name

    def in_its_network(self, *argv):
        """The command line of a test host: a process in the network that is "the host's" to this engine."""
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net", *argv]


@contextmanager
def private_engine():
    if (tried := subprocess.run([*NAMESPACES, "true"], capture_output=True, text=True)).returncode:
        raise Refused(tried.stderr.strip())
    _fetch()
    folder = Path(tempfile.mkdtemp(prefix="arena-test-", dir="/tmp"))  # a socket's path must be short
    (folder / "daemon.json").write_text(json.dumps({"deprecated-key-path": str(folder / "key.json")}))
    start = ["sh", "-c", _START, "sh", FILES / "engine", folder, folder.name]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *NAMESPACES, *start], stdout=log, stderr=log, start_new_session=True
        )
    try:
        engine = _wait_for(process, folder)
        name, _, tag = BASE.partition(":")
        path = "ENV PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
        engine.api.import_image_from_file(str(FILES / "base.tar"), repository=name, tag=tag, changes=[path])
        try:
            engine.api.start(first := engine.api.create_container(BASE, "true"))
            engine.api.remove_container(first, force=True)
        except docker.errors.APIError as error:
            raise Refused(f"it runs no container: {error.explanation}") from None
        yield engine
    finally:
        inside = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.kill()
        process.wait()
        psutil.wait_procs(inside, timeout=5)
        shutil.rmtree(folder, ignore_errors=True)
        groups = ["find", "/sys/fs/cgroup", "-depth", "-type", "d", "-path", f"*/{folder.name}*"]
        subprocess.run([*groups, "-exec", "rmdir", "{}", "+"], capture_output=True)


def _wait_for(process, folder):
    deadline = time.monotonic() + 120
    while process.poll() is None:
        assert time.monotonic() < deadline, (folder / "log").read_text()
        with suppress(docker.errors.DockerException):
            return Engine(f"unix://{folder}/docker.sock", process.pid)
        time.sleep(0.1)
    raise Refused((folder / "log").read_text()[-500:])


def _fetch():
    """Once for a machine, from whichever mirror its apt uses."""
    FILES.mkdir(parents=True, exist_ok=True)
    with (FILES / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (FILES / "base.tar").exists():
            return
        with tempfile.TemporaryDirectory(dir=FILES) as name:
            work, root = Path(name), Path(name, "root")
            (work / "base" / "partial").mkdir(parents=True)
            _call("apt-get", "download", *_ENGINE, cwd=work)
            nothing_installed = ("-o", f"Dir::State::status={os.devnull}", "-o", "Debug::NoLocking=1")
            into = ("-o", f"Dir::Cache::archives={work / 'base'}", "-o", "Dir::Cache::pkgcache=")
            _call("apt-get", *nothing_installed, *into, "install", "-dy", "--no-install-recommends", *_BASE)
            for debs, target in ((work, FILES / "engine"), (work / "base", root)):
                for deb in debs.glob("*.deb"):
                    _call("dpkg", "-x", deb, target)
            (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/bash\n")
            (root / "etc/group").write_text("root:x:0:\n")
            used = "asyncio, ctypes, http.server, json, runpy, pkgutil, tarfile, urllib.request, encodings.idna"
            _call(
                "chroot", root, "/usr/bin/python3", "-I", "-c", f"import {used}, concurrent.futures.thread"
            )  # bytecode
            _call(
                "tar", "-C", root, "--exclude=./usr/share/doc", "--exclude=./usr/share/locale", "-cf", work / "tar", "."
            )
            (work / "tar").rename(FILES / "base.tar")


def _call(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, f"{argv[0]} failed; is `apt-get update` due?\n{done.stderr}"
