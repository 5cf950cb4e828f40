"""The assistant in its sandbox, from its own install, which is too slow to make in the default run."""

import json
import re
import subprocess
import sys

import pytest

from arena import load_job
from arena.agents.install import copy_agent_folder
from arena.agents.registry import find_agent, folder_of
from arena.scripted.render import TOKENS_IN, TOKENS_OUT
from tests.engine import BASE
from tests.medical.rig import HANDED_OFF, STRAIGHT, TASKS, doctor
from tests.support import ROOT, arena, need, play_tasks

AGENT = "medical-assistant"
pytestmark = pytest.mark.timeout(1500)


def seat(name, files=(), **env):
    need("bwrap")
    return {
        "agent": AGENT,
        "name": name,
        "model": "gpt-5.5",
        "files": files,
        "env": env | {"MEDICAL_PUBMED_URL": "off"},
    }


def nodes(run, seat):
    return [row["title"] for row in run.trajectory(seat) if row.get("status") == "completed"]


@pytest.mark.slow
def test_each_seat_is_scored_on_its_evidence_and_has_a_tree_of_its_own(model, tmp_path):
    (wrong := tmp_path / "wrong.jsonl").write_text('{"id": "w", "text": "Metformin turns the hair green."}')
    model.script = doctor()
    seats = seat("unsure", MEDICAL_CONFIDENCE_THRESHOLD="1.1"), seat("misled", [wrong], MEDICAL_CORPUS=wrong.name)
    (run,) = play_tasks(tmp_path / "job", TASKS / "metformin-side-effects", *seats)
    assert run.floor.reward == {"unsure": 1, "misled": 0}
    assert "hair green" in list(run.trajectory("misled"))[-1]["text"]
    graph = json.loads((run.path / "agent_graph.json").read_text())
    for name, path in {"unsure": HANDED_OFF, "misled": STRAIGHT}.items():
        assert nodes(run, name) == path
        tree = {
            node["agent_id"]: (node["parent_agent_id"], node["llm_calls"], node["total_tokens"])
            for node in graph["nodes"]
            if node.get("seat") == name
        }
        assert tree == {
            node: (None if node == "supervisor" else "supervisor", calls, calls * (TOKENS_IN + TOKENS_OUT))
            for node in path
            if (calls := path.count(node))
        }


@pytest.mark.slow
def test_parity_holds(cli):
    need("bwrap")
    status, out, _ = cli("agents", "parity", AGENT)
    assert (status, "the same, over 6 requests" in out, "tags of the agent tree (6)" in out) == (0, True, True), out


def test_a_seat_gets_nothing_of_the_tasks_and_the_versions_that_were_tested(tmp_path):
    copy_agent_folder(folder_of(agent := find_agent(AGENT)), tmp_path / "agent", [])
    names = {path.stem for path in (tmp_path / "agent").rglob("*")}
    assert ("corpus" in names, names & {"tasks", "test", "solve", "pubmedqa"}) == (True, set())
    pinned = set((ROOT / "requirements.txt").read_text().split())
    assert set(re.findall(r"\S+==\S+", agent.install_cmd)) - pinned == set()


@pytest.fixture(scope="session")
def offline_image(tmp_path_factory):
    """The tests' engine has no network, so uv finds the agent's packages in the image."""
    folder, pins = tmp_path_factory.mktemp("image"), re.findall(r"\S+==\S+", find_agent(AGENT).install_cmd)
    wheels = ("--only-binary", ":all:", "--python-version", "3.12", "--dest", folder / "wheels")
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", *wheels, *pins], check=True)
    (folder / "Dockerfile").write_text(f"FROM {BASE}\nCOPY wheels /wheels\nENV UV_FIND_LINKS=/wheels UV_OFFLINE=1\n")
    return folder


@pytest.mark.slow
def test_the_command_scores_all_three_tasks(backend, model, tmp_path, request):
    model.script = doctor()
    image = [] if backend == "local" else ["--image", request.getfixturevalue("offline_image")]
    done = arena("run", AGENT, "--model", "gpt-5.5", "--sandbox", backend, *image, "--out", tmp_path / "job")
    assert done.returncode == 0, done.stdout + done.stderr
    runs, name = list(load_job(tmp_path / "job").runs()), f"{AGENT}-gpt-5.5"
    assert [(run.floor.reward, nodes(run, name)) for run in runs] == [({name: 1}, STRAIGHT)] * 3
