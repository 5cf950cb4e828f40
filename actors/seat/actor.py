"""The actor that runs the agent of one seat, or of several on a large floor."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import aiohttp

from arena.actors.base import Actor
from arena.actors.outbox import Outbox
from arena.actors.recorder import Recorder
from arena.actors.seat.drive import WATCH_EVERY, Drive
from arena.actors.seat.forwarder import Forwarder
from arena.agents.client import TurnClient
from arena.agents.context import SeatContext, Session, Wiring
from arena.agents.factory import FactorySession
from arena.agents.registry import is_builtin
from arena.errors import ArenaError, SeatError
from arena.plan.floor import SharedPlan
from arena.plan.seats import SeatPlan
from arena.records.results import Outcome
from arena.records.seat_files import Record
from arena.sandbox.base import Sandbox
from arena.sandbox.folders import FolderSandbox

CANCEL_GRACE = 2
WATCHES_A_SECOND = 25
"""For a whole floor, or on a large one the drives' watching would leave the service no time for moves."""
_GATHER, _MANY_SEATS = 0.25, 16


@dataclass(frozen=True)
class SeatAssignment:
    plan: SeatPlan
    model: str | None
    """As the provider calls it."""
    sandbox: Sandbox | None
    seed: str
    alias: str
    service_url: str
    wiring: Wiring
    session: str | None
    """The ACP session of the agent that this one replaces."""
    prompt: str | None = None
    """That of a task's step, in place of the floor's."""


class SeatActor(Actor):
    def __init__(self, shared: SharedPlan, recorder: Recorder) -> None:
        self._shared, self._recorder = shared, recorder
        self._forwarders: dict[str, Forwarder] = {}
        self._outbox = Outbox[Record](recorder.record, gather=_GATHER)
        self._contexts: dict[str, SeatContext] = {}
        self._sessions: dict[str, Session] = {}
        self._drives: dict[str, Drive] = {}
        self._tasks: dict[str, asyncio.Task[object]] = {}
        self._endings: asyncio.Task[None] | None = None
        self._stopped: set[str] = set()
        self._http: aiohttp.ClientSession | None = None

    async def start(self, order: SeatAssignment) -> str | None:
        """Bring the agent to the point where it can be prompted. Returns its session's id, if that can be loaded."""
        seat, shared = order.plan.id, self._shared_with(order)
        self.reusable &= self._leaves_nothing(order)
        with self._as(seat):
            self._http = self._http or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
            wiring = order.wiring
            illegal = Record(seat, "count", {"illegal_moves": 1})
            client = TurnClient(self._http, order.service_url + wiring.service_path, lambda: self._outbox.put(illegal))
            if order.sandbox:  # the others are our own code, which needs no limit and is patient by itself
                forwarder = Forwarder(client, wiring.service_path)
                wiring, self._forwarders[seat] = replace(wiring, service_port=await forwarder.open()), forwarder
            self._contexts[seat] = context = self._context(order, wiring, client)
            session_id = None
            if context.agent.protocol == "acp":
                from arena.agents.acp import AcpSession  # the SDK takes most of a second to import

                self._sessions[seat] = acp = await AcpSession.connect(context, order.session)
                session_id = acp.loadable_id
            else:
                self._sessions[seat] = await FactorySession.connect(context)
            briefed = session_id is not None and session_id == order.session and acp.loaded
            pace = max(WATCH_EVERY, self._shared.seats / WATCHES_A_SECOND)
            self._drives[seat] = Drive(shared, context, self._sessions[seat], self._recorder, briefed, pace)
            return session_id

    async def play(self, seat: str) -> Outcome:
        with self._as(seat):
            outcome = await self._drives[seat].run()
            if outcome == "finished" and len(self._tasks) > _MANY_SEATS:
                await self._gather_endings()
            return outcome

    async def stop(self, seat: str) -> None:
        """End the agent for good, whatever it is doing."""
        self._stopped.add(seat)
        if task := self._tasks.get(seat):
            task.cancel()
            await asyncio.wait([task], timeout=10)
        await self.reset(seat)

    async def reset(self, seat: str) -> None:
        """Take down what is left of the agent, and deliver its records."""
        await self._outbox.flush()  # first too, in case the teardown never returns
        if drive := self._drives.pop(seat, None):
            await drive.interrupt(CANCEL_GRACE)
        if session := self._sessions.pop(seat, None):
            await session.close()
        self._contexts.pop(seat, None)
        if forwarder := self._forwarders.pop(seat, None):
            await forwarder.close()
        if self._http and not self._contexts and not self._tasks:
            http, self._http = self._http, None
            await http.close()
        await self._outbox.flush()

    async def _gather_endings(self) -> None:
        """An ending takes several calls between actors, which seats that end together can share."""
        if self._endings is None or self._endings.done():
            self._endings = asyncio.create_task(asyncio.sleep(_GATHER))
        await asyncio.shield(self._endings)

    def _shared_with(self, order: SeatAssignment) -> SharedPlan:
        if order.prompt is None:
            return self._shared
        return replace(self._shared, settings=self._shared.settings.model_copy(update={"prompt": order.prompt}))

    def _leaves_nothing(self, order: SeatAssignment) -> bool:
        """Whether only our own code runs here. An ACP agent is a process, and a bot runs its world's code."""
        agent, world = order.plan.agent, self._shared.world
        if order.sandbox and not isinstance(order.sandbox, FolderSandbox):  # a container's SDK keeps its client
            return False
        if agent.name == "bot" and world:
            return world.is_built_in
        return agent.protocol == "acp" or is_builtin(agent)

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

    def _context(self, order: SeatAssignment, wiring: Wiring, client: TurnClient) -> SeatContext:
        plan, settings = order.plan, (shared := self._shared_with(order)).settings
        system = plan.llm.system if plan.llm and plan.llm.system is not None else shared.prompts.model
        briefing = (shared.words(system, order.alias), settings.prompt, plan.instructions)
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
            world=shared.world,
            seed=order.seed,
            wiring=wiring,
            aliases={ours: theirs for ours, theirs in aliases.items() if theirs},
            roster_env=plan.env,
            client=client,
            place=order.sandbox,
            save=lambda stream, data: self._outbox.put(
                Record(plan.id, stream, plan.login.scrub(data) if plan.login else data)
            ),
            login=plan.login,
            mcp=plan.mcp,
            llm=plan.llm,
            alias=order.alias,
        )
