"""Seats that play on the user's login. The logins are made up, and the provider is the scripted model."""

import json
import socket
import sys
import tomllib

import psutil
import pytest

from arena import register_agent
from arena.agents import registry
from arena.agents.registry import find_agent
from arena.cli.closing import print_closing
from arena.review.pack import review
from tests.support import FIXTURES, PLAY, counter_service, need, outputs, play, results, shell_agent, write_roster

TOKEN = "made-up-oauth-token-0123456789"
LOGINS = {
    "claude": (".claude/.credentials.json", {"claudeAiOauth": {"accessToken": TOKEN}, "mcpOAuth": "another-login"}),
    "codex": (".codex/auth.json", {"tokens": {"access_token": TOKEN}, "OPENAI_API_KEY": "another-login"}),
    "gemini": (".gemini/oauth_creds.json", {"refresh_token": TOKEN}),
}
MODELS = {"claude": "claude-sonnet-5-5", "codex": "gpt-5.5", "gemini": "gemini-3.8-flash"}


@pytest.fixture
def log_in(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)

    def write(agent, text=None):
        file, stored = LOGINS[agent]
        (path := tmp_path / "home" / file).parent.mkdir(parents=True)
        path.write_text(json.dumps(stored) if text is None else text)

    return write


@pytest.fixture
def on_a_plan(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    home_files = {name: (FIXTURES / "shell_agent" / name).read_text() for name in ("agent.py", "play.py")}
    register_agent(
        "on-a-plan",
        launch_cmd='ARENA_AGENT_DIR=$HOME exec python3 "$HOME/agent.py"',
        home_files=home_files,
        subscription=find_agent("claude").subscription,
    )


@pytest.fixture
def dry_run(cli, tmp_path):
    def call(agent, *flags, **entry):
        need("bwrap")
        roster = write_roster(tmp_path, {"agent": agent, "name": "a", "model": MODELS[agent], **entry})
        status, out, err = cli("run", "--agents", roster, "--dry-run", *flags)
        seat = json.loads(out)[0] if status == 0 else {}
        return tuple(seat.get(key) for key in ("subscription", "raw", "network")), " ".join(err.split())

    return call


@pytest.mark.parametrize("agent", LOGINS)
def test_a_login_and_no_key_make_a_subscription_seat_and_its_network_is_stated(log_in, dry_run, agent):
    assert "a needs a key" in dry_run(agent)[1]
    log_in(agent)
    seat, said = dry_run(agent)
    assert (seat, "a plays on your login: it can reach the network" in said) == ((True, False, "public"), True)


def test_a_key_comes_before_a_login(log_in, dry_run, model):
    log_in("claude")
    assert dry_run("claude") == ((False, True, "none"), "")


@pytest.mark.parametrize("text", ['{"OPENAI_API_KEY": "sk-1"}', '{"tokens": null}', "", "[1]"])
def test_a_file_without_a_login_is_none(log_in, dry_run, text):
    log_in("codex", text)
    assert dry_run("codex") == ((False, True, "none"), "warning: a needs a key; set OPENAI_API_KEY in the environment")


def test_a_login_serves_only_its_own_providers_models(log_in, dry_run):
    log_in("claude")
    assert "set OPENAI_API_KEY" in dry_run("claude", model="gpt-5.5")[1]


@pytest.mark.parametrize(
    "flags", [("--usage-tracking", "required"), ("--budget-usd", 1), ("--reasoning-effort", "low")]
)
def test_what_only_a_proxy_can_do_is_refused_on_a_login(log_in, dry_run, flags):
    log_in("gemini")
    assert "would play on your login, which has none; set GEMINI_API_KEY" in dry_run("gemini", *flags)[1]


def test_only_that_seat_gets_the_login_and_the_network_and_no_record_keeps_the_token(
    tmp_path, log_in, on_a_plan, model, monkeypatch, capsys
):
    log_in("claude")
    log_in("codex")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    look = f"cat ~/.c*/.credentials.json ~/.c*/auth.json; curl -sd '{{}}' {model.url}/v1/messages/count_tokens; {PLAY}"
    run = play(
        tmp_path / "run",
        {"agent": "on-a-plan", "name": "plan", "model": "claude-sonnet-5-5", "env": {"ON_PROMPT": look}},
        shell_agent("other", look),
        game="european-roulette",
        hands=1,
    )
    (own,), (other,) = outputs(run, "plan"), outputs(run, "other")
    assert own.startswith('{"claudeAiOauth": {"accessToken": "[login]"}}{"input_tokens"')
    assert ("claudeAiOauth" in other, "another-login" in own + other, len(model.requests)) == (False, False, 1)
    seat = results(run)["plan"]
    assert (seat.outcome, seat.subscription, seat.network, seat.cost_usd) == ("finished", True, "public", None)
    assert not list(run.trajectory("plan", "llm"))
    assert not [path for path in run.path.rglob("*") if path.is_file() and TOKEN in path.read_text()]
    assert review([run.path], (), 0).verdict == "mergeable"
    print_closing(run)
    assert "plan plays on your login" in capsys.readouterr().out


def test_a_seat_on_a_login_cannot_call_an_outside_service_whose_programs_still_reach_each_other(
    tmp_path, log_in, on_a_plan
):
    need("bwrap")
    log_in("claude")
    manifest = counter_service(tmp_path)
    port = tomllib.loads(manifest.read_text())["environment"]["services"][0]["port"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        second = probe.getsockname()[1]
    standings = "curl -sf -o /dev/null -w '%{{http_code}} ' http://127.0.0.1:{}/_admin/standings".format
    command = json.dumps(f"{standings(port)} && exec {sys.executable} service.py {second}")
    counter = manifest.read_text()
    manifest.write_text(f'{counter}[[environment.services]]\nname = "second"\ncommand = {command}\nport = {second}\n')
    look = f"{standings(port)}; {standings(second)}; {PLAY}"
    seat = {"agent": "on-a-plan", "name": "plan", "model": "claude-sonnet-5-5", "env": {"ON_PROMPT": look}}
    run = play(tmp_path / "run", seat, environment_manifest=manifest, service="counter")
    assert (run.floor.state, results(run)["plan"].moves, run.floor.reward) == ("finished", 3, {"plan": 3})
    assert (outputs(run, "plan"), (run.path / "service.log").read_text()) == (["000 000 "], "200 ")
    assert not [process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(tmp_path)]

    manifest.write_text(counter)
    (tmp_path / "service.py").write_text("raise SystemExit('no database')")
    error = play(tmp_path / "failed", seat, environment_manifest=manifest).floor.error
    assert ("no database" in error, "it has no network, since a seat plays on your login" in error) == (True, True)
