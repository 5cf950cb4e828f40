"""Keeps Python's cycle collector from walking a long timeline again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For a process that shows a floor. Textual makes thousands of short-lived objects for each frame."""
    gc.set_threshold(100_000)


@contextmanager
def not_collecting() -> Iterator[None]:
    """For folding, which makes no cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
