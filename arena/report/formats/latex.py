"""leaderboard.tex: the tables and the methods, to be read into a paper."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby, product

from arena.records.text import one_line
from arena.report.document import Column, Document, Table

_HEAD = r"""% For \input, or to copy from. It needs \usepackage{booktabs,graphicx}.
% pdfLaTeX cannot set other scripts than Latin, so there \arenaunicode prints their code points.
\providecommand{\arenaunicode}[2]{\ifdefined\Umathcode#1\else#2\fi}
\providecommand{\arenafit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"""
_SIGNS = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    "–": "--{}",
    "∞": r"$\infty$",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_MOST_ROWS, _MOST_COLUMNS = 36, 9
"""A float cannot break across pages, and a wider one would be shrunk past reading."""
_LONGEST_NAME, _A_COLUMN = 40, 52
"""In characters."""


def latex(document: Document) -> str:
    return "\n\n".join(_blocks(document)) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    yield _HEAD
    for section in document.sections:
        if section.paragraphs:
            text = "\n\n".join(map(_text, section.paragraphs))
            yield f"\\paragraph{{{_text(section.title)}.}}\n{{\\sloppy {text}\\par}}"
        for table in section.tables:
            yield from map(_float, _parts(table))


def _parts(table: Table) -> Iterator[Table]:
    """Each repeats the first column."""
    lines = 2 if any(column.kind == "prose" for column in table.columns) else 1
    most = _MOST_COLUMNS if any(column.kind != "number" for column in table.columns[1:]) else 6
    down, across = range(0, len(table.rows), _MOST_ROWS // lines), range(1, max(2, len(table.columns)), most)
    for part, (left, top) in enumerate(product(across, down), 1):
        kept = [0, *range(len(table.columns))[left : left + most]]
        rows = [[*row] for row in table.rows[top : top + down.step]]
        for at in kept:  # an empty cell stands for the one above it
            rows[0][at] = next((row[at] for row in table.rows[top::-1] if row[at]), "")
        yield Table(
            table.name + f".{part}" * (part > 1),
            table.caption if part == 1 else f"Continued: {table.caption}",
            [table.columns[at] for at in kept],
            [[row[at] for at in kept] for row in rows],
        )


def _float(table: Table) -> str:
    titles = [column.title for column in table.columns]
    longest = [max(map(len, cells)) for cells in zip(titles, *table.rows, strict=True)]
    kind = "table*" if sum(longest) + 2 * len(longest) > _A_COLUMN else "table"
    return "\n".join(
        [
            rf"\begin{{{kind}}}[tp]",
            r"\centering\small",
            rf"\caption{{{_text(table.caption)}}}",
            rf"\label{{tab:arena-{table.name}}}\smallskip",
            rf"\arenafit{{\begin{{tabular}}{{@{{}}{''.join(map(_alignment, table.columns, longest))}@{{}}}}",
            r"\toprule",
            _row(titles),
            r"\midrule",
            *map(_row, table.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
    )


def _alignment(column: Column, longest: int) -> str:
    return "p{19em}" if longest > _LONGEST_NAME else "r" if column.kind == "number" else "l"


def _row(cells: Iterable[str]) -> str:
    texts = (r"\raggedright " * (len(cell) > _LONGEST_NAME) + _text(cell) for cell in cells)
    # A row must not open with what the end of the last would read as its argument.
    return re.sub(r"^\s*[*\[]", r"{\g<0>}", " & ".join(texts)) + r" \tabularnewline"


def _text(text: str) -> str:
    parts = []
    for word in re.split(r"( )", unicodedata.normalize("NFC", one_line(text))):
        for is_known, run in groupby(word, _is_known):
            if is_known:
                signs = (_SIGNS.get(char, char + "{}" * (char in "-',")) for char in run)
                parts.append((r"\allowbreak{}" * (len(word) > _LONGEST_NAME)).join(signs))
            else:
                chars = "".join(run)
                parts.append(rf"\arenaunicode{{{chars}}}{{{' '.join(f'U+{ord(char):04X}' for char in chars)}}}")
    return re.sub(r"([-',])\{\}(?!\1)", r"\1", "".join(parts))  # braces stay only where a pair would be one sign


def _is_known(char: str) -> bool:
    """Whether pdfLaTeX can set it with its default fonts."""
    parts = unicodedata.normalize("NFD", char)
    is_accented = char < "\u0180" and parts[0].isascii() and all(mark in _ACCENTS for mark in parts[1:])
    return is_accented or char in _SIGNS or char in "ßæÆøØœŒłŁ"
