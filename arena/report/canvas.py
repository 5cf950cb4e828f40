"""What figures are drawn on. Sizes are in inches, and are those of print."""

import math
import textwrap
from collections.abc import Collection, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len

from arena.records.events import Json
from arena.records.text import one_line

COLUMN, PAGE = 3.3, 6.8
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#000000")
"""Okabe and Ito's, which stay apart for colour-blind readers."""
GREY = "#777777"

_NAME_WIDTH, _MOST_IN_A_COLUMN = 22, 16


class Canvas:
    def __init__(self, agents: Sequence[str], lacking: Collection[str] = ()) -> None:
        """`lacking` are the characters that no font has."""
        self.figure = Figure(layout="constrained")
        self.numbers = {agent: number for number, agent in enumerate(agents, 1)}
        self._lacking = lacking

    def text(self, text: str, width: int = 40, lines: int = 2) -> str:
        """Wrapped, and with its middle left out if it is still too long."""
        text = "".join(f"<U+{ord(char):04X}>" if char in self._lacking else char for char in one_line(text))
        width = width * len(text) // max(1, len(text), cell_len(text)) or width
        if len(wrapped := textwrap.wrap(text, width)) <= lines:
            return "\n".join(wrapped)
        if len(text) > (room := width * lines):
            text = f"{text[: room // 2 - 1]}…{text[-(room // 2) :]}"
        return "\n".join(text[at : at + width] for at in range(0, len(text), width))

    def name(self, agent: str, numbered: bool = False) -> str:
        """One that is cut short gets its number in the leaderboard, as two may differ only in the middle."""
        label = self.text(agent, _NAME_WIDTH)
        return f"{label} #{self.numbers[agent]}" if numbered or "…" in label else label

    def panels(self, agents: Sequence[str], count: int = 1, extra: float = 0.45, across: int = 3) -> list[Axes]:
        """Each has a row for each agent. `extra` is the height of a panel's title and axis."""
        down = math.ceil(count / across)
        across, names = math.ceil(count / down), [*map(self.name, agents)]
        step = 0.25 if any("\n" in name for name in names) else 0.19
        width = COLUMN if count == 1 and len(agents) <= _MOST_IN_A_COLUMN else PAGE
        self.figure.set_size_inches(width, down * (extra + step * max(2, len(agents))))
        panels = [self.figure.add_subplot(down, across, at + 1) for at in range(count)]
        for at, axes in enumerate(panels):
            axes.set_yticks(range(len(agents)), names)
            axes.set_ylim(len(agents) - 0.4, -0.6)
            axes.tick_params(axis="y", length=0, labelleft=at % across == 0)
            axes.spines["left"].set_visible(False)
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
            axes.xaxis.set_major_formatter(TICKS)
            axes.grid(axis="x")
        return panels

    def legend(self, handles: Sequence[Any], labels: Sequence[str]) -> None:
        """Below the figure, which grows by its height."""
        width, height = self.figure.get_size_inches()
        longest = max(cell_len(line) for label in labels for line in label.split("\n"))
        columns = max(1, int(width / (0.3 + 0.055 * longest)))
        legend = self.figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        self.figure.set_size_inches(width, height + legend.get_window_extent().height / self.figure.dpi + 0.05)


TICKS = FuncFormatter(lambda value, _: f"{value:z,.10f}".rstrip("0").rstrip(".").replace("-", "−"))


def plot_intervals(axes: Axes, results: Sequence[Json | None], name: str = "skill") -> None:
    """One row each, from the top."""
    for at, result in enumerate(results):
        if result is None:
            continue
        if result["low"] is not None:
            axes.plot([result["low"], result["high"]], [at, at], "|-", color=COLOURS[0], markersize=4)
        axes.plot(result[name], at, "o", color=COLOURS[0])
    left, right = axes.get_xlim()
    # With no interval to give a scale, an axis that hugs the points would make any gap look large.
    if left < 0 < right or any(result and result["low"] is None for result in results):
        axes.axvline(0, color=GREY, linewidth=0.6, zorder=1)


def note_rows(axes: Axes, notes: Sequence[str], title: str = "") -> None:
    """A column of text to the right of the panel."""
    beside: dict[str, Any] = {"xytext": (5, 0), "textcoords": "offset points", "annotation_clip": False}
    for at, note in enumerate(notes):
        axes.annotate(note, (1, at), xycoords=("axes fraction", "data"), va="center_baseline", **beside)
    if title:
        axes.annotate(title, (1, 1), xycoords="axes fraction", va="bottom", color="#444444", **beside)
