"""The actor that measures skill from a long log while play goes on, with only the time that no other process wants."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from arena.actors.base import Actor
from arena.records.folder import read_private
from arena.scoring.skill_file import SkillFile, Skills
from arena.world.registry import WorldSource

_LOOK_EVERY = 0.2


class SkillActor(Actor):
    def __init__(self, folder: Path, world: WorldSource) -> None:
        self.reusable = world.is_built_in
        self._file = SkillFile(folder, world.load(), read_private(folder)["seed"])
        self._is_due = threading.Event()
        # A thread of its own, since only root can take a low priority back.
        self._following = asyncio.ensure_future(_in_new_thread(self._follow))

    async def take_over(self) -> None:
        """Returns once the idle thread has let go, which on a busy machine can take long."""
        self._is_due.set()
        await self._following

    async def finish(self) -> Skills:
        """After `take_over`, and once the log is whole."""
        return await asyncio.to_thread(self._file.finish)

    def _follow(self) -> None:
        with suppress(AttributeError, OSError):  # only Linux has it
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        while not self._is_due.is_set():
            if not self._file.advance():
                self._is_due.wait(_LOOK_EVERY)


async def _in_new_thread(work: Callable[[], None]) -> None:
    thread = ThreadPoolExecutor(1)
    try:
        await asyncio.get_running_loop().run_in_executor(thread, work)
    finally:
        thread.shutdown(wait=False)
