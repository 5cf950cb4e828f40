"""The work of a study, each piece beside the same command under the first release."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from arena.authoring import template
from arena.benchmarks.speed.table import Ratio, Row, Side
from arena.benchmarks.speed.venvs import release_python
from arena.benchmarks.speed.whole_run import RICH, ROULETTE, bots, check, played
from arena.errors import FloorError
from arena.records.job import load_job
from arena.records.run import Run, load_run
from arena.scoring.skill import measure_skill
from arena.scripted.server import ScriptedModel
from arena.world.chance import new_seed
from arena.world.registry import load_world

HANDS = 20
GAMES = {"blackjack": "six-deck-blackjack-s17", "hold'em": "heads-up-no-limit-holdem"}
"""The first is what a tournament plays by default."""
_PLAY = (
    """SCRIPT_RUN: casino act "$(casino observe | grep -o '"r[0-9]*"' | sed -n '1s/"//gp')" """
    """'{"verb": "bet", "args": {"on": "red", "amount": 10}}'"""
)


def rows(quick: bool) -> Iterator[Row]:
    floors, agents = (2, 2) if quick else (40, 200)
    for name, game in GAMES.items():
        work = f"A tournament of {floors} floors of {HANDS} hands of {name}, two bots"
        yield beside_release(work, partial(_tournament, game, floors))
    for seats in (4,) if quick else (300, 1000):
        yield beside_release(f"{seats:,} bots tour all games, {HANDS} rounds each", partial(_tour, seats))
    work = f"{agents} sandboxed ACP agents with a proxy each, {HANDS} rounds each; their own processes too"
    yield beside_release(work, partial(_agents, agents))


def beside_release(work: str, measure: Callable[[str], Side]) -> Row:
    release = release_python()
    ours, theirs = measure(sys.executable), measure(release)
    assert ours.seconds and theirs.seconds
    ratios = [
        Ratio("{} times as fast", theirs.seconds / ours.seconds),
        Ratio("{} of the memory", ours.pss / theirs.pss),
    ]
    return Row(work, ours, theirs, "The release", ratios)


def _tournament(game: str, floors: int, python: str) -> Side:
    flags = ["--game", game, "--floors", floors, "--hands", HANDS]
    with played("tournament", bots(2), flags, python) as (side, folder):
        if len(runs := [*load_job(folder).runs()]) != floors:
            raise FloorError(f"the tournament played {len(runs)} of its {floors} floors")
        for run in runs:
            check(run, HANDS)
        return side


def _tour(seats: int, python: str) -> Side:
    """Who meets whom depends on timing, so the scores are compared on one log: the release's."""
    with played("run", bots(seats), ["--hands", HANDS, *RICH], python) as (side, folder):
        check(run := load_run(folder), HANDS, verifying=python == sys.executable)
        if python != sys.executable:
            _check_same_scores(run)
        return side


def _check_same_scores(run: Run) -> None:
    skill = measure_skill(run.events(), load_world("casino"), new_seed(1), lambda _: None) or {}
    for seat, theirs in run.floor.skill.items():
        if skill[seat].value != theirs.value:
            raise FloorError(f"the release gives {seat} a skill of {theirs.value}, and we give {skill[seat].value}")


def _agents(seats: int, python: str) -> Side:
    """The agent that `arena agents new` writes, with a model that has it run the `casino` command for each move."""
    agent = {"manifest": str(Path(template.__file__).with_name("manifest.toml")), "model": "openai/gpt-5.5"}
    flags = ["--hands", HANDS, *ROULETTE, *RICH, "--drive", "service-rounds", "--prompt", _PLAY]
    with (
        ScriptedModel() as model,
        played("run", [agent | {"count": seats}], flags, python, model.environment()) as (side, folder),
    ):
        check(load_run(folder), HANDS)
        return side
