"""Standard output and error that never raise, so that a reader who has gone cannot cut a command's work short."""

import io
import sys
from typing import TextIO


class _Outlet(io.FileIO):
    error: OSError | None = None
    """From the first write that failed. Everything after it is dropped."""

    def write(self, data: "bytes | memoryview") -> int:  # type: ignore[override]
        if not self.error:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return len(data)


def protect_streams() -> None:
    if sys.stdout is sys.__stdout__ and sys.stdout:
        sys.stdout = _protected(sys.stdout)
    if sys.stderr is sys.__stderr__ and sys.stderr:
        sys.stderr = _protected(sys.stderr)


def output_error() -> OSError | None:
    """Why standard output was not written whole, if it was not."""
    if isinstance(outlet := getattr(getattr(sys.stdout, "buffer", None), "raw", None), _Outlet):
        sys.stdout.flush()
        return outlet.error
    return None


def _protected(stream: TextIO) -> TextIO:
    outlet = io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))  # type: ignore[type-var]
    # A name that the locale lacks must not cost the results.
    return io.TextIOWrapper(outlet, stream.encoding, errors="backslashreplace", line_buffering=True)
