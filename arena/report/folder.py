"""Writes a report's files into a folder that may hold an earlier report, and the user's own files."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from arena.errors import InputError
from arena.records.folder import reading

MANIFEST = ".report.json"
"""The hash of each file that the last report wrote, by which the next one knows what it may replace."""


def check_outside(out: Path, jobs: Sequence[Path]) -> None:
    for job in jobs:
        if out.resolve().is_relative_to(job.resolve()):
            raise InputError(f"--out {out}: a report never changes the job folder {job}; name a folder outside it")


def write_files(out: Path, files: Mapping[str, bytes]) -> None:
    hashes = {name: _hash(content) for name, content in files.items()}
    try:
        out.mkdir(parents=True, exist_ok=True)
        earlier = _earlier(out)
        present = [file for file in sorted(out.iterdir()) if file.name in earlier or file.name in files]
        for file in present:
            if not file.is_file() or _hash(file.read_bytes()) not in (earlier.get(file.name), hashes.get(file.name)):
                why = "has been changed since the last report" if file.name in earlier else "is not from a report"
                raise InputError(f"{file} {why}, and would be lost; move it, or name another folder with --out")
        for file in present:
            file.unlink()
        for name, content in {MANIFEST: json.dumps(hashes, indent=2).encode() + b"\n", **files}.items():
            (draft := out / f".{name}.part").write_bytes(content)
            draft.replace(out / name)
    except OSError as error:
        problem = "this is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"--out {out}: {problem}; name another folder") from None


def _earlier(out: Path) -> dict[str, str]:
    if not (out / MANIFEST).exists():
        return {}
    with reading(out / MANIFEST, "name another folder with --out") as hashes:
        return dict(hashes)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
