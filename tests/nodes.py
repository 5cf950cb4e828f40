"""What tests ask of the nodes of a test cluster, and the scripted model on its head."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from arena.benchmarks.speed.nodes import HEAD, NAMESPACES
from tests.support import need

MODEL_URL = f"http://{HEAD}:8000/v1"
_MODEL = f"""
import sys, threading
from arena.scripted.server import ScriptedModel, follow_script
def script(*asked):
    if len(model.requests) > 2:
        released.wait()
    return follow_script(*asked)
ScriptedModel.server_bind = lambda self: (self.socket.bind(("{HEAD}", 8000)), setattr(self, "server_port", 8000))
released = threading.Event()
with ScriptedModel(script) as model:
    print(flush=True)
    input()
    released.set()
    sys.stdin.read()
    print(*{{request.headers["authorization"] for request in model.requests}})"""


def need_namespaces():
    for program in ("bwrap", "ip", "nsenter", "setpriv", "unshare"):
        need(program)
    if (tried := subprocess.run([*NAMESPACES, "true"], capture_output=True, text=True)).returncode:
        pytest.skip(f"this machine refuses namespaces: {tried.stderr.strip()}")


def actors(node):
    names = Counter()
    for process in node.processes():
        with suppress(psutil.Error):
            names.update(re.findall(r"^ray::(\w+(?:Actor|Supervisor))", " ".join(process.cmdline())))
    return names


def serve_model(head):
    """The scripted model, which answers two calls and then waits for a line. At the end it prints the keys it saw."""
    model = head.start(sys.executable, "-c", _MODEL, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert model.stdout.readline() == "\n"
    return model
