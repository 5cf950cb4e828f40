"""The page in Chromium, served and exported.

It speaks the DevTools protocol itself: Playwright copies every WebSocket message to its driver, which costs several
times what the page does with them.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from websockets.sync.client import ClientConnection, connect

from arena.benchmarks.speed.browser import FLAGS, chromium_program
from arena.benchmarks.speed.viewer.programs import PATIENCE, SEEKS, Visit, arena_view, cpu_of, waiting_for
from arena.records.events import Json

# The second frame begins once the first, in which the page redraws itself, has been painted.
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));"
_SHOWS = "while (!document.querySelector({!r})) await new Promise((done) => setTimeout(done, 10));"
_SEEK = """
    const scrubber = document.querySelector("#scrubber");
    scrubber.value = Math.round({} * scrubber.max);
    scrubber.dispatchEvent(new Event("input"));
"""


class Browser:
    def __init__(self, socket: ClientConnection, process: psutil.Process) -> None:
        self._socket, self.process = socket, process

    def visit_served(self, run: Path) -> Visit:
        start, cpu = time.perf_counter(), cpu_of(self.process)
        with arena_view(run) as (server, url):
            return self._visit(url, start, cpu, server)

    def visit_file(self, page: Path) -> Visit:
        return self._visit(page.as_uri(), time.perf_counter(), cpu_of(self.process))

    def _visit(self, url: str, start: float, cpu: float, *servers: psutil.Process) -> Visit:
        tab = self._call("Target.createTarget", url="about:blank")
        session = self._call("Target.attachToTarget", flatten=True, **tab)["sessionId"]
        size = {"width": 1440, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", session, **size)
        self._call("Page.navigate", session, url=url)

        def after(script: str, since: float) -> float:
            self._call(
                "Runtime.evaluate", session, expression=f"(async () => {{{script}{_PAINTED}}})()", awaitPromise=True
            )
            return time.perf_counter() - since

        first = after(_SHOWS.format("#standings .row"), start)
        whole = after(_SHOWS.format("#standings.skilled"), start)
        cpu, shares = sum(map(cpu_of, (self.process, *servers))) - cpu, random.Random(1)
        after(_SEEK.format(0.5), 0)  # which also pauses the replay
        before = cpu_of(self.process)
        seeks = [after(_SEEK.format(shares.random()), time.perf_counter()) for _ in range(SEEKS)]
        seek_cpu = (cpu_of(self.process) - before) / SEEKS
        self._call("Target.closeTarget", **tab)
        return Visit(first, whole, cpu, seeks, seek_cpu)

    def _call(self, method: str, session: str | None = None, **params: Any) -> Json:
        self._socket.send(
            json.dumps({"id": 1, "method": method, "params": params} | ({"sessionId": session} if session else {}))
        )
        while "id" not in (answer := json.loads(self._socket.recv(PATIENCE))):
            pass
        if "error" in answer or "exceptionDetails" in answer["result"]:
            raise SystemExit(f"Chromium refused {method}: {answer}")
        return dict(answer["result"])


@contextmanager
def bare_chromium() -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [
            "--headless",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),  # as root it starts no other way
            "--no-first-run",
            "--remote-debugging-port=0",
            f"--user-data-dir={profile}",
        ]
        with psutil.Popen([chromium_program(), *FLAGS, *flags, "about:blank"], stderr=subprocess.DEVNULL) as process:
            try:
                address = Path(profile, "DevToolsActivePort")
                for _ in waiting_for("Chromium"):
                    if address.exists() and len(parts := address.read_text().split()) == 2:
                        break
                    time.sleep(0.05)
                with connect("ws://127.0.0.1:{}{}".format(*parts), proxy=None, close_timeout=0) as socket:
                    yield Browser(socket, process)
            finally:
                process.terminate()
