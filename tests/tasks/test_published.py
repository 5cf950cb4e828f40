"""Task folders as people publish them."""

import json

import pytest

from arena import JobConfig, Roster, load_job
from arena.errors import InputError
from arena.runner.job import JobRunner
from arena.runner.job_settings import plan_job_again
from arena.tasks.folder import load_task
from arena.tasks.plan import plan_tasks
from tests.engine import BASE
from tests.support import arena, need, on, outputs, play_tasks, shell_agent, write_task

PASS = "echo 1 > /logs/verifier/reward.txt"
SOLVED = {"oracle/solve.sh": "true"}
SECRET = "made-up-value-of-the-host"


def plan(tasks, **settings):
    need("bwrap")
    return plan_tasks(JobConfig(roster=Roster(agents=[{"agent": "oracle"}]), tasks_dir=tasks, **settings))


@pytest.mark.parametrize(
    "settings",
    [
        "verifier: {type: test-script, judge: {model: m, rubric_path: tests/rubric.toml, input_type: other}}",
        "verifier: {memory: {expected_skills: [a]}, environment_mode: shared, collect: [], allowed_hosts: [a.test]}",
        "verifier: {env: {MODE: '${NO_SUCH_VARIABLE:-quick}'}}",
        "sandbox: {gpus: 0, gpu_types: [T4], storage: 10G, memory: 1048576K, env: {A: '${HOME:-}'}, later_key: []}",
        "multi_step_reward_strategy: final\nsteps: []\nreward: {expression: r}",
        "benchflow: {document_version: '0.3', evidence: {reruns: 3}, traceability: {need_ids: [F3]}}",
        "agents: {roles: {solver: {agent: codex-acp, model: m}}}",
        "agent: {user: root}",
    ],
)
def test_a_setting_that_changes_nothing_is_no_reason_to_refuse(tmp_path, settings):
    files = SOLVED | {"environment/docker-compose.yaml": "services: {main: {build: {context: .}}}"}
    assert len(plan(write_task(tmp_path, PASS, settings, **files)).floors) == 1


@pytest.mark.parametrize(
    ("services", "said"),
    [
        ("{main: {working_dir: /app}}", None),
        ("{main: }", None),
        ("{main: {working_dir: /other}}", "main's working_dir"),
        ("{main: {}, db: {image: postgres}}", "the service db"),
        ("[main]", "what it holds"),
    ],
)
def test_a_compose_file_is_refused_only_for_what_it_adds(cli, tmp_path, services, said):
    need("bwrap")
    files = {"environment/docker-compose.yaml": f"services: {services}", "environment/Dockerfile": "WORKDIR /app"}
    task = write_task(tmp_path, PASS, **SOLVED, **files)
    status, _, errors = cli("run", "--tasks-dir", task, "--agent", "oracle", "--dry-run")
    assert status == (2 if said else 0) and (said or "") in errors, errors


def test_an_entrypoint_that_is_not_run_is_warned_of(tmp_path):
    task = write_task(tmp_path, PASS, **SOLVED, **{"environment/Dockerfile": 'FROM x\nENTRYPOINT ["/start.sh"]'})
    assert any("ENTRYPOINT" in notice for notice in plan(task).notices)


@pytest.mark.parametrize(("policy", "prompt"), [("", "As the role."), ("composition: append", "Base.\n\nAs the role.")])
def test_a_scene_of_one_turn_is_one_prompt(tmp_path, policy, prompt):
    settings = "agents: {roles: {one: {}}}\nscenes: [{name: s, turns: [{role: one}]}]\n"
    task = write_task(
        tmp_path, PASS, f"{settings}benchflow: {{prompt: {{{policy}}}}}", "Base.\n## role:one\nAs the role."
    )
    assert load_task(task).prompt == prompt


def test_refused_tasks_are_named_and_recorded_and_the_rest_run(tmp_path):
    need("bwrap")
    tasks = tmp_path / "tasks"
    write_task(tasks / "good", PASS, **SOLVED)
    write_task(tasks / "gpu", PASS, "sandbox: {gpus: 1}", **SOLVED)
    write_task(tasks / "keyed", PASS, "verifier: {env: {A: '${SOME_KEY}'}}", **SOLVED)
    write_task(tasks / "stepped", PASS, "steps: [{name: first}]", **SOLVED)
    write_task(tasks / "unsolved", PASS)
    (write_task(tasks / "unset", PASS) / "task.md").unlink()
    done = arena("run", "--tasks-dir", tasks, "--agent", "oracle", "--out", tmp_path / "job")
    assert done.returncode == 0, done.stderr
    job = load_job(tmp_path / "job")
    assert [(run.floor.task, run.floor.reward) for run in job.runs()] == [("good", {"oracle": 1})]
    reasons = {"gpu": "'gpus'", "keyed": "--verifier-env SOME_KEY", "stepped": "the step first has no prompt"}
    reasons |= {"unset": "no task.md", "unsolved": "needs the task's solution"}
    assert [skipped.task for skipped in job.record.skipped] == list(reasons)
    assert f"Left out: the skipped tasks {', '.join(reasons)}." in arena("rank", job.path).stderr
    for skipped, said in zip(job.record.skipped, reasons.values(), strict=True):
        assert all(said in text for text in (skipped.reason, done.stdout, done.stderr))


