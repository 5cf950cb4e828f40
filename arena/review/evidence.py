"""A run folder as the gates read it. Each part is read on first use, so one bad file spoils only who needs it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from arena.errors import InputError
from arena.records.events import Json
from arena.records.folder import EVENTS
from arena.records.results import SeatResult
from arena.records.run import Run, load_run
from arena.records.skill import Skill
from arena.records.tally import Tally
from arena.records.usage import Spend
from arena.scoring.skill import measure_skill
from arena.world.base import World
from arena.world.registry import find_world
from arena.world.verify import Verification, verify


@dataclass(frozen=True)
class Comparison:
    """What a floor's rewards are held against."""

    band: float
    baseline: list["Evidence"] = field(default_factory=list)
    reviewed: list["Evidence"] = field(default_factory=list)


@dataclass
class Evidence:
    path: Path
    comparison: Comparison
    world: type[World] | None = None
    """Stands in for the installed world that the log names."""
    _spends: dict[str, Spend] = field(default_factory=dict)

    @cached_property
    def run(self) -> Run:
        return load_run(self.path)

    @property
    def seats(self) -> Sequence[SeatResult]:
        return self.run.floor.results

    @cached_property
    def tally(self) -> Tally:
        if not (tally := Tally.of(self.path)).opened:
            raise InputError(f"{self.path / EVENTS} is missing, or has no floor_opened")
        return tally

    @property
    def settings(self) -> Json:
        return dict(self.tally.opened["settings"])

    @cached_property
    def replay(self) -> Verification:
        return verify(self.path / EVENTS, self.world)

    @cached_property
    def appraisal(self) -> tuple[dict[str, Skill], list[Json]]:
        """Skill and the rows of skill.jsonl, worked out afresh from the log; empty if it does not replay."""
        rows: list[Json] = []
        if self.replay.status != "verified":
            return {}, rows
        world = self.world or find_world(**self.tally.opened["world"])
        return measure_skill(self.run.events(), world, self.tally.closed["seed"], rows.append) or {}, rows

    @cached_property
    def variances(self) -> dict[str, float]:
        """Of each seat's reward, as its rounds show it."""
        nets = defaultdict(list)
        for event in (event for event in self.run.events() if event.type == "round_settled"):
            for seat, net in event.payload.get("net", {}).items():
                nets[seat].append(net)
        return {seat: sum(net**2 for net in own) for seat, own in nets.items()}

    @cached_property
    def never_asked(self) -> set[str]:
        """The seats of a world that ended before their first turn."""
        if self.settings.get("task") or not self.tally.opened["world"]:
            return set()
        asked = {seat for event in self.run.events() for seat in event.payload.get("asked", ())}
        return {seat.seat for seat in self.seats if seat.outcome == "finished"} - asked

    def read(self, name: str) -> Json:
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{name} cannot be read as a JSON object: {getattr(error, 'strerror', error)}") from None

    def tool_calls(self, seat: str) -> Iterator[Json]:
        return (row for row in self.run.trajectory(seat) if row.get("type") == "tool_call")

    def spend(self, seat: str) -> Spend:
        if seat not in self._spends:
            spend = Spend()
            for row in self.run.trajectory(seat, "llm"):
                spend.add(row)
            self._spends[seat] = spend
        return self._spends[seat]

    def deeds(self, seat: str) -> str | None:
        """What the seat did, by the log and its trajectory; None if nothing."""
        if moves := self.tally.moves[seat]:
            return f"{moves} move{'s' * (moves > 1)}"
        if self.settings.get("task") and (calls := sum(1 for _ in self.tool_calls(seat))):
            return f"{calls} tool call{'s' * (calls > 1)}"
        return None
