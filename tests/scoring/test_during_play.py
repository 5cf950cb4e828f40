"""A long log is scored while play goes on, by an actor that takes only idle time. Ray is real."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from arena import FloorConfig, Roster, run_floor
from arena.runner import early_skill
from arena.scoring import summary
from arena.scoring.skill_file import SkillFile
from arena.scripted.script import Reply
from arena.scripted.server import ScriptedModel
from arena.world.registry import load_world
from tests.support import bot, events, llm, until


def idle_scorer():
    for child in psutil.Process().children(recursive=True):
        try:
            policies = [os.sched_getscheduler(thread.id) for thread in child.threads()]
            if child.name().startswith("ray::Skill") and os.SCHED_IDLE in policies:
                return child
        except (psutil.Error, OSError):
            continue
    return None


@pytest.mark.parametrize("is_lost", [False, True])
def test_it_gives_the_scores_of_a_replay_and_its_loss_costs_nothing(tmp_path, monkeypatch, is_lost):
    may_answer, by_the_driver = threading.Event(), []

    def answer(*_):
        may_answer.wait(120)
        return Reply(calls=[("move", {"verb": "fold"})])

    monkeypatch.setattr(early_skill, "WORTH_AN_ACTOR", 0)
    monkeypatch.setattr(summary, "SkillFile", lambda *args: by_the_driver.append(args) or SkillFile(*args))
    roster = Roster(agents=[llm(), bot("optimal"), bot("reckless")])
    config = FloorConfig(roster=roster, game="six-max-no-limit-holdem", hands=6, seed=3, out=tmp_path / "run")
    with ScriptedModel(answer) as model, ThreadPoolExecutor(1) as thread:
        for name, value in model.environment().items():
            monkeypatch.setenv(name, value)
        playing = thread.submit(run_floor, config)
        try:
            until(idle_scorer, "the scoring to start")
            if is_lost:
                idle_scorer().kill()
        finally:
            may_answer.set()
        run = playing.result()

    assert (run.floor.state, len(by_the_driver)) == ("finished", is_lost)
    rows, (closed,) = (run.path / "skill.jsonl").read_text(), events(run, "floor_closed")
    replayed = SkillFile(run.path, load_world("casino"), closed.payload["seed"]).finish()
    assert replayed == (run.floor.skill, run.floor.skill_per_stake, True)
    assert rows == (run.path / "skill.jsonl").read_text() and len(rows.splitlines()) >= 18
