"""The time by which a floor keeps its limits. It leaves out the time in which this process stood still.

A stopped process, a frozen container and a paused virtual machine all find that the system's clock has run on.
"""

import asyncio
import threading
import time
from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any

SHORTEST_PAUSE = 1
"""Seconds."""
_READ_EVERY = 0.25


def now() -> float:
    """Seconds, by the running loop's clock."""
    return asyncio.get_running_loop().time()


def skip_pauses() -> None:
    """From now on no timer of the running loop counts a pause, not even a library's."""
    loop: Any = asyncio.get_running_loop()
    _CLOCK.start()
    if "time" in vars(loop):
        return
    loop.time = _CLOCK.read
    if not isinstance(loop, asyncio.BaseEventLoop):  # uvloop, which Ray uses, keeps its timers by a clock of its own
        loop.call_at = partial(_Timer, loop.call_later)
        loop.call_later = lambda delay, *call, context=None: loop.call_at(loop.time() + delay, *call, context=context)


class _Clock:
    """A thread reads it several times a second, so a long gap between two readings is a pause."""

    def __init__(self) -> None:
        self._reader: threading.Thread | None = None
        self._last = (0.0, 0.0)
        """The system's time at the last reading, and the pauses until then. As one value, they need no lock."""

    def start(self) -> None:
        if not (self._reader and self._reader.is_alive()):
            self._last = time.monotonic(), self._last[1]
            self._reader = threading.Thread(target=self._keep_reading, name="arena-clock", daemon=True)
            self._reader.start()

    def read(self) -> float:
        (before, paused), moment = self._last, time.monotonic()
        if moment - before > SHORTEST_PAUSE:
            paused += moment - before
        self._last = moment, paused
        return moment - paused

    def _keep_reading(self) -> None:
        while True:
            time.sleep(_READ_EVERY)
            self.read()


_CLOCK = _Clock()


class _Timer:
    """Sets itself again if a pause has made it early."""

    __slots__ = ("_call", "_context", "_handle", "_set", "_when")

    def __init__(
        self,
        call_later: Callable[..., asyncio.TimerHandle],
        when: float,
        callback: Callable[..., object],
        *args: object,
        context: Context | None = None,
    ) -> None:
        self._set, self._when, self._call, self._context = call_later, when, (callback, args), context
        self._handle = call_later(when - _CLOCK.read(), self._fire, context=context)

    def when(self) -> float:
        return self._when

    def cancel(self) -> None:
        self._handle.cancel()

    def cancelled(self) -> bool:
        return self._handle.cancelled()

    def _fire(self) -> None:
        if (left := self._when - _CLOCK.read()) > 0.005:  # uvloop counts in whole milliseconds
            self._handle = self._set(left, self._fire, context=self._context)
        else:
            callback, args = self._call
            callback(*args)
