"""What seat and proxy actors need of the supervisor, which alone writes the seats' files."""

from typing import Protocol

from arena.records.seat_files import Record


class Recorder(Protocol):
    async def record(self, batch: list[Record]) -> None: ...
