"""A suite: the games, from any worlds, over which one tournament ranks."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from arena.config.files import Document, read_document
from arena.config.model import AnyCase, Strict, possible_path
from arena.config.roster import MAX_SEATS, Word
from arena.errors import InputError, suggest
from arena.records.paths import checked_path

SHIPPED = Path(__file__).parent.parent / "benchmarks" / "suites"

Against = Annotated[Literal["house"], AnyCase]


class SuiteGame(Strict):
    misplaced = {"benchmark": "is called `world` here"}

    world: Word
    """As `arena tournament` takes it."""
    game: Word | None = None
    name: Word | None = None
    hands: int | None = Field(None, ge=1)
    options: dict[str, Any] = {}
    against: Against | None = None
    seats: int | None = Field(None, ge=2, le=MAX_SEATS)
    fill: Word | None = None
    """The policy of the bots that take the `seats` for which the roster is too small."""
    spread: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The score that counts as one point, in place of the world's own."""

    @field_validator("world")
    @classmethod
    def _beside_the_file(cls, world: str, info: ValidationInfo) -> str:
        path = (info.context or {}).get("folder", Path()) / possible_path(world)
        return str(path.absolute()) if world.endswith(".py") or (path / "benchmark.toml").is_file() else world


class Suite(Strict):
    name: Word = "suite"
    games: list[SuiteGame] = Field(min_length=1)
    _document: Document | None = PrivateAttr(None)

    @classmethod
    def find(cls, name: str | Path, folder: Path = Path()) -> Self:
        """A built-in suite by its name, or a file."""
        shipped = {file.stem: file for file in SHIPPED.glob("*.yaml")}
        path = shipped.get(str(name).strip().lower(), folder / os.path.expanduser(checked_path(name)))
        if not path.suffix and not path.is_file():
            raise InputError(f"--suite: '{name}' is no file and no built-in suite; {suggest(str(name), shipped)}")
        document = read_document(path)
        if not isinstance(document.data, dict):
            raise InputError(
                f"{path}:1: a suite starts with the line `games:`, followed by entries like `- world: casino`"
            )
        suite = document.parse(cls)
        suite = suite if "name" in suite.model_fields_set else suite.model_copy(update={"name": path.stem})
        suite._document = document
        return suite

    def where(self, index: int) -> str:
        return self._document.where("games", index) if self._document else f"game {index + 1} of the suite"
