"""How a task's work is scored: by a script or by a model judge, as its settings or its verifier.md say."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from arena.config.files import read_document, read_text
from arena.errors import InputError
from arena.tasks.config import VerifierSection
from arena.tasks.prompt import read_markdown
from arena.tasks.rubric import Rubric

DEFAULT_JUDGE = "claude-sonnet-4-6"
"""BenchFlow's, for a task that names none."""


@dataclass(frozen=True)
class Script:
    folders: list[Path]
    """They are laid over each other."""
    places: list[str]
    """Where they are in the sandbox: under the name of the last, and at /tests too if a script looks there."""
    command: str | None = None
    """Run in that folder, in place of test.sh."""
    aggregate: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Judge:
    model: str
    rubric: Rubric
    context: str
    input_dir: str | None = None
    inputs: list[str] = field(default_factory=list)
    """In place of `input_dir`: files in the sandbox, or if relative in the seat's folder of the run."""


class _Strategy(BaseModel):
    type: str
    command: str | None = None
    rubric: str | None = None
    model: str | None = None
    input_dir: str | None = None
    context: str | None = None
    context_file: str | None = None
    role: str = ""
    inputs: list[str] = []


class _Outputs(BaseModel):
    aggregate_policy: dict[str, Any] | None = None


class _Verifier(BaseModel):
    strategies: dict[str, _Strategy] = Field(min_length=1)
    default_strategy: str | None = None
    outputs: _Outputs | None = None

    @model_validator(mode="after")
    def _has_its_default(self) -> Self:
        if self.default_strategy and self.default_strategy not in self.strategies:
            raise ValueError("default_strategy must name one of the strategies")
        return self


class _Document(BaseModel):
    verifier: _Verifier


def find_strategy(task: Path, places: list[Path], settings: VerifierSection, prompt: str) -> Script | Judge:
    """`places` may each have a verifier's folder. The last one's files win."""
    folders = [found for place in places if (found := _verifier_folder(place))]
    if document := next((at / "verifier.md" for at in reversed(folders) if _has_settings(at / "verifier.md")), None):
        return _from_document(task, document, folders, settings, prompt)
    if settings.type == "llm-judge":
        named = [task / settings.judge.rubric_path] if settings.judge.rubric_path else []
        usual = [folder / name for folder in reversed(folders) for name in ("rubric.toml", "rubric.json")]
        # Converted tasks keep the default, tests/rubric.toml, though their folder is now verifier/.
        candidates = named if named and named[0] != task / "tests" / "rubric.toml" else [*named, *usual]
        file = next(filter(Path.is_file, candidates), named[0] if named else task / "tests" / "rubric.toml")
        return _with_rubric(task, file, _Strategy(type="llm-judge"), settings, prompt)
    if not any((folder / "test.sh").is_file() for folder in folders):
        raise InputError(f"{places[-1]}: there is no verifier; add verifier/test.sh or tests/test.sh")
    return Script(folders, _places(folders))


def _places(folders: list[Path]) -> list[str]:
    scripts = (file for folder in folders for kind in ("*.sh", "*.py") for file in folder.glob(kind) if file.is_file())
    is_converted = any(re.search(rb"(?<![\w./}-])/tests\b", script.read_bytes()) for script in scripts)
    dockerfile = folders[0].parent / "environment" / "Dockerfile"
    has_its_own = dockerfile.is_file() and " /tests" in read_text(dockerfile)
    return list(dict.fromkeys([f"/{folders[-1].name}", *["/tests"] * (is_converted and not has_its_own)]))


def _verifier_folder(place: Path) -> Path | None:
    folders = [place / name for name in ("verifier", "tests") if (place / name).is_dir()]
    entered = (at for at in folders if (at / "test.sh").is_file() or (at / "verifier.md").is_file())
    return next(entered, folders[0] if folders else None)


def _has_settings(file: Path) -> bool:
    return file.is_file() and read_text(file).lstrip().startswith("---")


def _from_document(
    task: Path, file: Path, folders: list[Path], settings: VerifierSection, prompt: str
) -> Script | Judge:
    document, sections = read_markdown(file)
    verifier = document.parse(_Document).verifier
    name = verifier.default_strategy or next(iter(verifier.strategies))
    chosen, where = verifier.strategies[name], document.where("verifier", "strategies", name)
    if chosen.type == "script":
        if not chosen.command:
            raise InputError(f"{where}: a script strategy needs a `command`")
        script = re.match(r"\./([\w./-]+)", chosen.command)
        if script and not any((at / script[1]).is_file() for at in folders):
            raise InputError(f"{where}: there is no {file.parent / script[1]}")
        policy = verifier.outputs.aggregate_policy if verifier.outputs else None
        return Script(folders, _places(folders), chosen.command.strip(), policy or {})
    if chosen.type == "llm-judge":
        if chosen.context_file:
            chosen.context = read_text(_inside(task, file.parent / chosen.context_file))
        return _with_rubric(task, file.parent / (chosen.rubric or "rubric.toml"), chosen, settings, prompt)
    if chosen.type != "agent-judge":
        raise InputError(f"{where}: arena runs the strategies script, llm-judge and agent-judge, not {chosen.type}")
    role = sections.get(f"role:{chosen.role.lower()}", ("",))[0].strip()
    if not (role and chosen.inputs) or any(".." in Path(path).parts for path in chosen.inputs):
        raise InputError(f"{where}: an agent-judge needs `inputs` with no `..`, and a `role` that has a section")
    rubric = Rubric.model_validate({"criteria": [{"name": name, "description": role, "type": "numeric", "max": 1}]})
    return Judge(chosen.model or settings.judge.model or DEFAULT_JUDGE, rubric, prompt, inputs=chosen.inputs)


def _with_rubric(task: Path, file: Path, chosen: _Strategy, settings: VerifierSection, prompt: str) -> Judge:
    if not _inside(task, file).is_file():
        raise InputError(f"{file}: an llm-judge needs this rubric; add it, or name another in judge.rubric_path")
    rubric, own = read_document(file).parse(Rubric), settings.judge
    wanted = " ".join([*rubric.judge.files, *(name for one in rubric.criteria for name in one.files)]) or prompt
    if found := re.search(r"[\w-]+\.(docx|xlsx|pptx|pdf)\b", wanted, re.I):
        raise InputError(f"{file}: arena shows a judge only text, not {found[0]}; list text files under `files`")
    model = chosen.model or own.model or rubric.judge.model or DEFAULT_JUDGE
    return Judge(model, rubric, chosen.context or own.context or prompt, chosen.input_dir or own.input_dir)


def _inside(task: Path, file: Path) -> Path:
    """Or a task could have any file of the host sent to a provider."""
    if not file.resolve().is_relative_to(task):
        raise InputError(f"{file}: a judge's files must lie in its task's folder")
    return file
