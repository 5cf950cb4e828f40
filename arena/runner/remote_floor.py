"""The driver's part in a floor that is played whole on a node of a cluster: it keeps the job's copy of the records."""

import asyncio
from contextlib import ExitStack
from typing import Any

from arena.actors.base import ACTOR_LIMIT, within
from arena.actors.cluster.connect import CONNECTION
from arena.actors.launcher import ActorLost, Node
from arena.clock import skip_pauses
from arena.errors import FloorError
from arena.plan.floor import FloorPlan
from arena.records.folder import holding
from arena.records.mirror import Original, apply, batch_of
from arena.records.run import Run, load_run
from arena.runner.base import Runner, done_before
from arena.runner.floor_actor import Assignment, FloorActor
from arena.sandbox.cache import Say
from arena.sandbox.places import Places
from arena.services.proxy.pacing import Pacing

SILENCE_LIMIT = 120
"""Seconds without a word from a node, after which it is taken for lost."""


class NodeLost(FloorError):
    """The job folder has the floor as far as its records had come."""


class RemoteFloorRunner(Runner[Run]):
    def __init__(
        self, plan: FloorPlan, node: Node, say: Say, resume: bool, pacer: Pacing | None, job: Runner[Any]
    ) -> None:
        """With `resume`, the caller must be `holding` the floor's folder."""
        assert plan.config.out
        super().__init__(plan, say, job)
        self._plan, self._folder, self._node = plan, plan.config.out, node
        self._resume, self._pacer = resume, pacer

    def _work(self, held: ExitStack) -> Run:
        assignment = Assignment.of(self._folder.name, self._plan)
        try:
            asyncio.run(self._run(assignment, held))
        except (ActorLost, TimeoutError) as error:
            raise NodeLost(f"the node {self._node.address} was lost: {error}") from None
        except FloorError as error:
            raise FloorError(f"on the node {self._node.address}: {error}") from None
        return load_run(self._folder)

    async def _run(self, assignment: Assignment, held: ExitStack) -> None:
        skip_pauses()
        launcher = CONNECTION.launcher(self._plan, self._say).on(self._node)
        actor = launcher.start(FloorActor, assignment, self._pacer, launcher, self._folder)
        following = asyncio.create_task(self._follow(actor, held))
        try:
            if not await done_before(following, self._stopping.is_set):
                stopping = asyncio.create_task(actor.stop())
                stopping.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
                if not await done_before(following, self._abandoned.is_set):
                    raise FloorError("the floor was abandoned")
            following.result()
            await launcher.release(actor)
        finally:
            following.cancel()
            launcher.kill(actor)

    async def _follow(self, actor: FloorActor, held: ExitStack) -> None:
        is_held, places = self._resume, Places(self._folder)
        if self._resume:
            changes = Original.whole(self._folder)
            while batch := batch_of(changes):
                await within(ACTOR_LIMIT, "it to take the floor's records", actor.receive(batch))
        await within(ACTOR_LIMIT, "it to take the floor", actor.play(self._resume))
        while not (report := await within(SILENCE_LIMIT, "its report", actor.report())).has_ended:
            for line in report.said:
                self._say(f"{self._node.address}: {line}")
            if report.changes and not is_held:
                self._folder.mkdir()
                held.enter_context(holding(self._folder))
                is_held = True
            apply(report.changes, places.of)
