"""A large floor of `llm` seats whose model is slow: how much of the pace that the model allows does the floor keep?"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from arena.benchmarks.speed.table import Ratio, Row, Side
from arena.benchmarks.speed.venvs import release_python
from arena.benchmarks.speed.whole_run import RICH, ROULETTE, check, played
from arena.records.run import Run, load_run
from arena.scripted.script import Reply
from arena.scripted.server import ScriptedModel

_BET = {"verb": "bet", "args": {"on": "red", "amount": 10}}


def rows(quick: bool) -> Iterator[Row]:
    seats, hands, delay = (2, 2, 0.1) if quick else (1000, 8, 5.0)
    ours, theirs = (_floor(python, seats, hands, delay) for python in (sys.executable, release_python()))
    assert ours.rate and theirs.rate
    ratios = [
        Ratio("{} of the rate that the model allows", ours.rate * delay / seats),
        Ratio("{} times the release's", ours.rate / theirs.rate),
    ]
    yield Row(f"{seats:,} `llm` seats whose model takes {delay:g} s a call", ours, theirs, "The release", ratios)


def _floor(python: str, seats: int, hands: int, delay: float) -> Side:
    roster = [{"agent": "llm", "model": "openai/gpt-5.5", "count": seats}]
    with (
        ScriptedModel(lambda *_: Reply(calls=[("move", _BET)], delay=delay)) as model,
        played("run", roster, ["--hands", hands, *ROULETTE, *RICH], python, model.environment()) as (side, folder),
    ):
        check(run := load_run(folder), hands)
        return replace(side, rate=_rate(run))


def _rate(run: Run) -> float:
    """The sum of each seat's moves a second, from its first move to its last."""
    times = defaultdict(list)
    for event in run.events():
        if event.type == "action_applied":
            times[event.actor].append(event.ts)
    return sum((len(own) - 1) / (own[-1] - own[0]) for own in times.values())
