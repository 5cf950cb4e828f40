"""report.html, which has no script and loads nothing."""

import base64
import re
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from arena.records.text import one_line
from arena.report.document import Document

_PIXELS_A_POINT = 1.9
"""Makes a figure's print-sized type as large as a table's."""


def page(document: Document, figures: Mapping[str, bytes]) -> str:
    loader = PackageLoader("arena.report.formats", ".")
    templates = Environment(loader=loader, autoescape=True, finalize=one_line, undefined=StrictUndefined)
    templates.trim_blocks = templates.lstrip_blocks = True
    images = {chart.name: _image(figures[f"{chart.name}.svg"]) for chart in document.charts}
    return templates.get_template("page.html").render(document=document, images=images) + "\n"


def _image(svg: bytes) -> dict[str, object]:
    [points, *_] = re.findall(rb'width="([\d.]+)pt"', svg)
    return {"data": base64.b64encode(svg).decode(), "width": round(float(points) * _PIXELS_A_POINT)}
