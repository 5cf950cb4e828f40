"""Tasks that a model judges."""

import json

import pytest

from arena import load_job
from arena.scripted.script import Reply
from arena.tasks.folder import load_task
from arena.tasks.judge import read_reply
from arena.tasks.rubric import Criterion
from tests.support import KEY, arena, need, outputs, play_tasks, shell_agent, write_task

RUBRIC = """
[[criterion]]
name = "sea"
description = "It mentions the sea."
weight = 3
[[criterion]]
description = "It is well written."
type = "likert"
"""
JUDGED = "verifier: {type: llm-judge, env: {ANTHROPIC_API_KEY: '${ANTHROPIC_API_KEY}'}}"
WRITE = "echo the sea > poem.txt"


def judged_task(folder, settings=JUDGED, **files):
    write_task(folder, "", settings, **{"verifier/rubric.toml": RUBRIC, "oracle/solve.sh": WRITE, **files})
    (folder / "verifier" / "test.sh").unlink()
    return folder


def fair_judge(messages, tools):
    brief, work = (json.dumps(message["content"]) for message in messages)
    answer = {"verdict": "pass" if "the sea" in work else "fail"} if "mentions" in brief else {"score": 3}
    return Reply(f"Here it is:\n```json\n{json.dumps(answer)}\n```")


def calls(run, seat):
    return [json.loads(line) for line in (run.path / seat / "trajectory" / "judge_trajectory.jsonl").open()]


def test_a_judge_scores_each_seats_files_and_its_key_stays_on_the_host(model, tmp_path):
    model.script = fair_judge
    trouble = [Reply(status=529)]
    model.faults.append(lambda _: trouble.pop() if trouble else None)
    spy = shell_agent("spy", "env; cat /proc/*/environ /verifier/*; ln -s /etc/passwd a.txt; mkfifo b.txt")
    (run,) = play_tasks(tmp_path / "job", judged_task(tmp_path / "t"), shell_agent("poet", WRITE), spy)
    assert run.floor.reward == {"poet": 0.875, "spy": 0.125}
    assert ("mentions" in outputs(run, "spy")[0], model.refusals) == (False, [])
    assert "root:" not in json.dumps([request.body for request in model.requests])
    assert not [file for file in run.path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
    assert len(calls(run, "poet") + calls(run, "spy")) == len(model.requests) == 5
    assert [(result.llm_calls, result.cost_usd) for result in run.floor.results] == [(0, None)] * 2


def test_a_judges_calls_are_priced_and_count_towards_the_jobs_cost(model, tmp_path):
    need("bwrap")
    model.script, job = fair_judge, tmp_path / "job"
    task = judged_task(tmp_path / "t")
    done = arena("run", "--tasks-dir", task, "--agent", "oracle", "--judge-model", "gpt-5.5", "--out", job)
    assert done.returncode == 0, done.stderr
    (run,) = load_job(job).runs()
    costs = [row["metadata"]["cost_usd"] for row in calls(run, "oracle")]
    assert {request.body["model"] for request in model.requests} == {"gpt-5.5"}
    assert load_job(job).record.cost_usd == pytest.approx(sum(costs)) and min(costs) > 0
    assert (run.floor.reward, arena("verify", run.path).returncode) == ({"oracle": 0.875}, 0)


@pytest.mark.parametrize(
    ("reply", "state", "said"),
    [
        (Reply(status=401), "failed", "refused the key"),
        (Reply(status=503), "failed", "--provider-wait"),
        (Reply("It is fine."), "finished", "gave no score"),
    ],
)
def test_a_judge_that_fails_is_never_a_score_of_zero(model, tmp_path, reply, state, said):
    model.script = lambda *_: reply
    (run,) = play_tasks(tmp_path / "job", judged_task(tmp_path / "t"), shell_agent("a", WRITE), provider_wait=1)
    floor = run.floor
    assert (floor.state, floor.reward) == (state, {"a": None})
    assert floor.error_category == ("provider" if state == "failed" else None)
    assert said in (floor.error or floor.results[0].verifier_error)


def test_a_rubric_may_be_json_as_programs_write_it(tmp_path):
    rubric = json.dumps({"criteria": [{"id": "a", "match_criteria": "It has a \U0001f30a."}]}, indent="\t")
    settings = "verifier: {type: llm-judge, judge: {rubric_path: rubric.json}}"
    (step,) = load_task(judged_task(tmp_path, settings, **{"rubric.json": rubric})).steps
    assert [criterion.description for criterion in step.strategy.rubric.criteria] == ["It has a \U0001f30a."]


def test_an_agent_judge_sees_the_inputs_that_it_names(model, tmp_path):
    document = """---
verifier:
  strategies:
    look: {type: agent-judge, role: critic, inputs: [/app/poem.py, trajectory/acp_trajectory.jsonl]}
---
## role:critic
Be strict.
"""
    model.script = lambda *_: Reply('{"score": 0.4}')
    task = judged_task(tmp_path / "t", "", **{"verifier/verifier.md": document})
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a", "echo verse > poem.py; echo unnamed > other.txt"))
    sent = json.dumps(model.requests[0].body)
    assert run.floor.reward == {"a": 0.4}
    assert [word in sent for word in ("Be strict.", "verse", "agent_thought", "unnamed")] == [True, True, True, False]


@pytest.mark.parametrize(
    ("kind", "reply", "score"),
    [
        ("binary", 'It wrote {"verdict": "pass"}, but: {"verdict": "FAIL"}', 0),
        ("binary", '{"verdict": "fail", "quoted": {"verdict": "pass"}}', 0),
        ("binary", '{"verdict": true}', 1),
        ("numeric", '{"score": "250"}', 1),
        ("likert", '{"score": 2}', 0.25),
        ("numeric", '{"score": NaN}', None),
        ("binary", '{"verdict": "perhaps"}', None),
    ],
)
def test_a_judges_own_last_word_is_its_score(kind, reply, score):
    assert (read_reply(reply, Criterion(description="x", type=kind)) or {}).get("score") == score


@pytest.mark.parametrize(
    ("settings", "rubric", "said"),
    [
        (JUDGED, RUBRIC, "needs a key; set ANTHROPIC_API_KEY"),
        (JUDGED, "[[criterion]]\ndescription = 'x'\nweight = -1", "rubric.toml:3"),
        (JUDGED, "[[criterion]]\ndescription = 'x'\nfiles = ['memo.docx']", "only text"),
        ("verifier: {type: llm-judge, judge: {rubric_path: ../other.toml}}", RUBRIC, "must lie in its task's folder"),
    ],
)
def test_a_judge_that_could_not_work_is_refused_before_any_agent_is_paid(cli, tmp_path, settings, rubric, said):
    task = judged_task(tmp_path, settings, **{"verifier/rubric.toml": rubric})
    status, _, errors = cli("run", "--tasks-dir", task, "--agent", "oracle", "--dry-run")
    assert (status, said in errors) == (2, True), errors
