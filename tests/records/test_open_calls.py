"""A model call that was sent has a row, whatever becomes of its proxy or the disk. tests/test_faults.py kills them."""

import errno
import resource

import pytest

from arena.actors.supervisor.floor import FloorSupervisor
from arena.errors import FloorError
from arena.records import seat_files
from arena.records.folder import STREAMS
from arena.records.lines import LineReader
from arena.records.open_calls import record_lost_calls
from arena.records.seat_files import Record, SeatFiles
from arena.records.spending import Spending
from arena.review.pack import review
from arena.scripted.render import TOKENS_OUT
from tests.support import events, llm, play

ROULETTE = {"game": "european-roulette", "hands": 3}


def row(name, **facts):
    return {"metadata": {"call_id": name, **facts}}


@pytest.fixture
def trajectory(tmp_path):
    (path := tmp_path / "a" / STREAMS["llm"]).parent.mkdir(parents=True)
    path.touch()
    return path


def test_each_call_that_was_sent_gets_one_row_wherever_a_kill_falls(tmp_path, trajectory):
    files = SeatFiles(tmp_path)
    for name in ("ended", "written", "half-written", "unsent"):
        files.begin_call("a", row(name, lost=True))
    files.append([Record("a", "llm", row("ended"))])
    with trajectory.open("a") as file:
        file.write('{"metadata": {"call_id": "written"}}\n{"metadata": {"call_id": "half-')
    trajectory.with_name(".call-unsent").write_text('{"meta')
    for _ in range(2):
        record_lost_calls(tmp_path)
    assert list(LineReader(trajectory).read()) == [row("ended"), row("written"), row("half-written", lost=True)]
    assert list(trajectory.parent.iterdir()) == [trajectory]


def test_a_row_that_finds_no_room_leaves_no_half_line_for_the_next_to_follow(tmp_path, trajectory):
    files, limits = SeatFiles(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    files.begin_call("a", row("long", lost=True))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, limits[1]))
    try:
        with pytest.raises(FloorError, match=r"llm_trajectory\.jsonl cannot be written"):
            files.append([Record("a", "llm", row("long", text="x" * (1 << 24)))])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    files.append([Record("a", "llm", row("short"))])
    record_lost_calls(tmp_path)
    assert list(LineReader(trajectory).read()) == [row("short"), row("long", lost=True)]


def test_a_call_that_cannot_be_put_on_record_is_not_sent_and_costs_the_seat_nothing(tmp_path, model, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(seat_files, "open_call", no_room)
    run = play(tmp_path, llm(), **ROULETTE)
    assert (run.floor.state, run.floor.results[0].outcome, model.requests) == ("failed", "interrupted", [])
    assert not any("estimate" in call["metadata"] for call in run.trajectory("llm", "llm"))


def test_a_lost_call_is_charged_to_budgets_by_an_estimate_and_review_says_so(tmp_path, model, monkeypatch):
    begin_call = FloorSupervisor.begin_call

    async def as_if_the_proxy_died_in_the_second(self, seat, lost_row):
        await begin_call(self, seat, lost_row)
        if len(model.requests) == 1:
            self._record_lost_calls(seat)

    monkeypatch.setattr(FloorSupervisor, "begin_call", as_if_the_proxy_died_in_the_second)
    run = play(tmp_path / "floor-1", llm(), **ROULETTE)
    _, lost, _ = run.trajectory("llm", "llm")  # its own row came too late, and does not count it twice
    facts, sent = lost["metadata"], int(model.requests[1].headers["content-length"])
    assert (facts["lost"], facts["usage"], lost["response"]["status_code"]) == (True, None, 499)
    assert facts["estimate"]["tokens"] == pytest.approx(sent / 4 + TOKENS_OUT, rel=0.05)
    assert events(run, "seat_usage")[-1].payload["lost_calls"] == 1
    (spending := Spending(tmp_path)).follow("floor-1")
    assert spending.usd == pytest.approx(run.floor.results[0].cost_usd + facts["estimate"]["cost_usd"])
    pack = review([run.path], (), 0)
    (finding,) = (check for check in pack.checks if check.is_finding)
    assert pack.verdict == "mergeable-with-quarantines" and "1 of its 3 model calls" in finding.evidence
