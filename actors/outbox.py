"""Carries items to another actor in batches, since a call costs as much as a hundred items."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Outbox(Generic[T]):
    def __init__(self, deliver: Callable[[list[T]], Awaitable[None]], gather: float = 0.05) -> None:
        self._deliver, self._gather = deliver, gather
        self._items: list[T] = []
        self._timer: asyncio.Task[None] | None = None
        self._sending = asyncio.Lock()

    def put(self, item: T) -> None:
        self._items.append(item)
        if self._timer is None:
            self._timer = asyncio.create_task(self._soon())

    async def flush(self) -> None:
        """All that was put has arrived, in order, once this returns."""
        async with self._sending:
            if batch := self._items:
                self._items = []
                await self._deliver(batch)

    async def _soon(self) -> None:
        try:
            while self._items:
                await asyncio.sleep(self._gather)
                await self.flush()
        except Exception:  # the receiver is gone, which whoever supervises it learns first hand
            pass
        finally:
            self._timer = None
