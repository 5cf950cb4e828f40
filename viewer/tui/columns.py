"""Rows of words, set in columns."""

from collections.abc import Collection, Sequence

from arena.viewer.tui.spans import Line, fit, joined, width_of


def in_columns(rows: Sequence[Sequence[Line]], room: int, left: Collection[int], shrinks: int) -> list[Line]:
    """The columns in `left` are set to the left, and column `shrinks` gives way when the room is too small."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    gap = 2 if sum(widths) + 2 * len(widths) <= room else 1
    widths[shrinks] = max(
        min(widths[shrinks], 10), widths[shrinks] - max(0, sum(widths) + gap * (len(widths) - 1) - room)
    )
    return [
        joined((fit(cell, widths[at], "left" if at in left else "right") for at, cell in enumerate(row)), " " * gap)
        for row in rows
    ]
