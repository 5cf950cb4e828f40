"""One HTML file that holds the page and all that the server would have told it."""

import base64
import json
import re
from html import escape
from pathlib import Path

from arena.errors import InputError
from arena.records.folder import replacing
from arena.viewer.job import JobFeed, holds_floors
from arena.viewer.web.recording import Recording, record_floor, record_job

_STATIC = Path(__file__).with_name("static")
_POLICY = "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:"


def export_page(run: Path, out: Path) -> list[str]:
    """Write the file, and return the notices that it shows."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--export {out}: name a file that ends in .html")
    try:
        with replacing(out) as file:
            recordings, notices = record_job(JobFeed(run)) if holds_floors(run) else record_floor(run)
            head, _, body = _page().partition('<script type="module" src="main.js"></script>')
            file.write(
                f'{head}<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
                f'<script type="importmap">{json.dumps({"imports": _modules()})}</script>'
            )
            file.writelines(map(_element, recordings))
            file.write(f'<script type="module">import "arena/main.js";</script>{body}')
    except OSError as error:
        raise InputError(f"--export {out}: {error.strerror}; name another file") from None
    return notices


def _page() -> str:
    return re.sub(
        r'<link rel="stylesheet" href="(.+?)">',
        lambda link: f"<style>{(_STATIC / link[1]).read_text('utf-8')}</style>",
        (_STATIC / "index.html").read_text("utf-8"),
    )


def _element(recording: Recording) -> str:
    """Base64 leaves no way for an agent's text to end the element that holds it."""
    names = f'data-floor="{escape(recording.floor)}" data-as="{escape(recording.viewer)}" data-part="{recording.part}"'
    return f'<script type="text/plain" {names} class="recording">{base64.b64encode(recording.data).decode()}</script>'


def _modules() -> dict[str, str]:
    """Each module as a data URL. Those have no folder, so relative imports are rewritten to the names of this map."""
    modules = {}
    for file in sorted(_STATIC.rglob("*.js")):

        def renamed(found: re.Match[str], folder: Path = file.parent) -> str:
            return f'from "{_name(folder / found[1])}"'

        source = re.sub(r'from "(\.[^"]+)"', renamed, file.read_text("utf-8"))
        modules[_name(file)] = f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
    return modules


def _name(module: Path) -> str:
    return f"arena/{module.resolve().relative_to(_STATIC.resolve()).as_posix()}"
