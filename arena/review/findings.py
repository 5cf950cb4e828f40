"""What a gate says, and the verdict that follows from all of it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["pass", "not applicable", "quarantine", "fail"]
VERDICTS = MERGEABLE, QUARANTINED, REJECTED = "mergeable", "mergeable-with-quarantines", "not mergeable"
"""From the mildest to the strictest."""


class Found(NamedTuple):
    status: Status
    seat: str | None
    """None for the floor as a whole."""
    evidence: str


class Check(NamedTuple):
    gate: str
    floor: str
    status: Status
    seat: str | None
    evidence: str

    @property
    def is_finding(self) -> bool:
        return self.status in ("quarantine", "fail")


def unless(problems: Iterable[str], seat: str | None, otherwise: str, status: Status = "fail") -> Found:
    """A pass, unless there are problems."""
    found = list(problems)
    more = f"; and {len(found) - 5} more" if len(found) > 5 else ""
    return Found(status, seat, "; ".join(found[:5]) + more) if found else Found("pass", seat, otherwise)


def verdict_of(checks: Iterable[Check]) -> str:
    statuses = {check.status for check in checks}
    return REJECTED if "fail" in statuses or not statuses else QUARANTINED if "quarantine" in statuses else MERGEABLE
