"""What a job has spent so far, and who waits for a provider, from its floors' logs."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import InputError
from arena.records.folder import EVENTS, FAILED
from arena.records.lines import EventReader
from arena.records.waits import Waits


@dataclass
class _Log:
    reader: EventReader
    costs: dict[tuple[str, str], float] = field(default_factory=dict)
    waits: Waits = field(default_factory=Waits)


class Spending:
    """Attempts that were set aside count too, since they were paid for, and so does the estimate for lost calls."""

    def __init__(self, job: Path) -> None:
        self._job = job
        self._logs: dict[int, _Log] = {}
        """By inode, which a log keeps when its folder is moved."""
        self._latest: dict[str, _Log] = {}

    @property
    def usd(self) -> float | None:
        costs = [cost for log in self._logs.values() for cost in log.costs.values()]
        return round(sum(costs), 10) if costs else None

    def waits(self, name: str) -> dict[str, str]:
        """Why each seat of that floor waits."""
        return self._latest[name].waits.reasons if name in self._latest else {}

    def follow(self, name: str) -> None:
        """Read what is new on that floor."""
        for path in (self._job / name / EVENTS, *(self._job / FAILED).glob(f"{name}.*/{EVENTS}")):
            with suppress(OSError, InputError):  # not there yet, or on the move
                log = self._logs.setdefault(path.stat().st_ino, _Log(EventReader(path)))
                log.reader.path = path
                if path.parent.parent == self._job:
                    self._latest[name] = log
                for event in log.reader.events():
                    log.waits.add(event)
                    if event.type in ("seat_usage", "judge_usage"):
                        cost, lost = event.payload.get("cost_usd"), event.payload.get("lost_usd", 0)
                        if cost is not None or lost:
                            log.costs[event.type, event.actor] = (cost or 0) + lost
