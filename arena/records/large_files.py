"""Reads finished JSON-lines files that do not fit in memory: one row by its number, or a row piece by piece."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from arena.records.events import Json
from arena.records.lines import LineReader, as_text_input, encoding_of

_PIECE = 1 << 20
_LONGEST_WORD = len("-Infinity")
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    with as_text_input(path):
        with path.open("rb") as start:
            encoding = encoding_of(start.read(2))
        with path.open(encoding=encoding, newline="\n") as file:
            yield file


class NumberedRows:
    """`rows[n]` reads row n, counted from 0 as a `LineReader` would."""

    def __init__(self, path: Path) -> None:
        self._reader, self._starts = LineReader(path), list[int]()
        with _opened(path) as file:
            start = file.tell()
            while line := file.readline():
                if not line.isspace():
                    self._starts.append(start)
                start = file.tell()

    def __getitem__(self, number: int) -> Json:
        with _opened(self._reader.path) as file:
            file.seek(self._starts[number])
            return self._reader.parse(file.readline())


class KeyReader(LineReader):
    """Checks that each row is a JSON object, and gives its keys with None for their values.

    A row of results.jsonl repeats the conversation for each call, so only one item of a list is held at a time. The
    streaming parsers refuse NaN and half a surrogate pair, which agents and providers may have put there.
    """

    def read(self) -> Iterator[Json]:
        with _opened(self.path) as file:
            while start := file.readline(_PIECE):
                self.line += 1
                line = _Line(start, file)
                try:
                    if line.peek():
                        yield dict.fromkeys(line.keys())
                except (ValueError, RecursionError) as error:
                    raise error if isinstance(error, UnicodeError) else self.not_an_object() from None


class _Line:
    """Its methods raise ValueError where it is not JSON."""

    def __init__(self, start: str, file: TextIO) -> None:
        self._text, self._at, self._file = start, 0, file

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def keys(self) -> list[str]:
        found = []

        def member() -> None:
            if not isinstance(key := self._value(), str):
                raise ValueError
            found.append(key)
            self._take(":")
            if self.peek() == "[":
                self._each("[", self._value, "]")
            else:
                self._value()

        self._each("{", member, "}")
        if self.peek():
            raise ValueError
        return found

    def _each(self, opening: str, read_one: Callable[[], object], closing: str) -> None:
        self._take(opening)
        if self.peek() != closing:
            read_one()
            while self.peek() == ",":
                self._take(",")
                read_one()
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError
        self._at += 1

    def _value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or self._is_near_the_end(error.pos)
                if not (may_go_on and self._read_on()):
                    raise
            else:
                if not (self._is_near_the_end(end) and self._read_on()):  # a number may have more digits
                    self._at = end
                    return value

    def _is_near_the_end(self, place: int) -> bool:
        return len(self._text) - place <= _LONGEST_WORD

    def _read_on(self) -> bool:
        """Drops what has been parsed. Returns False at the end of the line."""
        more = "" if self._text.endswith("\n") else self._file.readline(max(_PIECE, 4 * (len(self._text) - self._at)))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
