"""Tries a call to Daytona again through 429, 5xx and lost connections. Its SDK does so only for creates and waits."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

TROUBLE_LIMIT = 90
"""Seconds, which outlast the one-minute window of a rate limit."""
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5


async def retried(call: Callable[[], Awaitable[T]]) -> T:
    """For a call that does no harm twice, since one that failed may have taken effect."""
    from daytona import DaytonaError

    clock = asyncio.get_running_loop().time
    give_up, pause = clock() + TROUBLE_LIMIT, FIRST_PAUSE
    while True:
        try:
            return await call()
        except DaytonaError as error:
            wait = asked_pause(error) or random.uniform(pause / 2, pause)
            if not _is_passing(error) or clock() + wait > give_up:
                raise
        await asyncio.sleep(wait)
        pause = min(2 * pause, LONGEST_PAUSE)


async def submitted(call: Callable[[], Awaitable[object]]) -> None:
    """For a call that is refused once it has taken effect, as when it takes a name or ends a process."""
    from daytona import DaytonaConflictError

    tries = 0

    async def counted() -> None:
        nonlocal tries
        tries += 1
        await call()

    try:
        await retried(counted)
    except DaytonaConflictError:
        if tries == 1:
            raise


def _is_passing(error: Exception) -> bool:
    """A 429 for an organization's limit, and a 501, will be the same next time."""
    from daytona import DaytonaConnectionError

    if (status := getattr(error, "status_code", None)) is None:
        return isinstance(error, DaytonaConnectionError)
    return getattr(error, "code", None) != "LIMIT_EXCEEDED" and (status in (408, 429) or 500 <= status != 501)


def asked_pause(error: Exception) -> float:
    """Seconds; 0 if Daytona named none."""
    return (getattr(error, "retry_after_ms", None) or 0) / 1000 or getattr(error, "retry_after_seconds", None) or 0
