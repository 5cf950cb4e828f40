"""Model calls that have been sent and have no row yet. Each has a small file, so that a crash cannot hide its cost.

The file holds the row that takes the call's place in llm_trajectory.jsonl if its own never comes.
"""

import json
from contextlib import suppress
from pathlib import Path

from arena.records.encoding import to_json
from arena.records.events import Json
from arena.records.folder import STREAMS
from arena.records.journal import append_whole, mend_last_line
from arena.records.lines import LineReader

_PREFIX = ".call-"


def open_call(seat: Path, lost_row: Json) -> None:
    """The call may be sent only once this has returned."""
    _file_of(seat, lost_row).write_text(f"{to_json(lost_row)}\n")


def close_call(seat: Path, row: Json) -> None:
    """Once its row has been written."""
    _file_of(seat, row).unlink(missing_ok=True)


def record_lost_calls(run: Path) -> None:
    """Give a row to each call that is still open, in a floor that has stopped."""
    for trajectory in run.glob(f"*/{STREAMS['llm']}"):
        if not (files := list(trajectory.parent.glob(f"{_PREFIX}*"))):
            continue
        mend_last_line(trajectory)
        recorded = {row["metadata"].get("call_id") for row in LineReader(trajectory).read()}
        for file in files:
            with suppress(ValueError):  # with half a file, the call was never sent
                if (row := json.loads(file.read_bytes()))["metadata"]["call_id"] not in recorded:
                    append_whole(trajectory, f"{to_json(row)}\n".encode())
            file.unlink()


def _file_of(seat: Path, row: Json) -> Path:
    return (seat / STREAMS["llm"]).with_name(_PREFIX + row["metadata"]["call_id"])
