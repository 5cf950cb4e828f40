"""A real browser and the viewer's server, for the viewer's benchmark, pictures and tests."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from arena.viewer.web.server import Server

FLAGS = [
    *("--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]
"""The same speed on any machine, and no word to any host but loopback."""


def chromium_program() -> str:
    if not (program := shutil.which("chromium")):
        raise SystemExit("this needs the program chromium on PATH")
    return program


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_program(), args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serving(path: Path) -> Iterator[str]:
    """Yields the page's address."""
    server = Server(path)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()
