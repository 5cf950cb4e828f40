"""Real agent programs, from their sandboxes, against the scripted model."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from arena import load_run, rl_rows
from arena.authoring import parity
from arena.authoring.trial import find_subject
from arena.scripted.render import TOKENS_IN, TOKENS_OUT
from arena.scripted.script import PLAY_TO_THE_END
from arena.scripted.server import ScriptedModel
from arena.services.proxy.server import Proxy
from tests.support import KEY, ROOT, arena, bot, events, family, need, play, results, start, until, write_roster

BLACKJACK = ("--game", "six-deck-blackjack-s17", "--hands", 2)
OTHERS = ("gemini", "opencode", "qwen", "pi", "mini", "deepagents", "openhands", str(ROOT / "examples/ai-sdk-agent"))
SEARCH = "grep -rahoE 'sk-made-up-[a-z0-9-]+' /proc/[0-9]*/environ /etc /arena /tmp /work $HOME"


def ray_logs(driver):
    """Open files, since Ray's folder is removed with the run."""
    folders = set()
    for process in family(driver):
        with suppress(psutil.Error):
            folders |= {arg.partition("=")[2] for arg in process.cmdline() if arg.startswith("--log_dir=")}
    return [path.open(errors="replace") for folder in folders for path in Path(folder).rglob("*") if path.is_file()]


@pytest.mark.timeout(900)
def test_claude_code_and_codex_play_on_their_own_apis_and_through_translation_and_no_key_leaks(tmp_path, model):
    need("bwrap")
    (tmp_path / "style.md").write_text("Never split tens.")
    own = {"instructions": "style.md", "env": {"BAIT": "sk-made-up-bait"}}
    with ScriptedModel(apis=["openai-completions"]) as chat_only:
        translated = {"model": "hosted_vllm/chat-only", "api_base": chat_only.url, "api_key_env": "OPENAI_API_KEY"}
        seats = {
            "claude": {"agent": "claude", "model": "claude-sonnet-5-5", **own},
            "codex": {"agent": "codex", "model": "gpt-5.5", **own},
            "claude-on-chat": {"agent": "claude", **translated, **own},
            "codex-on-chat": {"agent": "codex", **translated, **own},
            "llm": {"agent": "llm", "model": "openai/gpt-5.2", "reasoning_effort": "high"},
        }
        write_roster(tmp_path, *({"name": name, **entry} for name, entry in seats.items()), bot("optimal"))
        flags = ("--reasoning-effort", "low", "--seats-per-actor", 6, "--turn-timeout", 600, "--out", "run")
        prompt = f"SCRIPT_RUN: {SEARCH} | sort -u; env\n{PLAY_TO_THE_END}"
        driver = start("run", "--agents", "roster.yaml", *BLACKJACK, *flags, "--prompt", prompt, cwd=tmp_path)
        until(lambda: model.requests or driver.poll() is not None, "the first model call", timeout=800)
        logs = ray_logs(driver)
        printed = "".join(driver.communicate())
    assert driver.returncode == 0, printed

    run = load_run(tmp_path / "run")
    assert {(result.outcome, result.timeouts) for result in run.floor.results} == {("finished", 0)}, printed
    assert not model.refusals
    received = [*model.requests, *chat_only.requests]
    assert sum(result.llm_calls for result in run.floor.results) == len(received)
    assert all(KEY in json.dumps(request.headers) for request in received)
    for seat in seats:
        calls = list(run.trajectory(seat, "llm"))
        answered = [call for call in calls if not call["metadata"]["aborted"]]
        assert sum(seat in event.payload["net"] for event in events(run, "round_settled")) == 2
        assert results(run)[seat].total_tokens >= len(answered) * (TOKENS_IN + TOKENS_OUT) > 0
        assert {call["metadata"]["translated"] for call in calls} == {seat.endswith("on-chat")}
        assert bool(results(run)[seat].cost_usd) != seat.endswith("on-chat")
        if seat != "llm":
            assert any("casino observe" in row.get("command", "") for row in run.trajectory(seat))
            assert any(row["type"] == "agent_thought" for row in run.trajectory(seat))
            told = json.dumps([call["request"] for call in calls])
            assert ("Never split tens." in told, "sk-made-up-bait\\n" in told, "=arena-" in told) == (True,) * 3

    bodies = {request.path: request.body for request in sorted(model.requests, key=lambda r: len(str(r.body)))}
    assert bodies["/v1/messages"]["output_config"]["effort"] == bodies["/v1/responses"]["reasoning"]["effort"] == "low"
    assert bodies["/v1/chat/completions"]["reasoning_effort"] == "high"
    assert {(request.path, request.body["model"]) for request in chat_only.requests} == {
        ("/v1/chat/completions", "chat-only")
    }

    written = "".join(path.read_text() for path in run.path.rglob("*") if path.is_file())
    logged = "".join(log.read() for log in logs)
    assert "ProxyActor" in logged
    assert KEY not in written + logged + printed


