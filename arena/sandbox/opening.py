"""Opens many sandboxes, each with the files that its seat is given."""

import asyncio
from collections.abc import Sequence

from arena.errors import FloorError, SeatError
from arena.sandbox.base import Backend, Sandbox
from arena.sandbox.spec import SandboxSpec


async def open_all(backend: Backend, groups: Sequence[Sequence[SandboxSpec]]) -> list[Sandbox]:
    """At once. The first failure stops the others, and none goes on after this returns."""
    tasks = [asyncio.create_task(_open(backend, group)) for group in groups]
    try:
        return [box for boxes in await asyncio.gather(*tasks) for box in boxes]
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _open(backend: Backend, group: Sequence[SandboxSpec]) -> list[Sandbox]:
    for box in (boxes := await backend.open(group)):
        for path in box.spec.files:
            try:
                await box.put(path, path.name)
            except (SeatError, OSError) as error:
                raise FloorError(f"{box.spec.name} cannot be given {path}: {error}") from None
    return boxes
