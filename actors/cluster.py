"""The Ray that a floor runs on: the one that this process is connected to, one at an address, or one of its own."""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from arena.actors.embedded import PRIVATE, EmbeddedRay, init_ray
from arena.actors.launcher import Launcher
from arena.agents.registry import is_builtin
from arena.errors import InputError
from arena.plan.floor import FloorPlan

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run` Ray would copy the working folder, .env included
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would abort on SIGTERM, before we can stop in order
}
SHUTDOWN_LIMIT = 10
DIAL_LIMIT = 10


class Cluster:
    def __init__(self, plans: Sequence[FloorPlan] = (), say: Callable[[str], None] = lambda _: None) -> None:
        """For these floors, which agree on their address."""
        self.address, self._say = plans[0].config.address if plans else None, say
        self._own = EmbeddedRay(sorted({module for plan in plans for module in _modules_of(plan)}))

    @contextmanager
    def running(self) -> Iterator[Launcher]:
        """The processes of a Ray of our own follow the calling thread."""
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            _check_connected_to(self.address)
            yield _launcher()
            return
        with _variables(_QUIET if self.address else _QUIET | PRIVATE):
            try:
                self._join(self.address) if self.address else self._own.start()
                yield _launcher()
            finally:
                with self._own.ending():
                    import ray

                    leaving = threading.Thread(target=ray.shutdown, daemon=True)  # a frozen Ray would hold it for ever
                    leaving.start()
                    leaving.join(SHUTDOWN_LIMIT)

    def kill(self) -> None:
        """End our own Ray at once, from any thread. On a cluster, our actors end with this process."""
        with self._own.ending():
            pass

    def _join(self, address: str) -> None:
        from ray._raylet import AuthenticationMode, get_authentication_mode  # type: ignore[attr-defined]
        from ray.exceptions import AuthenticationError

        try:
            head = _head_of(address) if address == "auto" else address
            host, _, port = head.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), DIAL_LIMIT).close()  # Ray would try for minutes
            init_ray(address=head)
        except AuthenticationError:
            raise InputError(
                f"--address {address}: the cluster wants its token; put it in RAY_AUTH_TOKEN, or in ~/.ray/auth_token"
            ) from None
        except Exception as error:
            raise InputError(
                f"--address {address}: cannot join that Ray: {str(error).strip():.400}\n"
                "Give the head's HOST:PORT, and run arena on a machine on which `ray start` has made a node of it"
            ) from None
        if get_authentication_mode() != AuthenticationMode.TOKEN:
            self._say("warning: this Ray asks for no token, so whoever reaches its ports can read your provider keys")


def _modules_of(plan: FloorPlan) -> Iterator[str]:
    """What its actors will import. Nothing of the user's, which might not bear a fork."""
    yield from ("arena.actors.remote", "arena.actors.supervisor")
    if plan.world and plan.world.__module__.startswith("arena."):
        yield plan.world.__module__
    for seat in plan.seats:
        if seat.api and seat.api not in plan.providers[seat.id].apis:
            yield "arena.services.proxy.translate"
        if seat.agent.protocol == "acp":
            yield "arena.agents.acp"
        elif is_builtin(seat.agent):
            yield seat.agent.session_factory.partition(":")[0]


def _head_of(address: str) -> str:
    from ray._private.services import canonicalize_bootstrap_address

    if not (head := canonicalize_bootstrap_address(address)):
        raise ConnectionError("none is running on this machine")
    return head


def _check_connected_to(address: str | None) -> None:
    connected = sys.modules["ray"].get_runtime_context().gcs_address
    if address not in (None, "auto", connected) and _head_of(str(address)) != connected:
        raise InputError(f"address is {address}, but this process is connected to the Ray at {connected}; use 'auto'")


def _launcher() -> Launcher:
    from arena.actors.remote import RayLauncher

    return RayLauncher()


@contextmanager
def _variables(wanted: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in wanted}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})
