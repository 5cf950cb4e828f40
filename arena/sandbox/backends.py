"""The values of `--sandbox`."""

from arena.sandbox.base import Sandbox
from arena.sandbox.host import NoSandbox
from arena.sandbox.local import LocalSandbox

BACKENDS: dict[str, type[Sandbox]] = {"local": LocalSandbox, "none": NoSandbox}
