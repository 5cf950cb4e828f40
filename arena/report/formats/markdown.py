"""leaderboard.md, with GitHub's tables."""

import re
from collections.abc import Iterable, Iterator

from arena.records.text import one_line
from arena.report.document import Document, Table

_MARKUP = re.compile(
    r"""[\\`*_<>|&~@$\#]
    | \[(?!−?\d[\d,.]*,\ ) | (?<!\d)\] | \](?=[(\[:])  # not an interval's, as some viewers read \[ as mathematics
    | :(?=//|[a-z_+-]+:) | (?<=www)\.  # what GitHub would make a link or an emoji
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OPENS_A_BLOCK = re.compile(r"^(?:[-+=]|\d+[.)](?=\s|$))")


def markdown(document: Document) -> str:
    return "\n\n".join(_blocks(document)) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    yield f"# {_text(document.title)}"
    yield _paragraph(document.summary)
    for section in document.sections:
        yield f"## {_text(section.title)}"
        yield from map(_paragraph, section.paragraphs)
        for chart, table in section.exhibits:
            if chart:
                yield from (f"![{_text(chart.name)}]({chart.name}.svg)", f"*Figure:* {_text(chart.caption)}")
            if table:
                yield from (f"*Table:* {_text(table.caption)}", _table(table))
        yield from map(_paragraph, section.findings)


def _table(table: Table) -> str:
    rule = "|".join("--:" if column.kind == "number" else "---" for column in table.columns)
    return "\n".join([_row(column.title for column in table.columns), f"|{rule}|", *map(_row, table.rows)])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _paragraph(text: str) -> str:
    return _OPENS_A_BLOCK.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", _text(text.strip()))


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
