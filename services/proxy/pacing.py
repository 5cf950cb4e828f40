"""Spreads out the calls of all the seats that share a key, once its provider has answered one of them with 429.

Nobody tells us a key's limit, so it is found as TCP finds a link's: slow down sharply at a refusal, and speed up
gently while there is none. A key that is never refused costs nothing, since its calls do not come here.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol

from arena.clock import now

FIRST_GAP, LONGEST_GAP = 0.05, 30
"""Seconds between two calls."""
SLOWER, FASTER = 1.5, 0.99
FORGET_AFTER = 120
"""Seconds without a refusal, after which a key's calls go freely again."""
LONGEST_BACKOFF = 15


def backoff(failures: int) -> float:
    """Seconds to wait, where the provider names no time."""
    return float(min(LONGEST_BACKOFF, 0.25 * 2 ** min(failures, 10)))


class Pacing(Protocol):
    """A `key` here is a hash that stands for the real one."""

    async def limited_keys(self, known: frozenset[str]) -> frozenset[str]:
        """The keys whose calls must be admitted, as soon as they are other than `known`."""

    async def admit(self, key: str) -> int | None:
        """Wait for a call's turn. Returns what `slow_down` needs if the call is refused."""

    async def slow_down(self, key: str, ticket: int | None, retry_after: float | None) -> None: ...


@dataclass
class _Limit:
    gap: float = FIRST_GAP
    next_call: float = 0
    slowdowns: int = 0
    admitted: int = 0
    """Since the last slowdown."""
    refusals_in_a_row: int = 0
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    forgetting: asyncio.TimerHandle | None = None


class Pacer:
    def __init__(self) -> None:
        self._limits: dict[str, _Limit] = {}
        self._changed = asyncio.Event()

    async def limited_keys(self, known: frozenset[str]) -> frozenset[str]:
        while self._limits.keys() == known:
            await self._changed.wait()
        return frozenset(self._limits)

    async def admit(self, key: str) -> int | None:
        if (limit := self._limits.get(key)) is None:
            return None
        async with limit.queue:
            while (delay := limit.next_call - now()) > 0:
                await asyncio.sleep(delay)
            limit.next_call = now() + limit.gap
            limit.gap *= FASTER
            limit.admitted += 1
            return limit.slowdowns

    async def slow_down(self, key: str, ticket: int | None, retry_after: float | None) -> None:
        if (limit := self._limits.get(key)) is None:
            limit, ticket = self._limits.setdefault(key, _Limit()), 0
            self._announce()
        if ticket == limit.slowdowns:  # calls that left before the last slowdown say nothing of the new pace
            if limit.admitted > 1:
                limit.gap, limit.refusals_in_a_row = min(LONGEST_GAP, max(limit.gap * SLOWER, FIRST_GAP / 10)), 0
            limit.slowdowns, limit.admitted = limit.slowdowns + 1, 0
            limit.refusals_in_a_row += 1
        pause = retry_after or backoff(limit.refusals_in_a_row)
        limit.next_call = max(limit.next_call, now() + pause)
        if limit.forgetting:
            limit.forgetting.cancel()
        limit.forgetting = asyncio.get_running_loop().call_later(pause + FORGET_AFTER, self._forget, key)

    def _forget(self, key: str) -> None:
        if (limit := self._limits[key]).queue.locked():
            limit.forgetting = asyncio.get_running_loop().call_later(FORGET_AFTER, self._forget, key)
        else:
            del self._limits[key]
            self._announce()

    def _announce(self) -> None:
        self._changed.set()
        self._changed.clear()


class SharedLimits:
    """A proxy actor's line to the pacer."""

    def __init__(self, pacer: Pacing) -> None:
        self.pacer = pacer
        self.limited: frozenset[str] = frozenset()

    async def follow(self) -> None:
        while True:
            self.limited = await self.pacer.limited_keys(self.limited)
