"""A report before it has a format. Every string in it is plain text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

from arena.report.canvas import Canvas


class Column(NamedTuple):
    title: str
    kind: Literal["name", "number", "prose"] = "number"


AGENT = Column("Agent", "name")


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]

    @classmethod
    def of(cls, name: str, caption: str, rows: Iterable[dict[Column, str | None]]) -> "Table":
        """A column in which nothing is known is left out."""
        rows = list(rows)
        columns = [column for column in rows[0] if any(row[column] is not None for row in rows)]
        return cls(name, caption, columns, [["–" if row[c] is None else str(row[c]) for c in columns] for row in rows])


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    caption: str
    draw: Callable[[Canvas], None]


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    findings: Sequence[str] = ()
    """Sentences that follow the tables. A paper draws its own, so LaTeX goes without."""

    @property
    def exhibits(self) -> Iterable[tuple[Chart | None, Table | None]]:
        """Each chart with the table that holds its numbers."""
        return zip_longest(self.charts, self.tables)


@dataclass(frozen=True)
class Document:
    title: str
    summary: str
    sections: Sequence[Section]

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]
