"""Poker Hand History: one file a hand."""

from pathlib import Path

from arena.errors import InputError
from arena.records.lines import EventReader
from arena.services.casino.poker.phh import hand_histories

UNIT = "hands of hold'em or Omaha"


def write(log: Path, out: Path) -> int:
    if out.is_dir() and any(out.glob("*.phh")):
        raise InputError(f"--out {out}: it holds .phh files already, and none is overwritten; name a new folder")
    count, reader = 0, EventReader(log)
    try:
        for count, history in enumerate(hand_histories(reader.events()), 1):
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{count:06}.phh").write_text(history, encoding="utf-8")
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{log}:{reader.line}: the casino wrote no such event; `arena verify` checks the log"
        ) from None
    return count
