"""What every config model shares: strict keys, tolerant spelling, and errors in plain words."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from arena.errors import suggest
from arena.model_apis import APIS
from arena.records.paths import path_problem
from arena.sandbox.backends import BACKENDS

if TYPE_CHECKING:
    ApiName = str
    ApiNameOrBlank = str
    SandboxName = str
else:  # the choices are whichever files exist
    ApiName, ApiNameOrBlank, SandboxName = Literal[*APIS], Literal["", *APIS], Literal[*BACKENDS]

MAX_DIGITS = 300
"""Far beyond any use, and within what a float holds."""
TOO_MANY_DIGITS = f"this number has more than {MAX_DIGITS} digits; write a smaller one"

P = TypeVar("P", str, Path)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)
    misplaced: ClassVar[dict[str, str]] = {}
    """Keys that people put here, each with where it belongs."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        return cls._clean(data) if isinstance(data, dict) else data

    @field_validator("*")
    @classmethod
    def _of_usable_size(cls, value: Any) -> Any:
        if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
            raise ValueError(TOO_MANY_DIGITS)
        return value

    @classmethod
    def _clean(cls, data: dict[Any, Any]) -> dict[str, Any]:
        clean: dict[str, Any] = {}
        for key, value in data.items():
            name = str(key).strip().lower().replace("-", "_")
            if name not in cls.model_fields:
                hint = cls.misplaced.get(name)
                raise bad_key(
                    key, f"'{key}' {hint}" if hint else f"unknown key '{key}'; {suggest(name, cls.model_fields)}"
                )
            if name in clean:
                raise bad_key(key, f"the key '{name}' is given twice; keep one")
            clean[name] = value
        # A key with nothing after it means the default, unless None has a meaning of its own there.
        return {name: value for name, value in clean.items() if value is not None or name in cls.nullable}

    nullable: ClassVar[frozenset[str]] = frozenset()


def bad_key(key: object, text: str) -> PydanticCustomError:
    return PydanticCustomError("bad_key", "{text}", {"key": str(key), "text": text})


def explain(error: ValidationError, *, named: bool = True) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """The first few problems, each with its place. Values are left out where they might be secret."""
    for problem in error.errors()[:10]:
        place = tuple(part for part in problem["loc"] if part != "[key]")
        name = next((part for part in reversed(place) if isinstance(part, str)), "")
        kind, text = problem["type"], problem["msg"].removeprefix("Value error, ")
        if kind == "bad_key":
            yield (*place, problem["ctx"]["key"]), text
        elif kind == "missing":
            yield place, f"the key '{name}' is missing"
        else:
            if kind in ("model_type", "dict_type"):
                text = "expected `key: value` pairs here"
            elif kind == "literal_error" or kind.endswith("_parsing"):
                text = f"{text}, not {problem['input']!r:.60}"
            text = text.replace("Input should be", "must be")
            yield place, f"{name}: {text}" if name and named else text


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def possible_path(path: P) -> P:
    if problem := path_problem(path):
        raise ValueError(problem)
    return path


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return possible_path(folder / os.path.expanduser(possible_path(path))).absolute()


def _image(name: str, info: ValidationInfo) -> str:
    folder = _beside_the_file(Path(name := name.strip()), info)
    if (folder / "Dockerfile").is_file() and name:
        return str(folder)
    if not re.fullmatch(r"\w[\w.:/@-]*", name, re.ASCII) or folder.is_file():
        raise ValueError(f"{name!r:.200} is neither an image's name nor a folder that holds a Dockerfile")
    return name


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("a variable's name holds only letters, digits and _, and starts with no digit")
    return name


def _no_nul(value: str) -> str:
    if "\0" in value:
        raise ValueError("a variable cannot hold a NUL character")
    return value


AnyCase = BeforeValidator(_lower)
PossiblePath = Annotated[Path, AfterValidator(possible_path)]
FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
"""Relative to the file that names it."""
Image = Annotated[str, AfterValidator(_image)]
"""A name, or the absolute path of a folder with a Dockerfile."""
Variable = Annotated[str, AfterValidator(_variable)]
Environment = dict[Variable, Annotated[str, AfterValidator(_no_nul)]]
Dollars = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Effort = Annotated[Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"], AnyCase]
