"""`arena agents parity`: does an agent do on a floor exactly what it does bare?"""

import re
from dataclasses import dataclass

from arena.apis import api_for
from arena.authoring.differences import Difference, differences
from arena.authoring.trial import Outcome, Subject, bare, on_floor
from arena.errors import InputError
from arena.records.events import Json
from arena.scripted.script import SHELL_TOOLS
from arena.scripted.server import Received

# The last command lists the files. It also ends a seat's play, silently, so that the floor has no cause to nudge it.
_WIND_UP = "find . -type f -not -path '*/.*' | sort | xargs sha256sum; casino leave >/dev/null 2>&1 || true"
_TEST = """from total import total

print("PASSED" if total("prices.csv") == 12 else "FAILED", file=open("verdict.txt", "w"))
print(total("prices.csv"))
"""


@dataclass(frozen=True)
class Task:
    name: str
    files: dict[str, str]
    commands: tuple[str, ...]
    makes: str

    @property
    def prompt(self) -> str:
        return "\n".join(["Do this task.", *(f"SCRIPT_RUN: {command}" for command in (*self.commands, _WIND_UP))])


TASKS = (
    Task("one file", {}, ("echo 'Hello, floor' > hello.txt",), makes="hello.txt"),
    Task(
        "inputs and a test",
        {
            "prices.csv": "tea,5\ncake,7\n",
            "total.py": "def total(path):\n    return max(int(line.split(',')[1]) for line in open(path))\n",
            "test_total.py": _TEST,
        },
        ("python3 -B test_total.py", "sed -i s/max/sum/ total.py", "python3 -B test_total.py && cat verdict.txt"),
        makes="verdict.txt",
    ),
)


@dataclass(frozen=True)
class Comparison:
    task: str
    requests: int
    differences: list[Difference]

    @property
    def holds(self) -> bool:
        return all(difference.neutral for difference in self.differences)


async def compare(subject: Subject) -> list[Comparison]:
    if subject.agent.protocol != "acp":
        raise InputError(f"{subject.agent.name} runs inside arena, so it has no bare form; parity is for ACP agents")
    if subject.agent.trial:
        return [await _compare_answers(subject, subject.agent.trial.prompt)]
    return [await _compare(subject, task) for task in TASKS]


async def _compare(subject: Subject, task: Task) -> Comparison:
    alone, seated = await _both_ways(subject, task.name, task.prompt, task.files)
    found = differences(alone, seated)
    if task.makes not in alone["files"]:  # or two runs that did nothing would agree
        why = alone["error"] or "it must offer the model a shell tool of a usual name, such as bash"
        found.insert(0, Difference("the task", f"not done: {why}", seated["error"], None))
    return Comparison(task.name, len(seated["requests"]), found)


async def _compare_answers(subject: Subject, prompt: str) -> Comparison:
    name = "its own prompt"
    alone, seated = await _both_ways(subject, name, prompt, {})
    found = differences(alone, seated)
    if alone["error"] or not (alone["requests"] and alone["result"]):
        why = alone["error"] or "it must call the model, and answer"
        found.insert(0, Difference("the task", f"not done: {why}", seated["error"], None))
    return Comparison(name, len(seated["requests"]), found)


async def _both_ways(subject: Subject, name: str, prompt: str, files: dict[str, str]) -> tuple[Json, Json]:
    has_shell = subject.agent.trial is None
    subject.say(f"{name}: bare")
    alone = _observed(await bare(subject, prompt, files), has_shell)
    subject.say(f"{name}: on a floor")
    return alone, _observed(await on_floor(subject, prompt, files, mcp=False), has_shell)


def _observed(outcome: Outcome, has_shell: bool) -> Json:
    turns = [request for request in outcome.requests if not has_shell or _is_turn(request)]
    sides = [request for request in outcome.requests if has_shell and not _is_turn(request)]
    listing = re.findall(r"([0-9a-f]{64})  \./([\w./-]+)", str(turns[-1].body) if turns else "")
    rows, shown = outcome.rows, ("title", "kind", "status", "command")
    return {
        "requests": [vars(request) for request in turns],
        "side_calls": [vars(request) for request in sides],
        "tool_calls": [{key: row.get(key) for key in shown} for row in rows if row["type"] == "tool_call"],
        "files": {name: digest for digest, name in listing},
        "result": "".join(row["text"] for row in rows if row["type"] == "agent_message"),
        "stop_reason": [row["stop_reason"] for row in rows if row["type"] == "agent_stop"] or ["end_turn"],
        "error": outcome.error,
    }


def _is_turn(request: Received) -> bool:
    """As against a call made on the side, such as for a title, which races with the turns."""
    api = api_for(request.path)
    if api is None or api.counts_tokens(request.path) or "format" in (request.body.get("text") or {}):
        return False
    return any(tool["function"]["name"] in SHELL_TOOLS for tool in api.chat_tools(request.body))
