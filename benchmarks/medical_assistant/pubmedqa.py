"""Turns your copy of PubMedQA's labelled set into tasks, a corpus without the answers, and a roster."""

import argparse
import json
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arena.config.files import read_text
from arena.errors import InputError

QUESTIONS, TEST_SET = "ori_pqal.json", "test_ground_truth.json"
ANSWERS = ("yes", "no", "maybe")

# No network, since the abstract on PubMed ends with its conclusion.
_TASK = """---
agent: {{timeout_sec: 900}}
verifier: {{timeout_sec: 60}}
sandbox: {{network_mode: no-network}}
---
Write your answer to answer.txt.

Question: {question}

Start your answer with yes, no or maybe.
"""
_VERIFIER = r"""#!/bin/bash
# Only the first word counts. A link could lead to this file, and a pipe would never end.
[ -f answer.txt ] && [ ! -L answer.txt ] && word=$(head -c 1000 answer.txt | tr -d '\0' | tr A-Z a-z |
  LC_ALL=C grep -aoE '[a-z]+(/[a-z]+)*' | sed '1{/^answer$/d}' | head -n 1)
case $word in yes | no | maybe) answered=1 ;; *) answered=0 ;; esac
[ "$word" = ANSWER ] && reward=1 || reward=0
echo "{\"reward\": $reward, \"answered\": $answered}" > /logs/verifier/reward.json
"""
_ROSTER = """agents:
  - agent: medical-assistant
    model: {model}
    files: [corpus.jsonl]
    env: {{MEDICAL_CORPUS: corpus.jsonl}}
"""


@dataclass(frozen=True)
class Article:
    question: str
    abstract: str
    """Without its conclusion. No other field is read, since several give the answer away."""


def convert(source: Path, out: Path, model: str, sample: int | None = None) -> dict[str, str]:
    """Returns each task's answer, by PubMed id. `out` appears whole or not at all."""
    articles = {pmid: _article(row, f"{source / QUESTIONS}: {pmid}") for pmid, row in _table(source / QUESTIONS)}
    answers = {pmid: str(answer).strip().lower() for pmid, answer in _table(source / TEST_SET)}
    for pmid, answer in answers.items():
        if answer not in ANSWERS:
            raise InputError(f"{source / TEST_SET}: {pmid}: the answer is {answer!r:.40}; write yes, no or maybe")
        if pmid not in articles:
            raise InputError(f"{source / TEST_SET}: {pmid} is not in {QUESTIONS}; take both files from one copy")
    if sample is not None:
        if not 1 <= sample <= len(answers):
            raise InputError(f"--sample {sample}: give a number from 1 to {len(answers)}")
        answers = {pmid: answers[pmid] for pmid in random.Random(0).sample(sorted(answers), sample)}

    rows = ({"id": pmid, "text": article.abstract, "source": "PubMedQA"} for pmid, article in sorted(articles.items()))
    files = {"corpus.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows)}
    files["roster.yaml"] = _ROSTER.format(model=json.dumps(model))
    for pmid, answer in answers.items():
        files[f"tasks/{pmid}/task.md"] = _TASK.format(question=articles[pmid].question)
        files[f"tasks/{pmid}/verifier/test.sh"] = _VERIFIER.replace("ANSWER", answer)
        files[f"tasks/{pmid}/oracle/solve.sh"] = f"echo {answer} > answer.txt\n"
    _write(out, files)
    return answers


def _table(path: Path) -> list[tuple[str, Any]]:
    try:
        table = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}; get the file again") from None
    if not (table and isinstance(table, dict)):
        raise InputError(f"{path}: this is no object keyed by PubMed id; give PubMedQA's own data folder")
    if strays := [key for key in table if not re.fullmatch(r"[0-9]{1,12}", key)]:
        raise InputError(f"{path}: {strays[0]!r:.40} is no PubMed id; each key must be a number")
    return list(table.items())


def _article(row: Any, where: str) -> Article:
    match {name.upper(): value for name, value in row.items()} if isinstance(row, dict) else None:
        case {"QUESTION": str(question), "CONTEXTS": [*parts]} if question.strip() and {*map(type, parts)} == {str}:
            return Article(" ".join(question.split()), " ".join(parts))
    raise InputError(f"{where}: an entry needs a QUESTION and a list of CONTEXTS; get the file again")


def _write(out: Path, files: dict[str, str]) -> None:
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} exists already; name a new folder")
        out.absolute().parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out.absolute().parent) as staging:
            for name, text in files.items():
                (path := Path(staging, "out", name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, "utf-8", "replace")
            Path(staging, "out").rename(out)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}; name another folder") from None


def main() -> int:
    parser = argparse.ArgumentParser(f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("source", type=Path, help=f"the folder with {QUESTIONS} and {TEST_SET}")
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--model", default="gpt-5.5", help="the roster's model (default: %(default)s)")
    parser.add_argument("--sample", type=int, metavar="N", help="N of the test questions, the same ones each time")
    args = parser.parse_args()
    try:
        answers = convert(args.source, args.out, args.model, args.sample)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    share = Counter(answers.values())["yes"] / len(answers)
    print(f"Wrote {len(answers)} tasks; always answering yes would score {share:.1%}. In {args.out}, run:")
    print("  arena run --tasks-dir tasks --agents roster.yaml")
    return 0


if __name__ == "__main__":
    sys.exit(main())
