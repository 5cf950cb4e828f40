"""Turns charts into SVG and PDF, the same whatever the user's matplotlibrc says."""

import io
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from matplotlib import font_manager, style
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from arena.report.canvas import Canvas
from arena.report.document import Chart

_FONT = "DejaVu Sans"
"""matplotlib ships it."""
_STYLE: dict[str, Any] = {
    **dict.fromkeys(("font.size", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7),
    **dict.fromkeys(("axes.labelsize", "axes.titlesize"), 7.5),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"), 0.5),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon", "text.parse_math"), False),
    **dict.fromkeys(("figure.constrained_layout.w_pad", "figure.constrained_layout.h_pad"), 0.05),
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "hatch.linewidth": 0.5,
    "legend.labelspacing": 0.35,
    "legend.handlelength": 1.3,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "arena",
}


def draw_charts(charts: Sequence[Chart], agents: Sequence[str]) -> tuple[dict[str, bytes], set[str]]:
    """The files by name, and the characters for which the PDFs found no font. An SVG leaves fonts to its viewer."""
    files, used = {}, dict[str, set[str]]()
    for chart in charts:
        with style.context(["default", _STYLE, {"font.family": "sans-serif"}]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
            chart.draw(canvas := Canvas(agents))
            files[f"{chart.name}.svg"] = _saved(canvas, "svg", Date=None)
            used[chart.name] = {char for text in canvas.figure.findobj(Text) for char in text.get_text()} - {"\n"}
    families, lacking = _fonts_for(set().union(*used.values()))
    for chart in charts:
        with style.context(["default", _STYLE, {"font.family": families}]):
            chart.draw(canvas := Canvas(agents, lacking))
            files[f"{chart.name}.pdf"] = _saved(canvas, "pdf", CreationDate=None)
    return files, lacking


def _saved(canvas: Canvas, format: str, **metadata: None) -> bytes:
    canvas.figure.savefig(file := io.BytesIO(), format=format, metadata=metadata)
    return file.getvalue()


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Our font, then those of this machine that have what it lacks, and the characters that are left."""
    ours = FT2Font(font_manager.findfont(_FONT))
    families, lacking = [_FONT], {char for char in characters if not ours.get_char_index(ord(char))}
    for path in _installed_fonts() if lacking else ():
        font = FT2Font(path)
        if found := {char for char in lacking if font.get_char_index(ord(char))}:
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            lacking -= found
    return families, lacking


def _installed_fonts() -> list[str]:
    """Regular TrueType faces first. matplotlib's own list is cached for good, so it would miss a new font."""
    fonts = []
    for path in font_manager.findSystemFonts():
        with suppress(RuntimeError, OSError):  # a bitmap font, or a damaged file
            face = font_manager.ttfFontProperty(FT2Font(path))
            fonts.append((abs(int(face.weight) - 400), face.style != "normal", not path.endswith(".ttf"), path))
    return [path for *_, path in sorted(fonts)]
