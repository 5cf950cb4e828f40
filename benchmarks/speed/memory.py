"""The peak memory of each command that reads the logs, on a job whose seat resent a 1 MB conversation at each call."""

import json
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from websockets.sync.client import connect

from arena.benchmarks.speed.measure import PATIENCE, Tree, Words, started
from arena.benchmarks.speed.table import Ratio, Row, Side
from arena.cli.export import FORMATS
from arena.errors import FloorError
from arena.model_apis.base import assistant, chat_call
from arena.records.events import Json
from arena.records.folder import STREAMS, replacing
from arena.records.lines import LineReader
from arena.scripted.script import Reply
from arena.scripted.server import ScriptedModel

SEAT, FLOOR = "llm", "floor-1"
COMMANDS, OUTPUT = 500, "A line that a command printed.\n" * 60
"""The conversation: so many commands, each with this output."""

# The kernel's own record of the peak, which sampling could miss, and which `wait4` mixes with the parent's.
_NOTE_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read(), flush=True))\n"
_ARENA = "from arena.cli.main import main; main()"
_SUMMARIES = """
import sys
from pathlib import Path
from arena.ranking.job_summary import write_job_summaries
from arena.records.job import load_job
from arena.scoring.summary import write_summaries
from arena.world.registry import load_world
job = load_job(sys.argv[1])
(run,) = job.runs()
write_summaries(run.path, load_world(run.floor.service), "finished", None)
write_job_summaries(job.path, job.record, {run.path.name: run.floor})
"""


def rows(quick: bool) -> Iterator[Row]:
    few, many = (2, 4) if quick else (50, 500)
    small, large = (dict(_readers(calls)) for calls in (few, many))
    for work, side in large.items():
        ratio = Ratio("{} times the memory", side.pss / small[work].pss)
        yield Row(f"{work}, {many} calls of 1 MB", side, small[work], f"{few} calls", [ratio])


def _readers(calls: int) -> Iterator[tuple[str, Side]]:
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        job, out = Path(folder, "job"), Path(folder, "out")
        run = job / FLOOR
        _play_and_interrupt(job, model, calls)
        _lengthen(run / SEAT / STREAMS["llm"], calls)
        yield "`resume`", _measured(_ARENA, ["resume", job], model.environment())
        yield "The closing summaries", _measured(_SUMMARIES, [job])
        commands: dict[str, Words] = {
            "review": [job],
            "verify": [run],
            "metrics": [job],
            "rank": [job],
            "report": [job, "--out", out],
            **{f"export --format {name}": [job, "--out", out / name] for name in FORMATS},
            "export --format rl --per move": [job, "--out", out / "moves"],
            "view --export": [out / "floor.html", run],
        }
        for command, paths in commands.items():
            yield f"`{command}`", _measured(_ARENA, [*command.split(), *paths])
        yield "`view`, with the dossier open", _served(run, calls)


def _play_and_interrupt(job: Path, model: ScriptedModel, calls: int) -> None:
    """The model answers that many calls, and the job is stopped during the next."""
    hung = threading.Event()

    def hang_at_the_end(_: object) -> Reply | None:
        if len(model.requests) <= calls:
            return None
        hung.set()
        return Reply(delay=PATIENCE)

    agents = [{"agent": "llm", "model": "gpt-5.5", "name": SEAT}, {"agent": "bot", "model": "random"}]
    (roster := job.with_name("roster.yaml")).write_text(json.dumps({"agents": agents}))
    flags = ("--game", "heads-up-limit-holdem", "--hands", str(calls + 2), "--floors", "1", "--seed", "1")
    model.faults.append(hang_at_the_end)
    command: Words = [sys.executable, "-m", "arena", "tournament", "--agents", roster, "--out", job, *flags]
    with started(command, model.environment()) as tree:
        tree.until(hung.is_set)
    model.faults.clear()


def _lengthen(log: Path, calls: int) -> None:
    """The first half of the calls share one history. In the rest no output recurs, so nothing can be shared."""
    with replacing(log) as file:
        for number, row in enumerate(LineReader(log).read()):
            row["request"]["body"]["messages"][1:1] = _history(number if number >= calls // 2 else 0)
            print(json.dumps(row), file=file)


def _history(version: int) -> Iterator[Json]:
    for number in range(COMMANDS):
        yield assistant("", [chat_call(f"call-{number}", "bash", {"command": f"cat {number}"})])
        yield {"role": "tool", "tool_call_id": f"call-{number}", "content": f"{version}.{number}\n{OUTPUT}"}


def _measured(
    code: str, arguments: Words, env: Mapping[str, str] = {}, use: Callable[[Tree], object] = Tree.finish
) -> Side:
    with started([sys.executable, "-c", _NOTE_PEAK + code, *arguments], env) as tree:
        use(tree)
        return Side(tree.cpu(), int(re.findall(r"VmHWM:\s*(\d+) kB", tree.said())[-1]) << 10)


def _served(run: Path, calls: int) -> Side:
    def open_dossier(tree: Tree) -> None:
        tree.until(lambda: "Open that address" in tree.said())
        address, seen = tree.said().split()[0].replace("http", "ws", 1), 0
        with connect(f"{address}dossier?seat=0", proxy=None, max_size=None) as page:
            while seen < calls:
                if (message := json.loads(page.recv(PATIENCE)))["type"] == "error":
                    raise FloorError(f"the dossier did not open: {message['text']}")
                seen += len(message["calls"])
        tree.root.send_signal(signal.SIGINT)
        tree.until(lambda: "VmHWM" in tree.said())

    return _measured(_ARENA, ["view", run], use=open_dossier)
