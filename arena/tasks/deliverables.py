"""Prints the files that a judge is shown, as JSON. It runs in the sandbox, on the standard library."""

from __future__ import annotations

import json
import os
import sys

MAX_FILES = 100
_TEXT = (".md", ".txt", ".json", ".csv")


def deliverables(folder: str | None, named: list[str], limit: int) -> dict[str, str]:
    """The documents directly in the folder and in its output folders, and the files that are named, of any kind."""
    paths, parts = list(named), ("", "output", "workspace/output") if folder else ()
    folder = folder or "/"
    for part in parts:
        names = sorted(os.listdir(place)) if os.path.isdir(place := os.path.join(folder, part)) else []
        paths += [os.path.join(part, name) for name in names if name.lower().endswith(_TEXT) and name[0] != "."]
    texts: dict[str, str] = {}
    for name in paths:
        if len(texts) < MAX_FILES and os.path.isfile(path := os.path.join(folder, name)) and not os.path.islink(path):
            try:
                with open(path, encoding="utf-8-sig", errors="replace") as file:
                    texts[name] = file.read(limit) + ("\n[the rest is left out]" if file.read(1) else "")
            except OSError as error:
                texts[name] = f"[it cannot be read: {error.strerror}]"
    return texts


if __name__ == "__main__":
    json.dump(deliverables(**json.load(sys.stdin)), sys.stdout)
