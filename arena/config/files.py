"""Reads a user's YAML or TOML file into a model, or says where it is wrong."""

import re
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from arena.config.model import MAX_DIGITS, TOO_MANY_DIGITS, explain
from arena.errors import InputError
from arena.records.lines import encoding_of
from arena.records.paths import checked_path

MAX_BYTES = 4 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 32

Place = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)


def read_text(path: Path) -> str:
    try:
        with checked_path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MiB; is this the file that you meant?")
        return data.decode(encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


@dataclass
class Document:
    path: Path
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def where(self, *place: str | int) -> str:
        """`file:line` of that place, or of the nearest one around it."""
        place = _fold(place)
        while place and place not in self.lines:
            place = place[:-1]
        return f"{self.path}:{self.lines.get(place, 1)}"

    def parse(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data, context={"folder": self.path.parent})
        except ValidationError as error:
            problems = [f"{self.where(*place)}: {text}" for place, text in explain(error)]
            raise InputError("\n".join(problems)) from None


def read_document(path: Path) -> Document:
    """TOML if the name says so, else YAML, which takes in JSON."""
    return parse_document(path, read_text(path))


def parse_document(path: Path, text: str) -> Document:
    document = Document(path)
    if path.suffix.lower() == ".json":  # it may be indented with tabs, and YAML may not
        text = text.replace("\t", " ")
    try:
        (_read_toml if path.suffix.lower() == ".toml" else _read_yaml)(document, text)
        _check_values(document, document.data, ())
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    return document


def _check_values(document: Document, value: object, place: Place) -> None:
    """Refuses what no path, command or variable can hold, and what cannot be printed or turned into a float."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            _check_values(document, part, (*place, key))
    elif isinstance(value, str) and "\0" in value:
        raise InputError(f"{document.where(*place)}: a value cannot hold a NUL character; remove it")
    elif isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        raise InputError(f"{document.where(*place)}: {TOO_MANY_DIGITS}")


def _read_toml(document: Document, text: str) -> None:
    try:
        document.data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = found[1] if (found := re.search(r"at line (\d+)", str(error))) else text.count("\n") + 1
        reason = str(error).replace("Cannot overwrite a value", "a key is given twice; keep one")
        raise InputError(f"{document.path}:{line}: not valid TOML: {reason}") from None
    except ValueError:  # Python's own limit on the digits of an integer
        line = re.split(rf"[\d_]{{{sys.get_int_max_str_digits()}}}", text, maxsplit=1)[0].count("\n") + 1
        raise InputError(f"{document.path}:{line}: {TOO_MANY_DIGITS}") from None
    # tomllib keeps no positions, so look for the lines that start like a table or a key.
    table: Place = ()
    counts: dict[Place, int] = {}
    for number, row in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*(\[\[?)\s*([\w.-]+)\s*]", row):
            table = _fold(header[2].split("."))
            if header[1] == "[[":
                counts[table] = counts.get(table, -1) + 1
                table = (*table, counts[table])
            document.lines.setdefault(table, number)
        elif key := re.match(r"""\s*["']?([\w-]+)["']?\s*[=.]""", row):
            document.lines.setdefault((*table, key[1].lower()), number)


def _read_yaml(document: Document, text: str) -> None:
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or str(error).splitlines()[0]
        fix = "indent with spaces, not tabs" if r"'\t'" in reason else "check the indentation, colons and quotes there"
        raise InputError(f"{document.path}:{mark.line + 1 if mark else 1}: not valid YAML: {reason}; {fix}") from None
    document.data = root and _YamlWalk(document).value(root, ())


class _YamlWalk:
    """Keeps scalars as text for the model to type, so that `name: no` and `model: 4.10` mean what they say."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._values = 0

    def value(self, node: yaml.Node, place: Place) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self._error(
                node, f"more than {MAX_VALUES} values or {MAX_DEPTH} levels, counting what aliases repeat"
            )
        self._document.lines.setdefault(_fold(place), node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, index)) for index, item in enumerate(node.value)]
        if node.tag.endswith(":null"):
            return None
        return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON escapes an emoji as two

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text")
            if key.tag.endswith(":merge"):
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise self._error(key, "<< needs an alias of a mapping")
                    merged = self.value(source, (*place, "<<")) | merged
            elif key.value in own:
                raise self._error(key, f"the key '{key.value}' is given twice; keep one")
            else:
                self._document.lines[_fold((*place, key.value))] = key.start_mark.line + 1
                own[key.value] = self.value(value, (*place, key.value))
        return merged | own

    def _error(self, node: yaml.Node, text: str) -> InputError:
        return InputError(f"{self._document.path}:{node.start_mark.line + 1}: {text}")


def _fold(place: Sequence[str | int]) -> Place:
    return tuple(part.lower() if isinstance(part, str) else part for part in place)
