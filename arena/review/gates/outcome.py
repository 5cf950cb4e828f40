"""The seat ended properly. One that did not is set aside, and does not spoil the others."""

from collections.abc import Iterator

from arena.review.evidence import Evidence
from arena.review.findings import Found

NAME = "R-OUTCOME"


def check(floor: Evidence) -> Iterator[Found]:
    for seat in floor.seats:
        deeds = floor.deeds(seat.seat)
        if seat.verifier_error:
            yield Found("quarantine", seat.seat, f"its verifier gave no score: {seat.verifier_error}")
        elif seat.outcome == "finished" or (seat.outcome in ("timeout", "budget") and deeds):
            yield Found("pass", seat.seat, f"{seat.outcome}, after {deeds or 'no move'}")
        else:
            why = f": {seat.error}" if seat.error else ""
            yield Found("quarantine", seat.seat, f"{seat.outcome}, after {deeds or 'no move'}{why}")
