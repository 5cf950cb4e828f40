"""Reads JSON-lines files, finished or still growing."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from encodings import utf_8_sig
from pathlib import Path

from pydantic_core import from_json

from arena.errors import InputError
from arena.records.events import FORMAT, Event, Json

_CHUNK = 1 << 16
_NUMBER = (int, float)


def encoding_of(start: bytes) -> str:
    """Windows tools mark UTF-16 and UTF-8 with a BOM; a file without one is UTF-8."""
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


@contextmanager
def as_text_input(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 or UTF-16 text") from None


class LineReader:
    """Each `read()` yields the objects that were appended since the last one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line = 0
        """The number of the line that was read last."""
        self._offset = 0
        self._decoder: codecs.IncrementalDecoder | None = None
        self._rest = ""
        self._rest_was_read = False

    @property
    def cut(self) -> bool:
        """Whether the file, as last read, ends in half a line."""
        return bool(self._rest.strip()) and not self._rest_was_read

    def read(self) -> Iterator[Json]:
        yield from map(self.parse, self.lines())

    def lines(self) -> Iterator[str]:
        """As `read`, for a caller that has its own way to parse."""
        self._unread_half_line()
        for chunk in self._chunks():
            *lines, self._rest = (self._rest + chunk).split("\n")
            if lines and self._rest_was_read:
                lines, self._rest_was_read = lines[1:], False
            for line in lines:
                self.line += 1
                if line and not line.isspace():
                    yield line
        if self.cut and _object_or_none(self._rest) is not None:  # whole, but for its newline
            self.line += 1
            self._rest_was_read = True
            yield self._rest

    def _unread_half_line(self) -> None:
        """It is read again, since a resume may have put other lines in its place."""
        if self.cut and isinstance(self._decoder, utf_8_sig.IncrementalDecoder):
            self._offset -= len(self._rest.encode()) + len(self._decoder.getstate()[0])
            self._decoder.setstate((b"", 0))
            self._rest = ""

    def _chunks(self) -> Iterator[str]:
        with as_text_input(self.path), self.path.open("rb") as file:
            file.seek(self._offset)
            while data := file.read(max(_CHUNK, len(self._rest))):  # so a huge line takes few rounds
                self._offset += len(data)
                self._decoder = self._decoder or codecs.getincrementaldecoder(encoding_of(data))()
                yield self._decoder.decode(data)

    def parse(self, line: str) -> Json:
        if (row := _object_or_none(line)) is None:
            raise self.not_an_object()
        return row

    def not_an_object(self) -> InputError:
        return InputError(f"{self.path}:{self.line}: this line is not a JSON object; the file must hold one a line")


class EventReader(LineReader):
    def events(self) -> Iterator[Event]:
        """The events that were appended since the last call."""
        yield from map(self.event, self.read())

    def event(self, row: Json) -> Event:
        seq, ts, kind, payload = row.get("seq"), row.get("ts"), row.get("type"), row.get("payload")
        if not (type(seq) is int and isinstance(ts, _NUMBER) and type(kind) is str and type(payload) is dict):
            raise InputError(
                f"{self.path}:{self.line}: this is no arena event (it needs seq, ts, type and payload); "
                "give a run folder or its events.jsonl"
            )
        if kind == "floor_opened":
            check_format(self.path, payload.get("format", FORMAT))
        return Event(seq, ts, kind, str(row.get("actor") or ""), payload, str(row.get("hash", "")))


def check_format(path: Path, version: object) -> None:
    if version != FORMAT:
        raise InputError(
            f"{path}: this run has format {version!r:.20}, and this arena reads format {FORMAT}; upgrade it"
        )


def _object_or_none(line: str) -> Json | None:
    try:
        row = from_json(line)
    except ValueError:  # it is faster than `json`, but refuses lone surrogates and deep nesting
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            return None
    return row if isinstance(row, dict) else None
