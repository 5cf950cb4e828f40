"""The skills that a task gives its agent: those in its `skills_dir`, and those that its image has in root's home."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from arena.config.files import Document, read_text
from arena.errors import InputError, SeatError
from arena.sandbox.base import COPY_LIMIT, Sandbox

_IN_ROOTS_HOME = re.compile(r"/root/(\.[\w.-]+(?:/[\w.-]+)?/skills)(?:/+([\w.-]+))?/*")
_LIST = 'for at in /root/.[!.]*/skills /root/.[!.]*/*/skills {}; do (cd -P "$at" && echo "$at" && pwd); done'
_SECRET = ("verifier", "tests", "oracle", "solution", "steps")


@dataclass(frozen=True)
class Skills:
    folder: Path | None
    in_image: str | None
    """A `skills_dir` that only the image has."""
    copied: list[tuple[Path, str, str]]
    """What its Dockerfile copies to root's home: the source, a folder of skills there, and a name inside that."""

    def __bool__(self) -> bool:
        return bool(self.folder or self.in_image or self.copied)

    async def give(self, box: Sandbox, skill_paths: list[str], has_its_image: bool) -> None:
        """A seat has a home of its own. Skills keep their place in it, and go to the agent's `skill_paths` too."""
        paths = [Template(path).safe_substitute(HOME=box.home, WORKSPACE=box.work) for path in skill_paths]
        with TemporaryDirectory() as staging:
            found = await self._from_image(box, Path(staging)) if has_its_image else self.copied
            for source, place, name in [*found, *([(self.folder, "", "")] if self.folder else [])]:
                for path in dict.fromkeys([*paths, *([f"{box.home}/{place}"] if place else [])]):
                    await box.put(source, f"{path}/{name}")

    async def _from_image(self, box: Sandbox, staging: Path) -> list[tuple[Path, str, str]]:
        root = await box.with_folders({}, as_root=True)
        lines = (await root.run(_LIST.format(shlex.quote(self.in_image or "/dev/null")), {}, COPY_LIMIT)).stdout
        real = dict(zip(lines.splitlines()[::2], lines.splitlines()[1::2], strict=False))
        if self.in_image and self.in_image not in real:
            raise SeatError(f"its skills_dir, {self.in_image}, is neither in its folder nor in its image")
        copies = {path: staging / str(number) for number, path in enumerate(set(real.values()))}
        for path, copy in copies.items():
            await root.get(path, copy)
        return [(copies[path], at[6:] if at.startswith("/root/") else "", "") for at, path in real.items()]


def find_skills(task: Path, name: str | None, document: Document) -> Skills:
    """Some tasks give the path that their Dockerfile copies the skills to."""
    copies, found = _copies(task / "environment"), None
    where = document.where("sandbox", "skills_dir")
    if name:
        places = [source for source, target in copies if target.rstrip("/") == name.rstrip("/")]
        places += (
            task / name.lstrip("/"),
            task / "environment" / name.lstrip("/"),
            task / "environment" / Path(name).name,
        )
        found = next((place.resolve() for place in places if place.is_dir()), None)
        if not found and not name.startswith("/"):
            raise InputError(f"{where}: the task has no folder {name}")
        if found and not _may_be_shown(task, found):
            raise InputError(f"{where}: skills_dir must lie in the task, apart from its verifier and its solution")
    matches = ((source, _IN_ROOTS_HOME.fullmatch(target)) for source, target in copies)
    copied = [(source, at[1], at[2] or "") for source, at in matches if at and _may_be_shown(task, source)]
    return Skills(found, None if found else name, copied)


def _may_be_shown(task: Path, folder: Path) -> bool:
    return folder != task and folder.is_relative_to(task) and folder.relative_to(task).parts[0] not in _SECRET


def _copies(environment: Path) -> list[tuple[Path, str]]:
    """The folders that the Dockerfile copies, each with its place, for a sandbox that does not build it."""
    text = read_text(file) if (file := environment / "Dockerfile").is_file() else ""
    copies = []
    for line in re.findall(r"^[ \t]*(?:COPY|ADD)[ \t]+(?!.*--from)(.*)", text.replace("\\\n", " "), re.I | re.M):
        words = [word for word in re.findall(r'[^\s",\[\]\0]+', line) if not word.startswith("--")]
        copies += [((environment / word.lstrip("/")).resolve(), words[-1]) for word in words[:-1]]
    return [(source, target) for source, target in copies if source.is_dir()]
