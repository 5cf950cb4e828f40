"""What a job has spent so far, and who waits for a provider, from its floors' logs."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from arena.errors import InputError
from arena.records.folder import EVENTS, FAILED
from arena.records.lines import EventReader
from arena.records.waits import Waits

_MATTERS = re.compile('"(?:seat_usage|judge_usage|seat_provider_wait|floor_resumed)"')


@dataclass
class _Log:
    reader: EventReader
    costs: dict[tuple[str, str], Fraction] = field(default_factory=dict)
    waits: Waits = field(default_factory=Waits)


class Spending:
    """Attempts that were set aside count too, since they were paid for, and so does the estimate for lost calls."""

    def __init__(self, job: Path) -> None:
        self._job = job
        self._logs: dict[int, _Log] = {}
        """By inode, which a log keeps when its folder is moved."""
        self._latest: dict[str, _Log] = {}
        self._usd: Fraction | None = None
        """Exact, since it is changed by a difference for every call."""

    @property
    def usd(self) -> float | None:
        return None if self._usd is None else round(float(self._usd), 10)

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
                for line in filter(_MATTERS.search, log.reader.lines()):
                    event = log.reader.event(log.reader.parse(line))
                    log.waits.add(event)
                    if event.type in ("seat_usage", "judge_usage"):
                        cost, lost = event.payload.get("cost_usd"), event.payload.get("lost_usd", 0)
                        if cost is not None or lost:
                            key, total = (event.type, event.actor), Fraction((cost or 0) + lost)
                            self._usd = (self._usd or 0) + total - log.costs.get(key, 0)
                            log.costs[key] = total