def test_with_no_task_left_every_reason_is_given(cli, tmp_path):
    write_task(tmp_path / "a", PASS, "sandbox: {gpus: 1}")
    write_task(tmp_path / "b", PASS, "sandbox: {tpu: {type: v4}}")
    status, _, errors = cli("run", "--tasks-dir", tmp_path, "--agent", "oracle", "--dry-run")
    assert (status, "'gpus'" in errors, "'tpu'" in errors) == (2, True, True)


def test_a_resumed_job_keeps_to_the_tasks_that_it_began_with(tmp_path):
    write_task(tmp_path / "tasks" / "a", PASS, "sandbox: {gpus: 1}", **SOLVED)
    write_task(tmp_path / "tasks" / "b", PASS, **SOLVED)
    (runner := JobRunner(plan(tmp_path / "tasks", out=tmp_path / "job"))).stop()
    job = runner.run()
    write_task(tmp_path / "tasks" / "a", PASS, **SOLVED)
    again = plan_job_again(job, None)
    assert ([cell.task for cell, _ in again.floors], again.config.trust_agent_code) == (["b"], False)
    saved = json.loads((private := job.path / ".private.json").read_text())
    private.write_text(json.dumps({name: value for name, value in saved.items() if name != "guards_rewards"}))
    assert plan_job_again(job, None).config.trust_agent_code
    write_task(tmp_path / "tasks" / "b", PASS, "sandbox: {gpus: 1}")
    with pytest.raises(InputError, match="'gpus'"):
        plan_job_again(job, None)


def test_a_verifier_gets_only_the_hosts_variables_that_the_user_names(tmp_path, monkeypatch):
    for name in ("GIVEN", "KEPT"):
        monkeypatch.setenv(name, SECRET)
    script = f'echo "$A" | tee /logs/verifier/copy; [ "${{#A}} $B" = "{len(SECRET)} none" ] && {PASS}'
    task = write_task(tmp_path / "t", script, "verifier: {env: {A: '${GIVEN}', B: '${KEPT:-none}'}}")
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a", "env"), verifier_env=["GIVEN"])
    assert run.floor.reward == {"a": 1}
    assert (run.path / "a" / "verifier" / "copy").read_text() == "[host variable]\n"
    assert not [file for file in run.path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


def test_the_verifiers_settings_may_come_from_a_file_and_are_only_for_tasks(cli, tmp_path, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("GIVEN", SECRET)
    (settings := tmp_path / "settings.yaml").write_text("verifier_env: [GIVEN]")
    task = write_task(tmp_path / "t", PASS, "verifier: {env: {A: '${GIVEN}'}}", **SOLVED)
    assert cli("run", "--tasks-dir", task, "--agent", "oracle", "--config", settings, "--dry-run")[0] == 0
    assert [cli("run", "casino", "--dry-run", *flags)[0] for flags in ([], ["--trust-agent-code"])] == [0, 2]


def test_no_leave_gives_a_seat_a_variable_of_the_host(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GIVEN", SECRET)
    task = write_task(tmp_path, PASS, "sandbox: {env: {A: '${GIVEN}'}}", **SOLVED)
    status, _, errors = cli("run", "--tasks-dir", task, "--agent", "oracle", "--verifier-env", "GIVEN", "--dry-run")
    assert (status, "task.md:2: A asks for a variable of the host" in errors) == (2, True)


@on("local", slow=["docker"])
def test_skills_that_the_image_puts_in_roots_home_reach_the_agent(backend, tmp_path):
    dockerfile = f"FROM {BASE}\nCOPY skills /root/.claude/skills\nCOPY extra /root/.codex/skills/extra\nWORKDIR /app\n"
    files = {"environment/skills/count/SKILL.md": "one\n", "environment/extra/SKILL.md": "two\n"}
    if backend == "docker":
        dockerfile += (
            "RUN mkdir -p /made/x /root/.gemini && echo three > /made/x/SKILL.md && ln -s /made /root/.gemini/skills"
        )
    task = write_task(tmp_path / "t", PASS, **files, **{"environment/Dockerfile": dockerfile})
    seat = shell_agent("a", "cat ~/.skills/*/SKILL.md ~/.claude/skills/count/SKILL.md")
    (run,) = play_tasks(tmp_path / "job", task, seat, sandbox=backend)
    assert outputs(run, "a")[0].split() == ["one", "two", *["three"] * (backend == "docker"), "one"]


def test_a_verifier_md_chooses_the_script_and_how_its_metrics_add_up(tmp_path):
    document = """---
verifier:
  default_strategy: chosen
  strategies: {other: {type: reward-kit}, chosen: {type: script, command: ./run.sh half}}
  outputs: {aggregate_policy: {method: weighted_mean, weights: {half: 1, whole: 3}}}
---
"""
    script = 'echo "{\\"metrics\\": {\\"$1\\": 0, \\"whole\\": 1}}" > /logs/verifier/reward.json'
    task = write_task(tmp_path / "t", PASS, **{"verifier/verifier.md": document, "verifier/run.sh": script})
    (run,) = play_tasks(tmp_path / "job", task, shell_agent("a", "true"))
    assert run.floor.reward == {"a": 0.75}
