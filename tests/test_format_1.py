"""A run folder of format 1, which every later version must open, verify and replay. Never write the fixture again."""

import json
import shutil

import pytest

from arena import InputError, load_run
from arena.review.pack import review
from arena.viewer.feed import Feed
from arena.world.verify import verify
from tests.support import FIXTURES

RUN = FIXTURES / "format_1"


def test_it_opens_whole():
    run = load_run(RUN)
    assert (run.floor.state, len(run.floor.results)) == ("finished", 3)
    assert list(run.events())[-1].payload["standings"] == run.floor.standings
    assert len(list(run.trajectory("llm", "llm"))) == run.floor.results[0].llm_calls > 0
    assert any(row["type"] == "tool_call" for row in run.trajectory("shell"))


def test_it_verifies_and_passes_review():
    assert verify(RUN / "events.jsonl").status == "verified"
    assert review([RUN], (), 0).verdict == "mergeable"


def test_it_replays_to_its_standings(cli, tmp_path):
    (feed := Feed.open(RUN)).read_all()
    assert {seat.name: seat.score.last for seat in feed.timeline.seats} == load_run(RUN).floor.standings
    assert cli("view", RUN, "--export", tmp_path / "floor.html")[0] == 0


def test_a_newer_format_is_refused_by_name(cli, tmp_path):
    newer = shutil.copytree(RUN, tmp_path / "run")
    for file in (newer / "floor.json", newer / "events.jsonl"):
        file.write_text(file.read_text().replace('"format": 1', '"format": 2').replace('"format":1', '"format":2'))
    assert json.loads((newer / "floor.json").read_text())["format"] == 2
    with pytest.raises(InputError, match="format 2"):
        load_run(newer)
    for command in (["verify"], ["resume"], ["view", "--export", tmp_path / "floor.html"]):
        status, _, said = cli(*command, newer)
        assert (status, "format 2" in said) == (2, True)
