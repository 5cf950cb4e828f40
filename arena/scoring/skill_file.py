"""Writes skill.jsonl, from a log that may still be growing."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arena.records.events import Event, Json
from arena.records.folder import EVENTS, SKILL, replacing
from arena.records.lines import EventReader
from arena.records.skill import Skill
from arena.scoring.places import SkillPerStake
from arena.scoring.skill import SkillMeter
from arena.world.base import World


class Skills(NamedTuple):
    """By seat. The two tables are empty in a world that measures none."""

    in_all: dict[str, Skill]
    per_stake: dict[str, Skill]
    has_stakes: bool


class SkillFile:
    def __init__(self, folder: Path, world: type[World] | None, seed: str) -> None:
        self._folder, self._log = folder, EventReader(folder / EVENTS)
        self._meter = SkillMeter(world, seed, self._write) if world and world.measures_skill else None
        self._per_stake = SkillPerStake()
        self._events: Iterator[Event] = iter(())
        self._rows = tempfile.SpooledTemporaryFile(1 << 20, "w+", encoding="utf-8", dir=str(folder))  # noqa: SIM115

    def advance(self) -> bool:
        """By one event, if the log has another."""
        if not self._meter:
            return False
        if (event := next(self._events, None)) is None:
            self._events = self._log.events()
            event = next(self._events, None)
        if event:
            self._meter.add(event)
        return event is not None

    def finish(self) -> Skills:
        with self._rows:
            while self.advance():
                pass
            self._rows.seek(0)
            with replacing(self._folder / SKILL) as file:
                shutil.copyfileobj(self._rows, file)
        in_all = (self._meter and self._meter.totals()) or {}
        return Skills(in_all, self._per_stake.by_seat(), self._per_stake.has_stakes)

    def _write(self, row: Json) -> None:
        self._per_stake.add(row)
        self._rows.write(json.dumps(row) + "\n")
