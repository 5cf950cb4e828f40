"""Bringing an agent: a manifest in BenchFlow's manner, `register_agent`, an entry point and a session factory."""

import json
import shutil

import pytest

from arena import FloorError, InputError, register_agent
from arena.agents import registry
from tests.support import FIXTURES, PLAY, ROOT, need, outputs, play, results, shell_agent

ROULETTE = {"game": "european-roulette", "hands": 2}

# Every key of the contract, and the habits of the published manifests: root, a download, /opt/benchflow, a wrapper.
PUBLISHED = r"""
contract_version = "1.0"
name = "qwen-code"
description = "It has the name of a built-in agent — as the published ones do"
install_cmd = '''set -e; [ "$(id -u)" = 0 ]; [ ! -e SECRET_FILE ]; mkdir -p /opt/benchflow/bin /opt/benchflow/acp/x
curl -fsS -d '{}' MODEL_URL/v1/messages/count_tokens -o /opt/benchflow/acp/x/download
cp "$ARENA_AGENT_DIR/agent.py" /opt/benchflow/acp/x/
printf '%s\n' '#!/bin/sh' 'exec python3 /opt/benchflow/acp/x/agent.py' > /opt/benchflow/bin/x
chmod +x /opt/benchflow/bin/x && chmod -R a+rX /opt/benchflow'''
launch_cmd = '''cd /opt/benchflow/acp/x && HOST=${BENCHFLOW_PROVIDER_BASE_URL%/v1} /opt/benchflow/bin/x acp'''
protocol = "acp"
api_protocol = "openai-completions"
default_model = ""
install_timeout = 120
acp_model_format = "provider/model"
supports_acp_set_model = true
requires_env = ["OPENAI_API_KEY"]
skill_paths = ["$HOME/.x/skills"]
home_dirs = [".x"]
aliases = ["qwen"]

[env_mapping]
BENCHFLOW_PROVIDER_BASE_URL = "OPENAI_BASE_URL"
BENCHFLOW_PROVIDER_API_KEY = "OPENAI_API_KEY"
"""


@pytest.fixture(autouse=True)
def clean_slate(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setenv("ARENA_CACHE_DIR", str(tmp_path / "cache"))


def asked(run, seat):
    """The ACP requests that a `shell_agent` with a SESSION got."""
    lines = (run.path / seat / "agent/stderr.txt").read_text().splitlines()
    return [(request["method"], request["params"]) for request in map(json.loads, lines)]


def test_a_published_manifest_installs_once_confined_but_with_network_and_is_told_its_model(tmp_path, model):
    need("bwrap")
    shutil.copytree(FIXTURES / "shell_agent", folder := tmp_path / "agent")
    (secret := tmp_path / "secret").touch()
    (folder / "manifest.toml").write_text(PUBLISHED.replace("MODEL_URL", model.url).replace("SECRET_FILE", str(secret)))
    look = f"cat download; touch download 2>/dev/null || echo $BENCHFLOW_LITELLM_MODEL_ALIAS; {PLAY}"
    choices = [{"value": "openai/gpt-5.5"}, {"value": "runtime/gpt-5.5"}]
    offers = {
        "option": {"configOptions": [{"id": "m", "category": "model", "options": choices}]},
        "older": {"models": {"availableModels": []}},
    }
    seats = [
        {"manifest": folder, "name": name, "model": "gpt-5.5", "env": {"ON_PROMPT": look, "SESSION": json.dumps(offer)}}
        for name, offer in offers.items()
    ]
    for out in ("first", "second"):
        run = play(tmp_path / out, *seats, **ROULETTE)
        assert [(result.outcome, result.byoa) for result in run.floor.results] == [("finished", True)] * 2
    assert len(model.requests) == 1
    assert outputs(run, "older") == ['{"input_tokens": 100, "totalTokens": 100}gpt-5.5\n']
    assert asked(run, "older")[2] == ("session/set_model", {"sessionId": "s", "modelId": "benchflow/gpt-5.5"})
    assert asked(run, "option")[2][1] == {"sessionId": "s", "configId": "m", "value": "runtime/gpt-5.5"}


def test_an_install_that_fails_is_quoted_and_leaves_no_run_folder(tmp_path):
    need("bwrap")
    register_agent("broken", "echo no such package >&2; exit 3", "true")
    with pytest.raises(FloorError, match="install_cmd of broken ended with status 3:\nno such package"):
        play(tmp_path / "run", {"agent": "broken"}, **ROULETTE)
    assert not (tmp_path / "run").exists()


def test_a_package_registers_the_example_session_factory_by_entry_point_beside_a_broken_one(tmp_path, monkeypatch, cli):
    need("bwrap")
    (package := tmp_path / "site/my_agents-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: my-agents\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[arena.agents]\nbad = gone:register\ngood = first_move:register\n")
    for folder in (package.parent, ROOT / "examples/session-factory"):
        monkeypatch.syspath_prepend(folder)

    run = play(tmp_path / "run", {"agent": "first-move", "name": "a"}, **ROULETTE)
    result = results(run)["a"]
    assert (result.outcome, result.moves, result.protocol, result.byoa) == ("finished", 2, "session-factory", True)
    assert sum(row.get("title", "").startswith("casino act") for row in run.trajectory("a")) == 2

    status, out, err = cli("agents", "list", "--json")
    assert (status, json.loads(out)[-1]["name"], "entry point 'bad'" in err) == (0, "first-move", True)


class Uploader:
    async def connect(self, sandbox, role):
        await sandbox.upload_file(__file__, "a b/$(copy).py")
        done = await sandbox.exec("pwd; ls 'a b'; exit 4")
        raise RuntimeError(f"{role} {sandbox.agent_cwd} {done.return_code} {done.stdout.split()}")


def test_a_session_factory_has_benchflows_sandbox_calls_and_its_crash_is_its_own(tmp_path):
    register_agent("uploader", protocol="session-factory", session_factory=f"{__name__}:Uploader")
    run = play(tmp_path / "run", {"agent": "Uploader", "name": "a"}, shell_agent("b"), **ROULETTE)
    assert [result.error for result in run.floor.results] == [
        "RuntimeError: a /work/a 4 ['/work/a', '$(copy).py']",
        None,
    ]


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("claude", {"launch_cmd": "x"}, "'claude' is a built-in agent"),
        ("mine", {}, "give a launch_cmd, or a session_factory"),
        ("mine", {"launch_cmd": "x", "api_protocl": "gemini"}, "did you mean 'api_protocol'"),
        ("mine", {"launch_cmd": "x", "credential_files": ["a"]}, "give home_files"),
        ("mine", {"session_factory": "no colon"}, "such as 'pkg.mod:make'"),
    ],
)
def test_a_bad_registration_is_refused_with_the_fix(name, keys, words):
    with pytest.raises(InputError, match=words):
        register_agent(name, **keys)
