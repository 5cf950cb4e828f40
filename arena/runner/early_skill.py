"""Starts to measure a floor's skill once its log is long, so that little is left to do when play ends."""

import asyncio
from contextlib import suppress
from pathlib import Path

from arena.actors.base import within
from arena.actors.launcher import Launcher
from arena.actors.skill import SkillActor
from arena.errors import ArenaError
from arena.plan.floor import FloorPlan
from arena.records.folder import EVENTS
from arena.scoring.skill_file import Skills

WORTH_AN_ACTOR = 1 << 20
"""Bytes of log, which take about as long to score as an actor takes to start."""
TAKE_OVER_LIMIT = 10


class EarlySkill:
    def __init__(self, plan: FloorPlan, folder: Path) -> None:
        self._plan, self._folder = plan, folder
        self._started: tuple[Launcher, SkillActor] | None = None

    async def start_when_worth_it(self, launcher: Launcher) -> None:
        log, world = self._folder / EVENTS, self._plan.shared.world
        if world and world.load().measures_skill:
            while not (log.exists() and log.stat().st_size > WORTH_AN_ACTOR):
                await asyncio.sleep(0.5)
            self._started = launcher, launcher.start(SkillActor, self._folder, world)

    async def finish(self) -> Skills | None:
        """None if the caller must measure it, and so meet any error first hand."""
        if not self._started:
            return None
        launcher, actor = self._started
        try:
            with suppress(ArenaError, OSError):
                await within(TAKE_OVER_LIMIT, "the scoring", actor.take_over())
                skills = await actor.finish()
                await launcher.release(actor)
                return skills
            return None
        finally:
            launcher.kill(actor)
