"""The readers of the logs hold one call at a time, and read what the plain reader does."""

import json
import math
import shutil
import tempfile
import tracemalloc
from collections import deque
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, strategies as st

from arena import InputError, load_metrics, rl_rows
from arena.records import large_files
from arena.records.episodes import load_episodes
from arena.records.large_files import KeyReader, NumberedRows
from arena.records.lines import LineReader
from arena.records.training import sft_rows_of
from arena.review.pack import review
from arena.scoring.summary import write_summaries
from arena.world.registry import load_world
from tests.support import FIXTURES

SCALARS = st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(["\udc80", "😀\\", -math.inf])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner), max_leaves=4
)
ROWS = st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), min_size=1, max_size=3)


@given(
    ROWS,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\n \n"]),
    st.integers(1, 30),
)
def test_keys_and_numbered_rows_are_those_of_the_whole_rows(rows, encoding, newline, piece):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(large_files, "_PIECE", piece):
        (path := Path(folder, "rows.jsonl")).write_bytes(newline.join(map(json.dumps, rows)).encode(encoding))
        assert [[*row] for row in KeyReader(path).read()] == [[*row] for row in rows]
        numbered, whole = NumberedRows(path), [*LineReader(path).read()]
        assert repr([numbered[number] for number in reversed(range(len(rows)))]) == repr(whole[::-1])


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_a_row_with_any_character_missing_is_refused_unless_it_is_still_json(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(large_files, "_PIECE", piece)
    row, path = '{"a": [{"b": "cd"}, [], 1.5e3, true], "e": {"f": null}, "g": []}', tmp_path / "rows.jsonl"
    damaged = [row[:at] + rest for at in range(1, len(row)) for rest in (row[at + 1 :], "")]
    for line in (*damaged, row + "x", row + row, f"[{row}]", "{1: 2}"):
        path.write_text(f"{row}\n{line}\n")
        try:
            keys = [[*found] for found in LineReader(path).read()]
        except InputError:
            with pytest.raises(InputError, match=r"rows\.jsonl:2: this line is not a JSON object"):
                list(KeyReader(path).read())
        else:
            assert [[*found] for found in KeyReader(path).read()] == keys


CALL, CALLS = 100_000, 100
READERS = {
    "summaries": lambda run: write_summaries(run, load_world("casino"), "finished", None),
    "review": lambda run: review([run], (), 0),
    "metrics": load_metrics,
    "rl": lambda run: deque(rl_rows(run), 0),
    "sft": lambda run: deque(sft_rows_of(load_episodes([run])), 0),
}


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """No two of its calls share their long message."""
    run = shutil.copytree(FIXTURES / "format_1", tmp_path_factory.mktemp("long") / "run")
    row = next(LineReader(log := run / "llm/trajectory/llm_trajectory.jsonl").read())
    row["response"]["body"] = {"choices": [{"message": {"content": "Done."}}]}
    with log.open("w") as file:
        for number in range(CALLS):
            row["request"] |= {"path": "/v1/chat/completions"}
            row["request"]["body"] = {"messages": [{"role": "user", "content": f"{number}" + "x" * CALL}]}
            print(json.dumps(row), file=file)
    READERS["summaries"](run)
    assert (run / "results.jsonl").stat().st_size > CALL * CALLS
    assert sum(1 for _ in rl_rows(run)) == CALLS
    return run


@pytest.mark.parametrize("reader", READERS)
def test_no_reader_keeps_the_calls(long_run, reader, monkeypatch):
    monkeypatch.setattr(large_files, "_PIECE", CALL)
    READERS[reader](long_run)  # for its imports
    tracemalloc.start()
    try:
        READERS[reader](long_run)
        assert tracemalloc.get_traced_memory()[1] < CALL * CALLS / 3
    finally:
        tracemalloc.stop()
