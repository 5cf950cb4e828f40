"""`arena agents new`: a folder with an agent that plays at once."""

import re
from pathlib import Path

from arena.errors import InputError

_TEMPLATE = Path(__file__).with_name("template")


def scaffold(folder: Path) -> Path:
    """The agent is named after its folder. Returns its manifest."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,59}", name := folder.name, re.ASCII):
        raise InputError(f"{name!r} cannot be an agent's name; use up to 60 letters, digits, '.', '_' and '-'")
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder}: already in use, and nothing is overwritten; choose another name")
        folder.mkdir(parents=True, exist_ok=True)
        for file in ("agent.py", "manifest.toml"):
            (folder / file).write_text((_TEMPLATE / file).read_text().replace('"my-agent"', f'"{name}"'))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; choose another folder") from None
    return folder / "manifest.toml"
