"""Real agent programs, from their sandboxes, against the scripted model."""

import json

from arena import load_run
from arena.scripted.render import TOKENS_IN, TOKENS_OUT
from tests.support import KEY, arena, bot, events, need, results, shell_agent, write_roster

PLAY_WITH_CASINO = (
    "SCRIPT_RUN: until casino observe --wait 20 > turn.json; grep -q '\"done\": true' turn.json; do "
    'python3 -c \'import json, subprocess; t = json.load(open("turn.json")); '
    't["legal_actions"] and subprocess.run(["casino", "act", t["request_id"], json.dumps(t["legal_actions"][0])])\'; '
    "done; env"
)


def test_claude_code_plays_beside_bots_an_llm_and_a_manifest_agent(tmp_path, model):
    need("npm")
    (tmp_path / "style.md").write_text("Never split tens.")
    roster = write_roster(
        tmp_path,
        {"agent": "claude", "name": "claude", "model": "claude-sonnet-4-5", "instructions": "style.md"},
        {"agent": "llm", "name": "llm", "model": "openai/gpt-5.5", "reasoning_effort": "high"},
        shell_agent("manifest"),
        bot("optimal", count=2),
    )
    flags = (
        "--game",
        "six-deck-blackjack-s17",
        "--hands",
        3,
        "--reasoning-effort",
        "low",
        "--prompt",
        PLAY_WITH_CASINO,
    )
    done = arena("run", "casino", "--agents", roster, *flags, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr

    run = load_run(tmp_path / "run")
    assert {result.outcome for result in run.floor.results} == {"finished"}
    for seat in results(run):
        assert sum(seat in event.payload["net"] for event in events(run, "round_settled")) == 3
        assert any(row["type"] == "tool_call" for row in run.trajectory(seat))
    assert any("casino observe" in row.get("command", "") for row in run.trajectory("claude"))

    for seat, route in (("claude", "/v1/messages"), ("llm", "/v1/chat/completions")):
        received = [request for request in model.requests if request.path == route]
        assert [row["request"]["body"] for row in run.trajectory(seat, "llm")] and len(received) >= 2
        assert results(run)[seat].llm_calls == len(list(run.trajectory(seat, "llm"))) == len(received)
        assert results(run)[seat].total_tokens == len(received) * (TOKENS_IN + TOKENS_OUT)
        assert results(run)[seat].cost_usd > 0
        assert all(KEY in json.dumps(request.headers) for request in received)
    bodies = {request.path: request.body for request in sorted(model.requests, key=lambda r: len(str(r.body)))}
    assert "Never split tens." in json.dumps(bodies["/v1/messages"])
    assert bodies["/v1/messages"]["output_config"]["effort"] == "low"
    assert bodies["/v1/chat/completions"]["reasoning_effort"] == "high"

    written = "".join(path.read_text() for path in run.path.rglob("*") if path.is_file())
    assert "ANTHROPIC_AUTH_TOKEN=arena-" in written
    assert KEY not in written + done.stdout + done.stderr
