"""A line as a list of plain strings, each with its style. Rich's `Text` costs ten times as much to join and to cut."""

from collections.abc import Iterable
from typing import Literal

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from rich.text import Text

Span = tuple[str, str | Style]
Line = list[Span]


def width_of(line: Line) -> int:
    return cell_len("".join([text for text, _ in line]))


def fit(line: Line, width: int, side: Literal["left", "right"] = "left") -> Line:
    """Padded, or cut with an ellipsis."""
    if (gap := width - width_of(line)) >= 0:
        return line if not gap else [*line, (" " * gap, "")] if side == "left" else [(" " * gap, ""), *line]
    kept: Line = []
    room = max(width, 1) - 1
    for text, style in line:
        if (size := cell_len(text)) > room:
            return [*kept, (f"{set_cell_size(text, room)}…", style)]
        kept.append((text, style))
        room -= size
    return kept


def ends(left: Line, right: Line, width: int) -> Line:
    """One at each end of a line. The left gives way."""
    return [*fit(left, width - size - 1), (" ", ""), *right] if (size := width_of(right)) else fit(left, width)


def joined(lines: Iterable[Line], gap: str = " ") -> Line:
    whole: Line = []
    for line in lines:
        whole += ((gap, ""), *line)
    return whole[1:]


def over(ground: str, line: Line) -> Line:
    """With this style beneath each span's own."""
    return [(text, f"{ground} {style}") for text, style in line]


def as_text(line: Line) -> Text:
    return Text.assemble(*line)
