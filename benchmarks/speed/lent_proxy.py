"""A real floor whose seats lend their proxies to the benchmark: each writes its address and token down, and waits."""

import asyncio
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from arena.agents.context import SeatContext


class Lender:
    async def connect(self, context: SeatContext, seat: str) -> Self:
        self._env = context.agent_env
        return self

    async def prompt(self, text: str) -> str:
        url, token = self._env["BENCHFLOW_PROVIDER_BASE_URL"], self._env["BENCHFLOW_PROVIDER_API_KEY"]
        Path(self._env["LEND_TO"]).write_text(json.dumps([url.removesuffix("/v1"), token]))
        self._cancelled = asyncio.Event()
        await self._cancelled.wait()
        return "cancelled"

    async def cancel(self) -> None:
        self._cancelled.set()


def _main(out: str, entries: str) -> None:
    from arena.agents.registry import register_agent
    from arena.api import run_floor
    from arena.config.floor import FloorConfig

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    factory = f"{__package__}.lent_proxy:Lender"
    register_agent("lender", "", "", protocol="session-factory", session_factory=factory)
    roster = {"agents": [{"agent": "lender", **entry} for entry in json.loads(entries)]}
    with suppress(KeyboardInterrupt):
        run_floor(FloorConfig.model_validate({"roster": roster, "out": out, "turn_timeout": 1200}))


if __name__ == "__main__":
    _main(*sys.argv[1:])
