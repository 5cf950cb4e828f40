"""The actor that runs the agent of one seat, or of several on a large floor."""

import asyncio
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from arena.actors.drives import Drive
from arena.actors.outbox import Outbox
from arena.actors.proxy import ProxyActor
from arena.actors.recorder import Recorder
from arena.agents.client import TurnClient
from arena.agents.context import SeatContext, Session, Wiring
from arena.agents.factory import FactorySession
from arena.agents.install import AgentFiles
from arena.errors import ArenaError, SeatError
from arena.plan.floor import Table
from arena.plan.seats import SeatPlan
from arena.records.results import Outcome
from arena.records.seat_files import Record
from arena.sandbox.backends import BACKENDS
from arena.sandbox.base import Sandbox, SandboxSpec
from arena.world.registry import load_world

CANCEL_GRACE = 2


@dataclass(frozen=True)
class SeatOrder:
    plan: SeatPlan
    model: str | None
    """As the provider calls it."""
    files: AgentFiles
    seed: str
    wiring: Wiring
    proxy: ProxyActor | None


class SeatActor:
    def __init__(self, table: Table, hidden: list[Path], import_path: list[str], recorder: Recorder) -> None:
        self._table, self._hidden = table, hidden
        self._outbox = Outbox[Record](recorder.record)
        self._contexts: dict[str, SeatContext] = {}
        self._sessions: dict[str, Session] = {}
        self._drives: dict[str, Drive] = {}
        self._tasks: dict[str, asyncio.Task[object]] = {}
        self._stopped: set[str] = set()
        self._http: aiohttp.ClientSession | None = None
        sys.path += [folder for folder in import_path if folder not in sys.path]  # for the user's session factories

    async def ping(self) -> None:
        """Returns once this actor's process is up, which on a busy machine is not the agent's doing."""

    async def start(self, order: SeatOrder) -> None:
        """Bring the agent to the point where it can be prompted."""
        seat, proxy = order.plan.id, order.proxy

        async def model_quiet_for() -> float:
            return await proxy.quiet_for(seat) if proxy else math.inf

        with self._as(seat):
            self._contexts[seat] = context = self._context(order)
            if context.agent.protocol == "acp":
                from arena.agents.acp import AcpSession  # the SDK takes most of a second to import

                self._sessions[seat] = await AcpSession.connect(context)
            else:
                self._sessions[seat] = await FactorySession.connect(context)
            self._drives[seat] = Drive(self._table, context, self._sessions[seat], model_quiet_for)

    async def play(self, seat: str) -> Outcome:
        with self._as(seat):
            return await self._drives[seat].run()

    async def stop(self, seat: str) -> dict[str, int]:
        """End the agent, whatever it is doing, and deliver its records."""
        self._stopped.add(seat)
        if task := self._tasks.get(seat):
            task.cancel()
            await asyncio.wait([task], timeout=10)
        if drive := self._drives.pop(seat, None):
            await drive.interrupt(CANCEL_GRACE)
        if session := self._sessions.pop(seat, None):
            await session.close()
        if context := self._contexts.pop(seat, None):
            await context.close()
        if self._http and not self._contexts:
            http, self._http = self._http, None
            await http.close()
        await self._outbox.flush()
        return {"prompts": drive.prompts, "nudges": drive.nudges} if drive else {}

    @contextmanager
    def _as(self, seat: str) -> Iterator[None]:
        """Lets `stop` cancel what the seat is doing, and makes whatever its agent raises the seat's own error."""
        if seat in self._stopped:
            raise SeatError("it was stopped")
        task = asyncio.current_task()
        assert task is not None
        self._tasks[seat] = task
        try:
            yield
        except asyncio.CancelledError:
            raise SeatError("it was stopped") from None
        except ArenaError:
            raise
        except (Exception, SystemExit) as error:
            raise SeatError(f"{type(error).__name__}: {error}") from None
        finally:
            del self._tasks[seat]

    def _context(self, order: SeatOrder) -> SeatContext:
        plan, table, settings = order.plan, self._table, self._table.settings

        def make_sandbox() -> Sandbox:
            commands = load_world(table.world).commands if table.world else {}
            spec = SandboxSpec(
                plan.id, commands, plan.agent.needs, order.files.folder, order.files.install, hidden=self._hidden
            )
            return BACKENDS[settings.sandbox](spec)

        self._http = self._http or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        briefing = (table.words(table.prompts.model, plan.id), settings.prompt, plan.instructions)
        aliases = {"ARENA_SERVICE_URL": settings.url_env, "ARENA_SEAT_ID": settings.seat_env}
        return SeatContext(
            seat=plan.id,
            agent=plan.agent,
            model=order.model,
            api=plan.api,
            effort=plan.effort,
            instructions=plan.instructions,
            briefing="\n\n".join(filter(None, briefing)),
            one_move=settings.drive == "service-rounds",
            world=table.world,
            seed=order.seed,
            wiring=order.wiring,
            aliases={ours: theirs for ours, theirs in aliases.items() if theirs},
            roster_env=plan.env,
            client=TurnClient(self._http, f"http://127.0.0.1:{order.wiring.service_port}{order.wiring.service_path}"),
            make_sandbox=make_sandbox,
            save=lambda stream, data: self._outbox.put(Record(plan.id, stream, data)),
        )
