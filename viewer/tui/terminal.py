"""Keeps the terminal for the TUI alone."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from arena.records.text import printable

_MOST_BYTES = 1 << 16


def has_terminal() -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(stream and stream.isatty() for stream in streams) and os.environ.get("TERM") != "dumb"


@contextmanager
def others_held_back() -> Iterator[None]:
    """What Ray and child processes write meanwhile to descriptors 1 and 2 is shown afterwards, not over the screen."""
    streams = {name: getattr(sys, name) for name in ("__stdout__", "__stderr__")}
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    with TemporaryFile() as held, open(saved[2], "w", encoding="utf-8", closefd=False) as terminal:
        try:
            for number in saved:
                os.dup2(held.fileno(), number)
            vars(sys).update(dict.fromkeys(streams, terminal))  # Textual draws on, and measures, these two
            yield
        finally:
            for stream in (*streams.values(), terminal):
                stream.flush()
            vars(sys).update(streams)
            for number, original in saved.items():
                os.dup2(original, number)
                os.close(original)
            start = max(0, os.fstat(held.fileno()).st_size - _MOST_BYTES)
            sys.stderr.write(printable(os.pread(held.fileno(), _MOST_BYTES, start).decode(errors="replace")))
