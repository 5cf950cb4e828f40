"""Reading a Textual app as its user does."""

import asyncio
import io
import time
from bisect import bisect_right

from rich.console import Console

from arena.viewer.feed import Feed
from arena.viewer.tui.app import WatchApp


def paused_at(run, seq):
    """The app of `arena watch`, at that event."""
    (feed := Feed.open(run.path)).read_all()
    app = WatchApp(feed)
    app.playhead.seek(bisect_right(feed.timeline.frames.seq, seq) - 1)
    app.playhead.playing = False
    return app


def screen_text(app):
    console = Console(width=app.size.width, height=app.size.height, file=io.StringIO(), record=True)
    console.print(app.screen._compositor.render_update(full=True, simplify=True))
    return console.export_text()


async def wait_for(condition, describe=lambda: ""):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting\n{describe()}"
        await asyncio.sleep(0.05)


async def shows(app, *texts, without=()):
    """Wait until the screen shows every text and none of `without`, and return all of it."""
    seen = ""

    def is_so():
        nonlocal seen
        seen = screen_text(app)
        return all(text in seen for text in texts) and not any(text in seen for text in without)

    await wait_for(is_so, lambda: f"for {texts} without {without} on:\n{seen}")
    return seen
