"""Work on a thread of its own, which leaves the caller's thread free for a screen and for signals."""

import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Generic, TypeVar

from arena.actors.cluster import Cluster
from arena.errors import FloorError

T = TypeVar("T")


class Running(ABC, Generic[T]):
    def __init__(self, cluster: Cluster) -> None:
        self.result: Future[T] = Future()
        self._cluster = cluster
        self._thread = threading.Thread(target=self._main, name=f"arena-{type(self).__name__}", daemon=True)

    @property
    def has_ended(self) -> bool:
        return self.result.done()

    def start(self) -> None:
        """A second call does nothing."""
        if self._thread.ident is None:
            self._thread.start()

    @abstractmethod
    def stop(self) -> None:
        """Stop in order: `result` still comes, with every summary written."""

    def kill(self) -> None:
        """Stop at once. The logs keep all that happened, but no summary is written."""
        self._cluster.kill()

    @abstractmethod
    def _work(self, held: ExitStack) -> T: ...

    def _main(self) -> None:
        try:
            with ExitStack() as held:
                if self._cluster.address:  # first, so that a wrong one leaves no folder
                    held.enter_context(self._cluster.running())
                result = self._work(held)
        except OSError as error:
            where = error.filename or "the run's folder"
            self.result.set_exception(FloorError(f"{where} cannot be written: {error.strerror}"))
        except BaseException as error:
            self.result.set_exception(error)
        else:
            self.result.set_result(result)