@pytest.mark.timeout(900)
@pytest.mark.parametrize("agent", ["claude", "codex", *(pytest.param(name, marks=pytest.mark.slow) for name in OTHERS)])
def test_parity_holds(cli, agent):
    need("bwrap")
    status, out, _ = cli("agents", "parity", agent)
    assert (status, out.count(": the same")) == (0, 2), out


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("agent", "field"), [("claude", "thinking"), pytest.param("codex", "reasoning", marks=pytest.mark.slow)]
)
def test_parity_fails_when_the_proxy_drops_thinking(cli, monkeypatch, agent, field):
    need("bwrap")
    prepare = Proxy._prepare

    def lossy(*args):
        (call := prepare(*args)).body.pop(field, None)
        return call

    monkeypatch.setattr(Proxy, "_prepare", lossy)
    monkeypatch.setattr(parity, "TASKS", parity.TASKS[:1])
    status, out, _ = cli("agents", "parity", agent, "--json")
    places = {found["place"] for found in json.loads(out)["tasks"][0]["differences"] if not found["neutral"]}
    assert (status, {place.rpartition(".")[2] for place in places}) == (1, {field}), places


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["gemini", "opencode"])
def test_a_real_agent_plays_through_mcp_with_no_command(tmp_path, model, agent):
    entry = {**find_subject(agent, None, {}, "local", print).entry, "mcp": True}
    run = play(tmp_path, entry, game="european-roulette", hands=2, deadline=300)
    (result,) = run.floor.results
    assert not any("command" in row for row in run.trajectory(result.seat))
    assert (result.outcome, result.moves) == ("finished", 2)


ON_A_LOGIN = """
import os, sys
from arena.scripted.script import PLAY_TO_THE_END
from arena.scripted.server import ScriptedModel
from tests.support import play

with ScriptedModel() as model:
    os.environ["ANTHROPIC_BASE_URL"] = model.url
    seat = {"agent": "claude", "model": "claude-sonnet-5-5"}
    play(sys.argv[1], seat, game="european-roulette", hands=2, prompt=PLAY_TO_THE_END)
print(*{request.headers["authorization"] for request in model.requests})
"""


@pytest.mark.slow
def test_claude_code_takes_its_login_straight_to_the_provider(tmp_path, cli):
    assert cli("agents", "install", "claude")[0] == 0
    login = {"accessToken": "made-up-access-token", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    (tmp_path / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    # Such a seat has the host's network, so the host here is a namespace with only loopback.
    inside = ("-rn", "sh", "-c", f'{need("ip")} link set lo up; exec "$@"', "sh", sys.executable, "-c", ON_A_LOGIN)
    done = arena(*inside, tmp_path / "run", cwd=ROOT, env={"CLAUDE_CONFIG_DIR": str(tmp_path)}, command=need("unshare"))
    assert done.stdout.splitlines()[-1:] == ["Bearer made-up-access-token"], done.stderr
    (result,) = load_run(tmp_path / "run").floor.results
    assert (result.outcome, result.moves, result.subscription, result.llm_calls) == ("finished", 2, True, 0)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--chat-only"]])
def test_every_agent_plays_on_one_floor(tmp_path, flags):
    done = arena("-m", "arena.benchmarks.agents.floor", *flags, cwd=tmp_path, command=sys.executable)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.timeout(900)
def test_claude_codes_title_and_summary_are_marked_as_side_calls_in_training_rows(tmp_path, model):
    need("bwrap")
    seat = {"agent": "claude", "name": "a", "model": "claude-sonnet-5-5"}
    seat["env"] = {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "0.001"}  # it asks for a summary at once
    run = play(tmp_path, seat, game="european-roulette", hands=2, prompt=f"SCRIPT_RUN: true\n{PLAY_TO_THE_END}")
    calls = list(run.trajectory("a", "llm"))
    marks = {"title": "naming a coding session", "summary": "create a detailed summary"}
    kinds = [next((kind for kind, mark in marks.items() if mark in str(call["request"])), "play") for call in calls]
    assert ({*kinds}, {call["metadata"]["request_model"] for call in calls}) == ({*marks, "play"}, {seat["model"]})
    purposes = ["agent" if kind == "play" else "side" for kind in kinds]
    assert [call["metadata"]["call_purpose"] for call in calls] == purposes

    rows = list(rl_rows(run.path))
    assert {(row["call_purpose"], purposes[call]) for row in rows for call in row["calls"]} == {
        ("agent", "agent"),
        ("side", "side"),
    }
    assert {row["call_purpose"] for row in rows if row["moves"]} == {"agent"}
    steps = [step["extras"] for step in json.loads((run.path / "results.jsonl").read_text())["trajectory"]]
    assert [step["call_purpose"] for step in steps] == [purposes[step["exchange_index"]] for step in steps]

    # As the first release recorded them.
    log = run.path / "a/trajectory/llm_trajectory.jsonl"
    log.write_text(log.read_text().replace('"call_purpose": "side"', '"call_purpose": "agent"'))
    assert list(rl_rows(run.path)) == rows
