"""Appends to the seats' trajectories and logs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arena.errors import FloorError
from arena.records.encoding import to_json
from arena.records.events import Json
from arena.records.folder import STREAMS
from arena.records.journal import append_whole
from arena.records.open_calls import close_call, open_call

MAX_LOG_BYTES = 16 << 20
MAX_ACP_BYTES = 1 << 30


class Record(NamedTuple):
    seat: str
    stream: str
    """A key of `STREAMS`; or `count`, `setup` or `wait`, which the supervisor turns into events."""
    data: Json | bytes


class SeatFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = cache(lambda seat, stream: folder / seat / STREAMS[stream])
        self._logged: Counter[tuple[str, str]] = Counter()
        self._open_calls: defaultdict[str, dict[str, Json]] = defaultdict(dict)

    def begin_call(self, seat: str, lost_row: Json) -> None:
        """`lost_row` stands for the call if its own row never comes."""
        with _writing(self._path(seat, "llm")):
            open_call(self._folder / seat, lost_row)
        self._open_calls[seat][lost_row["metadata"]["call_id"]] = lost_row

    def unended_calls(self, seat: str) -> list[Json]:
        return list(self._open_calls[seat].values())

    def append(self, records: Iterable[Record]) -> set[str]:
        """Returns the seats whose ACP trajectory is over its limit."""
        # Files are opened for each batch, since a thousand seats would run out of descriptors.
        pieces, calls, over = defaultdict(list), defaultdict(list), set()
        for seat, stream, data in records:
            piece = self._capped((seat, stream), data) if isinstance(data, bytes) else f"{to_json(data)}\n".encode()
            if stream == "acp":
                self._logged[seat, stream] += len(piece)
                if self._logged[seat, stream] > MAX_ACP_BYTES:
                    over.add(seat)
                    continue
            elif stream == "llm" and isinstance(data, dict):
                calls[seat, stream].append(data)
            pieces[seat, stream].append(piece)
        for (seat, stream), parts in pieces.items():
            with _writing(path := self._path(seat, stream)):
                _append(path, b"".join(parts))
                for row in calls[seat, stream]:
                    if self._open_calls[seat].pop(row["metadata"]["call_id"], None):
                        close_call(self._folder / seat, row)
        return over

    def _capped(self, log: tuple[str, str], data: bytes) -> bytes:
        room = MAX_LOG_BYTES - self._logged[log]
        self._logged[log] += len(data)
        if len(data) <= room:
            return data
        return data[:room] + f"\n[arena keeps the first {MAX_LOG_BYTES >> 20} MiB]\n".encode() if room >= 0 else b""


def _append(path: Path, data: bytes) -> None:
    try:
        append_whole(path, data)
    except FileNotFoundError:
        path.parent.mkdir(exist_ok=True)
        append_whole(path, data)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FloorError(f"{path} cannot be written: {error.strerror}") from None
