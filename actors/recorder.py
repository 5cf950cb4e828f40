"""What the other actors need of the supervisor, which alone writes the seats' files."""

from typing import NamedTuple, Protocol

from arena.records.events import Json
from arena.records.seat_files import Record
from arena.services.proxy.pacing import Pacing


class CallActivity(NamedTuple):
    quiet_for: float = 0
    """Seconds since the seat's last model call ended; 0 while one is in flight."""
    waits: int = 0
    """How often the seat has begun to wait for its provider."""


class Recorder(Pacing, Protocol):
    async def record(self, batch: list[Record]) -> None: ...

    async def begin_call(self, seat: str, lost_row: Json) -> None:
        """Raises `FloorError` if the call cannot be put on record."""

    async def call_activity(self, seat: str) -> CallActivity: ...

    async def settle_calls(self, seat: str, only_long: bool) -> None:
        """Returns once the log tells of any trouble that the seat's calls in flight meet."""
