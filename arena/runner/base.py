"""What the runner of a floor and the runner of a job share."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, Generic, TypeVar

from arena.actors.cluster.connect import CONNECTION, Runtime
from arena.errors import FloorError, describe
from arena.plan.floor import FloorPlan
from arena.sandbox.cache import Say

T = TypeVar("T")


class Runner(ABC, Generic[T]):
    def __init__(self, first: FloorPlan, say: Say, parent: "Runner[Any] | None" = None) -> None:
        """It stops whenever its `parent` does."""
        self._first, self._say = first, say
        self._stopping: threading.Event = parent._stopping if parent else threading.Event()
        self._abandoned: threading.Event = parent._abandoned if parent else threading.Event()
        self.result: Future[T] = Future()
        self._thread = threading.Thread(target=self._main, name=f"arena-{type(self).__name__}", daemon=True)

    @property
    def has_ended(self) -> bool:
        return self.result.done()

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def run(self) -> T:
        """Play to the end on this thread."""
        try:
            with ExitStack() as held:
                held.enter_context(Runtime())
                if self._first.config.address:  # first, so that a wrong one leaves no folder
                    CONNECTION.launcher(self._first, self._say)
                return self._work(held)
        except OSError as error:
            raise FloorError(describe(error)) from None

    def start(self) -> None:
        """Play on a new thread, which leaves this one free for a screen and for signals. A second call does nothing."""
        if self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        """Stop in order: `result` still comes, with every summary written."""
        self._stopping.set()

    def abandon(self) -> None:
        """Stop without waiting for the actors, which are killed. The logs keep all that happened."""
        self._abandoned.set()
        self.stop()

    @abstractmethod
    def _work(self, held: ExitStack) -> T: ...

    def _main(self) -> None:
        try:
            self.result.set_result(self.run())
        except BaseException as error:
            self.result.set_exception(error)


async def done_before(task: asyncio.Task[Any], give_up: Callable[[], bool]) -> bool:
    while not task.done() and not give_up():
        await asyncio.wait([task], timeout=0.1)
    return task.done()
