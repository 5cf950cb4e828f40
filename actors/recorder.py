"""What seat and proxy actors need of the supervisor, which alone writes the seats' files."""

from typing import Protocol

from arena.records.seat_files import Record


class Recorder(Protocol):
    async def record(self, batch: list[Record]) -> None: ...

    async def model_quiet_for(self, seat: str) -> float:
        """Seconds since the seat's last model call ended; 0 while one is in flight."""
