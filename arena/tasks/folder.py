"""A task's folder, in either layout: task.md, or task.toml with instruction.md."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from arena.config.files import Document, read_document, read_text
from arena.errors import InputError
from arena.tasks.config import Healthcheck, StepSection, TaskConfig, VerifierSection
from arena.tasks.prompt import Sections, prompt_of, read_markdown
from arena.tasks.skills import Skills, find_skills
from arena.tasks.strategy import Judge, Script, find_strategy


@dataclass(frozen=True)
class Step:
    """A prompt, and how the work on it is scored."""

    name: str
    """Empty for the only step of a task that lists none."""
    prompt: str
    seconds: float | None
    verifier: VerifierSection = field(repr=False)
    strategy: Script | Judge
    solution: Path | None
    """The folder with solve.sh. It has the same name at the root of the sandbox."""
    files: Path | None = None
    """Copied to the working folder first."""
    healthcheck: Healthcheck | None = None
    min_reward: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    folder: Path
    document: Document = field(repr=False)
    config: TaskConfig
    steps: list[Step]
    skills: Skills

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def file(self) -> Path:
        """Where its settings are."""
        return self.document.path

    @property
    def prompt(self) -> str:
        return "\n\n".join(step.prompt for step in self.steps)

    @property
    def dockerfile(self) -> Path | None:
        return path if (path := self.folder / "environment" / "Dockerfile").is_file() else None

    @property
    def workdir(self) -> str | None:
        """The Dockerfile is read for it, since not every sandbox builds that."""
        if self.config.sandbox.workdir:
            return self.config.sandbox.workdir
        last = self.last_instruction("WORKDIR")
        return last if re.fullmatch(r"/[\w./-]+", last) else None

    def last_instruction(self, name: str) -> str:
        """What its Dockerfile gives it, or nothing."""
        text = read_text(self.dockerfile) if self.dockerfile else ""
        return "".join(re.findall(rf"^\s*{name}\s+(.*?)\s*$", text, re.I | re.M)[-1:])


def find_tasks(folder: Path) -> list[Task]:
    return list(map(load_task, task_folders(folder)))


def task_folders(folder: Path) -> list[Path]:
    """The folder if it is a task, or else the folders directly inside it that look like tasks."""
    if not folder.is_dir():
        raise InputError(f"--tasks-dir {folder}: no such folder")
    if _settings_file(folder):
        return [folder]
    children = sorted(child for child in folder.iterdir() if child.is_dir() and not child.name.startswith("."))
    if not (tasks := list(filter(_looks_like_a_task, children))):
        raise InputError(f"--tasks-dir {folder}: neither it nor a folder in it has a task.md or a task.toml")
    return tasks


def load_task(folder: Path) -> Task:
    if not (file := _settings_file(folder)):
        raise InputError(f"{folder}: this looks like a task, but has no task.md or task.toml; add one")
    folder = folder.resolve()
    document, sections = read_markdown(file) if file.suffix.lower() == ".md" else (read_document(file), Sections())
    document.data = document.data or {}
    for place, line in list(document.lines.items()):  # so that an error under either name has its line
        if place and (name := TaskConfig.renamed.get(str(place[0]))):
            document.lines[(name, *place[1:])] = line
    config = document.parse(TaskConfig)
    if config.steps:
        steps = [_listed_step(folder, config, section) for section in config.steps]
    else:
        prompt = prompt_of(folder, config, sections or {"prompt": (_instruction(folder), "")})
        if not prompt.strip():
            raise InputError(f"{file}: the task has no prompt; write one in task.md's body, or in instruction.md")
        strategy = find_strategy(folder, [folder], config.verifier, prompt)
        prompt = _prefixed(config.agent.prompt_prefix, prompt)
        steps = [Step("", prompt, config.agent.timeout_sec, config.verifier, strategy, _solution(folder))]
    task = Task(folder, document, config, steps, find_skills(folder, config.sandbox.skills_dir, document))
    _refuse_compose(task)
    return task


def _listed_step(task: Path, config: TaskConfig, own: StepSection) -> Step:
    """What a step does not say of itself, the task says."""
    folder = task / "steps" / own.name
    if not (folder.is_dir() and (prompt := _instruction(folder)).strip()):
        raise InputError(f"{folder / 'instruction.md'}: the step {own.name} has no prompt; write it in this file")
    changes = {name: getattr(own.verifier, name) for name in own.verifier.model_fields_set}
    verifier = config.verifier.model_copy(update=changes | {"env": config.verifier.env | own.verifier.env})
    least = {} if own.min_reward is None else own.min_reward
    return Step(
        own.name,
        _prefixed(own.agent.prompt_prefix or config.agent.prompt_prefix, prompt),
        own.agent.timeout_sec or config.agent.timeout_sec,
        verifier,
        find_strategy(task, [task, folder], verifier, prompt),
        _solution(folder) or _solution(task),
        folder / "workdir" if (folder / "workdir").is_dir() else None,
        own.healthcheck,
        least if isinstance(least, dict) else {"reward": least},
    )


def _refuse_compose(task: Task) -> None:
    """Unless it says only what arena does anyway: build the Dockerfile, and keep the container up."""
    usual: dict[str, tuple[object, ...]] = {
        "build": (".", {"context": "."}, {"context": ".", "dockerfile": "Dockerfile"}),
        "command": ("sleep infinity", ["sleep", "infinity"], ["sh", "-c", "sleep infinity"]),
        "working_dir": (task.workdir,),
    }
    for file in sorted((task.folder / "environment").glob("*compose.y*ml")):
        match data := read_document(file).data:
            case {"services": {"main": None | {} as main, **others}}:
                unusual = [f"the service {name}" for name in others]
                unusual += [f"main's {key}" for key, value in (main or {}).items() if value not in usual.get(key, ())]
                unusual += [str(key) for key in data if key not in ("services", "version")]
            case _:
                unusual = ["what it holds"] if data else []
        if unusual:
            raise InputError(
                f"{file}: arena does not run Compose files, and this one is needed for {unusual[0]}; "
                "name a service in the task instead"
            )


def _prefixed(prefix: str, prompt: str) -> str:
    return "\n\n".join(filter(None, (prefix.strip(), prompt.strip())))


def _instruction(folder: Path) -> str:
    return read_text(file) if (file := _child(folder, "instruction.md")) else ""


def _solution(folder: Path) -> Path | None:
    return next((folder / name for name in ("oracle", "solution") if (folder / name / "solve.sh").is_file()), None)


def _child(folder: Path, name: str) -> Path | None:
    return next((path for path in folder.iterdir() if path.name.lower() == name), None)


def _settings_file(folder: Path) -> Path | None:
    return _child(folder, "task.md") or _child(folder, "task.toml")


def _looks_like_a_task(folder: Path) -> bool:
    try:
        return any(_child(folder, name) for name in ("task.md", "task.toml", "instruction.md", "verifier", "tests"))
    except OSError:  # so that it is named, with that reason
        return True
