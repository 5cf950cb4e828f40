"""ACP's `initialize` and `authenticate`, held to the SDK's own schema."""

import json

from acp.schema import InitializeRequest

from tests.support import play, results, shell_agent

BROWSER, KEY = {"id": "oauth", "name": "Log in"}, {"id": "token", "name": "Use an API key"}
TERMINAL = {"id": "paste-key", "name": "Paste a key", "type": "terminal"}


def seat(name, login=None, **hello):
    return shell_agent(name, env={"SESSION": json.dumps(hello), **({"LOGIN": login} if login else {})})


def test_arena_names_itself_logs_in_only_when_asked_and_refuses_a_later_protocol(tmp_path):
    playing = [
        seat("plain", authMethods=[KEY]),
        seat("dated", protocolVersion="2025-01-01"),
        seat("keyed", "token", authMethods=[TERMINAL, BROWSER, KEY]),
    ]
    failing = {
        "speaks version 2 of ACP": seat("later", protocolVersion=2),
        "no way that takes a key (it offers paste-key)": seat("personal", "paste-key", authMethods=[TERMINAL]),
        "Authentication required": seat("refused", "another", authMethods=[BROWSER]),
    }
    run = play(tmp_path, *playing, *failing.values(), game="european-roulette", hands=1)
    assert [results(run)[entry["name"]].outcome for entry in playing] == ["finished"] * 3
    for said, entry in failing.items():
        assert said in results(run)[entry["name"]].error
    asked = [json.loads(line) for line in (tmp_path / "plain/agent/stderr.txt").read_text().splitlines()]
    assert [request["method"] for request in asked] == ["initialize", "session/new"]
    assert InitializeRequest.model_validate(asked[0]["params"]).client_info.name == "arena"
