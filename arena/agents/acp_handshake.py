"""What arena says in ACP's `initialize`, and what it makes of the answer."""

import re
from functools import cache
from importlib.metadata import version

from arena.agents.acp_sdk import PROTOCOL_VERSION, RequestError
from arena.errors import PromptFailed, SeatError
from arena.records.events import Json

AUTH_REQUIRED = RequestError.auth_required().code


class LoginRequired(PromptFailed):
    pass


@cache
def introduction() -> Json:
    client = {"name": "arena", "version": version("arena-floor")}
    return {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}, "clientInfo": client}


def check_version(hello: Json) -> None:
    """An agent answers with our version if it speaks it, and else with its latest. Early ones gave a date, or 0."""
    if isinstance(theirs := hello.get("protocolVersion"), int) and theirs > PROTOCOL_VERSION:
        raise SeatError(
            f"the agent speaks version {theirs} of ACP, and arena speaks version {PROTOCOL_VERSION}; "
            "install a release of the agent that speaks that one"
        )


def login_method(hello: Json) -> object:
    """The id of the way that needs no person: the one that takes a key, or else the only one."""
    offered = methods if isinstance(methods := hello.get("authMethods"), list) else []
    offered = [method for method in offered if isinstance(method, dict)]
    usable = [method for method in offered if method.get("type") != "terminal"]
    by_key = [method for method in usable if re.search("key", f"{method.get('id')} {method.get('name')}", re.I)]
    if by_key or len(usable) == 1:
        return (by_key or usable)[0].get("id")
    names = ", ".join(str(method.get("id")) for method in offered) or "none"
    raise SeatError(
        f"the agent wants a login, and offers no way that takes a key (it offers {names:.200}); "
        "give it the seat's key with `env_mapping` in its manifest"
    )
