"""The copy of a run folder that a driver keeps while the floor is played on another node."""

import random

import pytest

from arena.records import mirror
from arena.records.mirror import Original, apply, batch_of

LLM = "a/trajectory/llm_trajectory.jsonl"
CALL = "a/trajectory/.call-1"


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "PIECE", 16)
    for name in ("node", "driver"):
        (tmp_path / name).mkdir()
    return tmp_path / "node", tmp_path / "driver"


def add(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("a") as file:
        file.write(text)


def copy(changes, target):
    while batch := batch_of(changes):
        apply(batch, lambda name: target.joinpath(*name))


def contents(folder):
    return {str(path.relative_to(folder)): path.is_dir() or path.read_text() for path in folder.rglob("*")}


@pytest.mark.parametrize("seed", range(10))
def test_the_copy_ends_as_the_original_does(folders, seed):
    (node, driver), rng = folders, random.Random(seed)
    original, whole = Original(node), (CALL, "a/result.json", "a/verifier/deep/.x.part", "floor.json")
    for step in range(60):
        text = "".join(rng.choices("ab\n", [5, 5, 1], k=rng.randrange(50)))
        if (name := rng.choice(("events.jsonl", LLM, "a/agent/stderr.txt", *whole))) in whole:
            (node / name).unlink(missing_ok=True)
            text = "." * 50 * step + text
        if name not in whole or rng.random() < 0.7:
            add(node, name, text)
        if rng.random() < 0.4:
            copy(original.changes(), driver)
    copy(original.changes(ended=True), driver)
    assert contents(driver) == contents(node)


def test_half_a_line_waits_since_it_may_be_taken_back(folders):
    node, driver = folders
    original = Original(node)
    add(node, "events.jsonl", "a line that is longer than a piece\nhal")
    copy(original.changes(), driver)
    (node / "events.jsonl").write_text("a line that is longer than a piece\nanother\n")
    copy(original.changes(), driver)
    assert contents(driver) == contents(node)


def test_wherever_it_is_cut_a_paid_call_shows_and_the_log_tells_of_nothing_missing(folders):
    node, driver = folders
    original = Original(node)
    add(node, CALL, "sent\n")
    add(node, ".private.json", "seed")
    copy(original.changes(), driver)
    for name in (LLM, "a/verifier/reward.txt", "events.jsonl", "floor.json"):
        add(node, name, "a line that is longer than a piece\n")
    for name in (CALL, ".private.json"):
        (node / name).unlink()
    for change in original.changes(ended=True):
        copy(iter([change]), driver)
        seen = contents(driver)
        assert CALL in seen or seen[LLM].endswith("\n")
        assert not seen.get("events.jsonl") or "a/verifier/reward.txt" in seen
        assert "floor.json" not in seen or seen["events.jsonl"]
        assert "floor.json" in seen or ".private.json" in seen
    assert seen == contents(node)


def test_a_folder_that_a_kill_has_left_goes_to_a_node_and_grows_on_both(folders):
    node, driver = folders
    add(driver, "events.jsonl", '{"seq": 0}\n{"se')
    add(driver, ".private.json", "seed")
    (driver / ".private.json").chmod(0o600)
    copy(Original.whole(driver), node)
    original = Original(node)
    add(node, "events.jsonl", '{"seq": 1}\n')
    changes = [*original.changes()]
    assert [change.data for change in changes] == [b'{"seq": 1}\n']
    copy(iter(changes), driver)
    assert (driver / "events.jsonl").read_text() == '{"seq": 0}\n{"seq": 1}\n'
    assert (node / ".private.json").stat().st_mode & 0o777 == 0o600
