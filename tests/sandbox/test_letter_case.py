"""Files whose names differ only in letter case, on a file system that takes them for one."""

import os
import unicodedata

import pytest

from arena.errors import FloorError
from arena.sandbox.bundle import Bundle
from arena.sandbox.spec import SandboxSpec
from tests.support import play_tasks, shell_agent, write_task

WRITTEN = ["Reward.txt", "reward.txt", "REWARD.txt", "reward~2.txt", "Out/a", "out/a", "OUT", "\u00e9", "e\u0301"]


def folded(path):
    return unicodedata.normalize("NFD", str(path).casefold())


@pytest.fixture
def ignoring_case(monkeypatch):
    """Linux can mount no such file system unprivileged, so only the question whether a name is taken is answered so."""

    def is_taken(path):
        folder, name = os.path.split(path)
        return os.path.isdir(folder) and folded(name) in map(folded, os.listdir(folder))

    monkeypatch.setattr(os.path, "lexists", is_taken)


def saved(tmp_path):
    """Each file holds its own name, but for the reward."""
    script = "cd /logs/verifier; mkdir Out out; " + "".join(f"printf {name} > {name}; " for name in WRITTEN)
    task = write_task(tmp_path / "t", f"{script} printf 1 > reward.txt; printf other > Test-Stdout.txt; printf said")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a", "true"))
    folder = run.path / "a" / "verifier"
    assert run.floor.reward == {"a": 1}
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_no_file_is_lost_and_the_reward_keeps_its_name(ignoring_case, tmp_path):
    files = saved(tmp_path)
    assert len(set(map(folded, files))) == len(files)
    assert sorted(files.values()) == sorted({*WRITTEN, "1", "other", "said"} - {"reward.txt"})
    assert (files["reward.txt"], files["test-stdout.txt"]) == ("1", "said")


def test_a_file_system_that_tells_them_apart_keeps_every_name(tmp_path):
    own = {"reward.txt": "1", "Test-Stdout.txt": "other", "test-stdout.txt": "said"}
    assert saved(tmp_path) == {name: name for name in WRITTEN} | own


def test_a_node_refuses_an_agents_folder_that_it_cannot_hold_whole(ignoring_case, tmp_path):
    (agent := tmp_path / "agent").mkdir()
    for name in ("Makefile", "makefile"):
        (agent / name).write_text(name)
    with pytest.raises(FloorError, match="cannot tell agent/makefile"):
        Bundle.of([SandboxSpec("a", agent_folder=agent)]).unpack(tmp_path / "node")
