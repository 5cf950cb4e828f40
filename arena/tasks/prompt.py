"""The prompt of a task.md, from its sections and from the files in prompts/ that replace them."""

import re
from pathlib import Path

from arena.config.files import Document, parse_document, read_text
from arena.errors import InputError
from arena.tasks.config import TaskConfig

_RESERVED = re.compile(r"^##[ \t]+(prompt|role:.*?|scene:.*?|user-persona)[ \t]*$", re.I | re.M)
_ESCAPED = re.compile(r"^\\(?=##[ \t]+(?:prompt|role:|scene:|user-persona))", re.I | re.M)
_ORDERS = {"replace": ["turn", "scene", "role", "base"], "append": ["base", "role", "scene", "turn"]}

Sections = dict[str, tuple[str, str]]
"""By heading in lower case: its text, and how to name it in an error."""


def read_markdown(file: Path) -> tuple[Document, Sections]:
    text = read_text(file)
    if not (front := re.match(r"(\s*---[ \t]*\n.*?)^---[ \t]*$", text, re.S | re.M)):
        raise InputError(f"{file}:1: a {file.name} starts with its settings between two lines of ---")
    headings, sections = list(_RESERVED.finditer(text, front.end())), Sections()
    ends = [*(heading.start() for heading in headings), len(text)]
    for heading, end in zip(headings, ends[1:], strict=True):
        where = f"{file}:{text.count(chr(10), 0, heading.start()) + 1}"
        if heading[1].lower() in sections:
            raise InputError(f"{where}: '{heading[0]}' is given twice; keep one")
        sections[heading[1].lower()] = text[heading.end() : end], f"{where}: arena does not honour '{heading[0]}'"
    sections.setdefault("prompt", (text[front.end() : ends[0]], ""))
    plain = {name: (_ESCAPED.sub("", words), where) for name, (words, where) in sections.items()}
    return parse_document(file, front[1]), plain


def prompt_of(folder: Path, config: TaskConfig, sections: Sections) -> str:
    """A scene of one turn is one prompt. The roster says who plays its role."""
    files = {path.stem.lower().replace(".", ":", 1): path for path in sorted((folder / "prompts").glob("*.md"))}
    sections = sections | {name: (read_text(at), f"{at}: arena does not honour this") for name, at in files.items()}
    declared = [*(f"role:{role}" for role in config.agents.roles), *(f"scene:{scene.name}" for scene in config.scenes)]
    if strays := sections.keys() - {"prompt", *map(str.lower, declared)}:
        raise InputError(f"{sections[min(strays)][1]}, since all seats get one prompt")
    texts = {name: words.strip() for name, (words, _) in sections.items()}
    if not config.scenes:
        return texts.get("prompt", "")
    (scene,), policy = config.scenes, config.benchflow.prompt
    headings = {"base": "prompt", "role": f"role:{scene.turns[0].role}", "scene": f"scene:{scene.name}"}
    parts = {part: texts.get(name.lower(), "") for part, name in headings.items()} | {"turn": scene.turns[0].prompt}
    given = [parts[part] for part in policy.order or _ORDERS[policy.composition] if parts[part].strip()]
    return "\n\n".join(given if policy.composition == "append" else given[:1])
