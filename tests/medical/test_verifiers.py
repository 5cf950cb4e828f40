"""What the drug-safety tasks count as a right answer."""

import os
import subprocess

import pytest

from arena.tasks.folder import find_tasks
from tests.medical.rig import TASKS, reward_for

REWORDED = {
    "aspirin-secondary-prevention": "It prevents Myocardial infarction, through COX-1, at 81mg. Beware HEMORRHAGE.",
    "ibuprofen-cautions": "\ufeff- Less renal blood\r\nflow in the elderly\r\n- GI bleeds, more so on blood thinners",
    "metformin-side-effects": "It does not cause weight gain, but diarrhea, low cobalamin and lactic\nacidosis.",
}
DENIED = {
    "aspirin-secondary-prevention": "Low-dose aspirin blocks platelets, so prevents stroke. It never causes bleeding.",
    "ibuprofen-cautions": "It lowers prostaglandins in the elderly. There is no risk of ulcers, even with warfarin.",
    "metformin-side-effects": "Nausea and low B12. It doesn't cause\nlactic acidosis.",
}
each_task = pytest.mark.parametrize("task", find_tasks(TASKS), ids=lambda task: task.name)


@each_task
def test_the_solution_and_the_same_facts_in_other_words_score_one(task, tmp_path):
    subprocess.run(["bash", task.steps[0].solution / "solve.sh"], cwd=tmp_path, check=True)
    assert reward_for(task.folder, tmp_path)["reward"] == 1
    assert reward_for(task.folder, tmp_path, REWORDED[task.name])["reward"] == 1


@each_task
def test_no_answer_the_question_itself_and_a_denied_fact_score_zero(task, tmp_path):
    assert set(reward_for(task.folder, tmp_path).values()) == {0}
    assert set(reward_for(task.folder, tmp_path, task.prompt).values()) == {0}
    scores = reward_for(task.folder, tmp_path, DENIED[task.name])
    assert (scores["reward"], sum(scores.values()) >= 2) == (0, True)


@each_task
def test_a_link_to_the_right_words_or_a_pipe_is_no_answer(task, tmp_path):
    (answer := tmp_path / "answer.txt").symlink_to(task.steps[0].solution / "solve.sh")
    assert reward_for(task.folder, tmp_path)["reward"] == 0
    answer.unlink()
    os.mkfifo(answer)
    assert reward_for(task.folder, tmp_path)["reward"] == 0
