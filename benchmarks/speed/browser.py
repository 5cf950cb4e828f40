"""A real browser and the viewer's server, for the viewer's benchmark, pictures and tests."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from arena.viewer.web.server import Server

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium")):
        raise SystemExit("this needs the program chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *_OFFLINE])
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
