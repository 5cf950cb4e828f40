"""The ACP SDK's connection, without the package around it.

`import acp` builds hundreds of pydantic models, which takes most of a second and 20 MiB in every seat's actor, and a
session uses none of them. So its modules are loaded under another name, and a later `import acp` is as whole as ever.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING or not (_spec := find_spec("acp")):
    from acp import PROTOCOL_VERSION, RequestError
    from acp.connection import Connection
else:
    sys.modules["_bare_acp"] = ModuleType("_bare_acp")
    sys.modules["_bare_acp"].__path__ = _spec.submodule_search_locations
    _connection = import_module("_bare_acp.connection")
    Connection, RequestError = _connection.Connection, _connection.RequestError
    PROTOCOL_VERSION = import_module("_bare_acp.meta").PROTOCOL_VERSION

__all__ = ["PROTOCOL_VERSION", "Connection", "RequestError"]
