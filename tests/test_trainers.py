"""What trainers do with arena: BenchFlow's own readers on our folders."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import arena, bot, need, play, write_roster, write_task

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1", "DO_NOT_TRACK": "1"}
CHECK = "grep -qx 42 answer.txt && echo 1 > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt"


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    venv, uv = tmp_path_factory.mktemp("benchflow"), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--no-python-downloads", "-p", need("python3.12"), venv], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", venv, "benchflow==0.7.11"], check=True)

    def train(*args):
        done = arena("train", *args, env=OFFLINE, command=venv / "bin" / "bench")
        return done.returncode, done.stdout + done.stderr

    return train


def assert_accepted(bench, folder, rows):
    converted, strictly = folder.with_suffix(".jsonl"), ("--require-llm-trajectory", "--require-tool-calls")
    for command in (
        ("validate", folder / "results.jsonl", "--source-jobs", folder, *strictly),
        ("convert", folder, "-o", converted),
        ("validate", converted),
    ):
        status, said = bench(*command, "--expected-rows", rows)
        assert status == 0, said


def test_benchflow_accepts_a_casino_floor_with_model_seats_and_our_own_sft_rows(tmp_path, model, bench):
    seats = [{"agent": "llm", "model": name} for name in ("gpt-5.5", "claude-sonnet-5-5")]
    run = play(tmp_path / "run", *seats, game="six-deck-blackjack-s17", hands=20, seed=1)
    assert_accepted(bench, run.path, rows=2)
    assert bench("validate", run.path / "results.jsonl", "--expected-rows", 3)[0] != 0
    told = json.loads(arena("export", run.path, "--format", "sft", "--out", tmp_path / "ours.jsonl", "--json").stdout)
    status, said = bench("validate", told["out"], "--expected-rows", told["count"])
    assert status == 0, said


def test_benchflow_converts_the_model_seats_of_a_floor_that_has_bots(tmp_path, model, bench):
    run = play(tmp_path / "run", {"agent": "llm", "model": "gpt-5.5"}, bot(), game="kuhn-poker", hands=2)
    status, said = bench("convert", run.path, "-o", tmp_path / "sft.jsonl", "--expected-rows", 1)
    assert status == 0, said


def test_benchflow_accepts_a_job_of_tasks_played_by_claude_code(tmp_path, model, bench):
    need("bwrap")
    for name, answer in (("right", 42), ("wrong", 41)):
        prompt = f"SCRIPT_RUN: echo {answer} > answer.txt"
        write_task(tmp_path / "sums" / name, CHECK, "sandbox: {network_mode: no-network}", prompt)
    roster = write_roster(tmp_path, {"agent": "claude", "model": "claude-sonnet-5-5", "name": "solver"})
    done = arena("run", "--tasks-dir", "sums", "--agents", roster, "--out", "job", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert_accepted(bench, tmp_path / "job", rows=2)
    keys = json.loads((tmp_path / "job" / "metrics.json").read_text())
    assert keys["eval/sums/effective/solver/pass@1"] == keys["eval/sums/all/solver/solved_all"] == 0.5
