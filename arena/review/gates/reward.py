"""Rewards lie within a band of the baseline's, and of those of the same cell on another sandbox."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from statistics import fmean

from arena.errors import InputError
from arena.records.results import SeatResult
from arena.review.evidence import Evidence
from arena.review.findings import Found, unless

NAME = "P-REWARD"
SIGMAS = 4

Seats = list[tuple[Evidence, SeatResult]]


def check(floor: Evidence) -> Iterator[Found]:
    comparison, sandbox = floor.comparison, floor.run.floor.sandbox
    for seat in floor.seats:
        cell = _cell(floor, seat)
        reviewed, baseline = _seats(comparison.reviewed, cell), _seats(comparison.baseline, cell)
        rivals = {"the baseline": _on(baseline, sandbox) or baseline}
        rivals |= {f"on {box}": _on(reviewed, box) for box in sorted({_box(pair) for pair in reviewed} - {sandbox})}
        if not ((own := _on(reviewed, sandbox)) and any(rivals.values())):
            yield Found("not applicable", seat.seat, "no baseline or other sandbox has a reward for this cell")
            continue
        within, beyond = list[str](), list[str]()
        for name, other in ((name, other) for name, other in rivals.items() if other):
            band = comparison.band + (0 if _deals(own) == _deals(other) else SIGMAS * _noise(own, other))
            text = f"its cell's mean reward is {_mean(own):g}, against {_mean(other):g} {name} (band {band:g})"
            (within if abs(_mean(own) - _mean(other)) <= band + 1e-9 else beyond).append(text)
        yield unless(beyond, seat.seat, "; ".join(within))


def _cell(floor: Evidence, seat: SeatResult) -> tuple[object, ...]:
    played = [floor.settings.get(name) for name in ("task", "game", "hands", "drive")]
    return floor.run.floor.service, *played, seat.entry, seat.agent, seat.model


def _seats(floors: Iterable[Evidence], cell: tuple[object, ...]) -> Seats:
    found = []
    for floor in floors:
        with suppress(InputError):  # that floor fails by itself
            scored = (seat for seat in floor.seats if floor.run.floor.reward.get(seat.seat) is not None)
            found += [(floor, seat) for seat in scored if _cell(floor, seat) == cell]
    return found


def _box(pair: tuple[Evidence, SeatResult]) -> str:
    return pair[0].run.floor.sandbox


def _on(seats: Seats, sandbox: str) -> Seats:
    return [pair for pair in seats if _box(pair) == sandbox]


def _mean(seats: Seats) -> float:
    return fmean(floor.run.floor.reward[seat.seat] or 0 for floor, seat in seats)


def _deals(seats: Seats) -> list[tuple[str, int]]:
    """A seat's cards come from the seed and its slot."""
    return sorted((floor.tally.opened["seed_commitment"], floor.seats.index(seat)) for floor, seat in seats)


def _noise(*sides: Seats) -> float:
    """The standard deviation that other cards alone would give the gap between two means."""
    return math.sqrt(sum(fmean(floor.variances.get(seat.seat, 0) for floor, seat in s) / len(s) for s in sides))
