"""The training example, with the real model, in an environment that is installed as the docs say."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

from arena import load_job
from tests.support import ROOT, arena

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

EXAMPLES, QUIET = ROOT / "examples", {"HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
VALUE_OF_SAVED_MODEL = """
import sys, arena
from train_serve import Question, VerbModel
model = VerbModel(sys.argv[1])
policy = lambda info: model.chances(Question.of(info["prompt"]))
print(arena.evaluate(policy, "kuhn-poker", opponent="reckless", style="brief").value)
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    venv, uv = tmp_path_factory.mktemp("torch"), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--seed", "-p", sys.executable, venv], check=True)
    # uv does not read pip's settings, which may name a CPU build.
    subprocess.run([venv / "bin/pip", "install", "-q", "--no-compile", "torch==2.13.0"], check=True)
    packages = ["-c", ROOT / "requirements.txt", "-e", f"{ROOT}[games]", "transformers==5.27.1"]
    subprocess.run([uv, "pip", "install", "-q", "-p", venv, *packages], check=True)
    return lambda *args, cwd=EXAMPLES: arena(*args, cwd=cwd, env=QUIET, command=venv / "bin/python")


def test_the_example_trains_a_model_saves_its_weights_and_ranks_it_above_the_untrained_one(tmp_path, python):
    out, small = tmp_path / "out", ("--updates", 60, "--hands", 64, "--floors", 2)
    done = python(EXAMPLES / "train_kuhn.py", *small, "--out", out, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    values = [float(row["value"]) for row in csv.DictReader((out / "curve.csv").read_text().splitlines())]
    assert len(values) == 61 and values[0] < -0.1 and values[-1] > 0.1
    assert (out / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert float(python("-c", VALUE_OF_SAVED_MODEL, out / "model").stdout) == pytest.approx(values[-1], abs=1e-3)

    board = load_job(out / "tournament").leaderboard
    assert [row["agent"] for row in board] == ["trained", "untrained"]
    assert [(row["illegal_moves"], row["unreadable_replies"], row["errors"]) for row in board] == [(0, 0, 0)] * 2


def test_a_mistyped_opponent_is_refused_before_anything_is_trained(tmp_path, python):
    done = python("train_kuhn.py", "--opponent", "reckles", "--out", tmp_path / "out")
    assert done.returncode == 1 and "reckless" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
