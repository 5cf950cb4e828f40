"""The values of `--sandbox`."""

from arena.sandbox.base import Backend
from arena.sandbox.contained import Contained
from arena.sandbox.daytona import DaytonaEngine
from arena.sandbox.docker import DockerEngine
from arena.sandbox.host import NoWalls
from arena.sandbox.local import Local


class Docker(Contained):
    engine = DockerEngine()


class Daytona(Contained):
    engine = DaytonaEngine()


BACKENDS: dict[str, type[Backend]] = {"local": Local, "docker": Docker, "daytona": Daytona, "none": NoWalls}
