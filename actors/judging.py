"""Scores a task's seats, once all their agents are gone."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from arena.actors.service_keeper import ServiceKeeper
from arena.config.floor import FloorConfig
from arena.records.events import Draft
from arena.records.folder import VERIFIER
from arena.scoring.verifier import Verifier

AT_ONCE = 8


async def judge(verifiers: Mapping[str, Verifier], config: FloorConfig, folder: Path, service: ServiceKeeper) -> None:
    """Seats that shared a sandbox share one verdict."""
    turn = asyncio.Semaphore(AT_ONCE)

    async def verify(seats: list[str]) -> None:
        first, admin = seats[0], f"{service.doors.admin_path}/{quote(seats[0])}"
        names = dict.fromkeys(filter(None, ("ARENA_SEAT_ID", "BENCHFLOW_SEAT_ID", config.seat_env)), first)
        urls = dict.fromkeys(filter(None, ("ARENA_SERVICE_URL", "BENCHFLOW_SERVICE_URL", config.url_env)), admin)
        async with turn:
            service.notes.put(Draft("floor_waiting", "", {"text": f"The verifier runs for {', '.join(seats)}"}))
            report = await verifiers[first].run(folder / first / VERIFIER, names, service.doors.port, urls)
        result = f"has no score: {report['error']}" if report["error"] else f"scores {report['rewards']['reward']:g}"
        for seat in seats:
            service.notes.put(Draft("seat_verified", seat, {"text": f"{seat} {result}", **report}))

    groups = [list(verifiers)] if config.isolation == "shared" else [[seat] for seat in verifiers]
    await asyncio.gather(*map(verify, groups))
