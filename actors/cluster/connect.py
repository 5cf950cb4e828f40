"""This process's connection to Ray: to one that the program has started, to one at an address, or to one of our own.

Ray allows a process one connection, so all floors share it. The first floor opens it, and it closes with its last user.
"""

import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from typing import Self

from arena.actors.cluster import patches
from arena.actors.cluster.local_ray import LocalRay
from arena.actors.launcher import Launcher
from arena.agents.registry import is_builtin
from arena.errors import InputError
from arena.plan.floor import FloorPlan
from arena.sandbox.cache import Say

SHUTDOWN_LIMIT = 10
DIAL_LIMIT = 10


class Runtime:
    """Inside `with Runtime():`, Ray and its workers stay up between floors and jobs, on whichever thread they run."""

    def __enter__(self) -> Self:
        with CONNECTION.lock:
            CONNECTION.users += 1
        return self

    def __exit__(self, *_: object) -> None:
        with CONNECTION.lock:
            CONNECTION.users -= 1
            if not CONNECTION.users:
                CONNECTION.close()


class Connection:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        """The `Runtime` blocks that are open. Each floor and each job is one."""
        self._held = ExitStack()
        self._local: LocalRay | None = None

    def launcher(self, plan: FloorPlan, say: Say, for_job: bool = False) -> Launcher:
        """Call it inside a `Runtime`. It connects if need be."""
        address, modules = plan.config.address, sorted(set(_modules_of(plan)))
        if (for_job or self.users > 1) and (world := plan.shared.world) and world.is_built_in:
            modules.append(f"{world.load().name}:{plan.config.game or ''}")  # a lone floor would only start later
        with self.lock:
            if "ray" in sys.modules and getattr(sys.modules["ray"], "is_initialized", bool)():
                self._check(address)
                if self._local:
                    self._local.preload(modules)
            else:
                self._open(address, modules, say)
            from arena.actors.cluster.workers import Inherited, RayLauncher

            inherited = Inherited.now(self._local.environ if self._local else None)
            return RayLauncher(inherited, keeps_workers=self.users > 1)

    def close(self) -> None:
        if workers := sys.modules.get("arena.actors.cluster.workers"):
            workers.kill_idle()
        self._held.close()
        self._local = None

    def kill(self) -> None:
        """For a process that is about to exit: end our own Ray at once. On a cluster, our actors end with us."""
        if local := self._local:
            with local.ending():
                pass

    def _open(self, address: str | None, modules: list[str], say: Say) -> None:
        self.close()  # in case the program has shut our Ray down
        thread = self._held.enter_context(ThreadPoolExecutor(1, "arena-ray"))  # Ray's processes end with their thread
        self._held.callback(self._shut_down)
        self._local = local = None if address else LocalRay()
        (thread.submit(local.start, modules) if local else thread.submit(_join, str(address), say)).result()

    def _shut_down(self) -> None:
        with self._local.ending() if self._local else nullcontext():
            if ray := sys.modules.get("ray"):
                leaving = threading.Thread(target=ray.shutdown, daemon=True)  # a frozen Ray would hold it for ever
                leaving.start()
                leaving.join(SHUTDOWN_LIMIT)

    def _check(self, address: str | None) -> None:
        connected = sys.modules["ray"].get_runtime_context().gcs_address
        if address and self._local:
            raise InputError(f"address is {address}, but other floors use a local Ray; play it outside their Runtime")
        if address and address not in ("auto", connected) and patches.head_of(address) != connected:
            raise InputError(
                f"address is {address}, but this process is connected to the Ray at {connected}; use 'auto'"
            )


CONNECTION = Connection()


def _join(address: str, say: Say) -> None:
    try:
        if not (head := patches.head_of(address) if address == "auto" else address):
            raise ConnectionError("none is running on this machine")
        host, _, port = head.rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), DIAL_LIMIT).close()  # Ray would try for minutes
        asks_for_a_token = patches.join(head)
    except Exception as error:
        if type(error).__name__ == "AuthenticationError":
            raise InputError(
                f"--address {address}: the cluster wants its token; put it in RAY_AUTH_TOKEN, or in ~/.ray/auth_token"
            ) from None
        raise InputError(
            f"--address {address}: cannot join that Ray: {str(error).strip():.400}\n"
            "Give the head's HOST:PORT, and run arena on a machine on which `ray start` has made a node of it"
        ) from None
    if not asks_for_a_token:
        say("warning: this Ray asks for no token, so whoever reaches its ports can read your provider keys")


def _modules_of(plan: FloorPlan) -> Iterator[str]:
    """What its actors will import. Nothing of the user's, which might not bear a fork."""
    yield from ("arena.actors.cluster.workers", "arena.actors.supervisor.floor")
    if (world := plan.shared.world) and world.is_built_in:
        yield world.load().__module__
    for seat in plan.seats:
        if seat.api and plan.providers[seat.id].translates(seat.api, seat.effort):
            yield "arena.services.proxy.translate"
        if seat.agent.protocol == "acp":
            yield "arena.agents.acp"
        elif is_builtin(seat.agent):
            yield seat.agent.session_factory.partition(":")[0]
