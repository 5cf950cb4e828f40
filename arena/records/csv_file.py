"""CSV that a spreadsheet opens as it was written."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO

from arena.records.events import Json
from arena.records.text import printable


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Json]) -> int:
    """Returns the number of rows."""
    writer, count = csv.writer(file, lineterminator="\n"), 0
    writer.writerow(map(_inert, columns))
    for row in rows:
        writer.writerow(_inert(row.get(column)) for column in columns)
        count += 1
    return count


def _inert(value: object) -> object:
    """Control codes are spelt out, and what starts like a formula gets the mark by which spreadsheets know text."""
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) or value[:1] == "\t" else "") + printable(value)
