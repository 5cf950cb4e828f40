"""verdict.json and verdict.md."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from arena.records.folder import replacing, write_json
from arena.records.text import one_line
from arena.review.findings import Check
from arena.review.pack import Pack


def write_pack(pack: Pack, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / "verdict.json", {**pack.to_json(), "checks": [check._asdict() for check in pack.checks]})
    with replacing(folder / "verdict.md") as file:
        file.writelines(f"{line}\n" for line in _markdown(pack))


def _markdown(pack: Pack) -> Iterator[str]:
    findings = [check for check in pack.checks if check.is_finding]
    yield f"# Verdict: {pack.verdict}\n"
    yield f"Floors: {len(pack.floors)}. Checks: {len(pack.checks)}. Findings: {len(findings)}."
    if pack.advice:
        yield f"\nAdvice, which does not count: {_plain(pack.advice)}"
    if findings:
        yield "\n## Findings\n"
        yield from _table(findings, ("floor", "seat", "gate", "status", "evidence"))
    ordered = sorted(pack.checks, key=lambda check: (check.floor, check.seat or "", check.gate))
    for floor, checks in groupby(ordered, key=lambda check: check.floor):
        yield f"\n## {_plain(floor)}\n"
        yield from _table(checks, ("seat", "gate", "status", "evidence"))


def _table(checks: Iterable[Check], columns: tuple[str, ...]) -> Iterator[str]:
    yield f"| {' | '.join(map(str.capitalize, columns))} |\n|{'---|' * len(columns)}"
    for check in checks:
        yield f"| {' | '.join(_plain(getattr(check, column) or '') for column in columns)} |"


def _plain(text: str) -> str:
    """An agent's words must not become a link, a tag or another cell."""
    return re.sub(r"[\\`*_\[\]<>|&~@$]|:(?=//)", r"\\\g<0>", one_line(text))
