"""`arena agents`, on the scaffolded agent. tests/test_real_agents.py has the real ones."""

import json

import pytest

from arena.agents.registry import find_agent
from tests.support import need, play


@pytest.fixture
def manifest(cli, tmp_path, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("ARENA_CACHE_DIR", str(tmp_path / "cache"))
    assert cli("agents", "new", tmp_path / "mine")[0] == 0
    return tmp_path / "mine/manifest.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_list_has_every_agent_with_what_it_was_run_against(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE_DIR", str(tmp_path))
    rows = {row["name"]: row for row in json.loads(cli("agents", "list", "--json")[1])}
    assert {name for name, row in rows.items() if row["installed"]} == {"bot", "human", "llm", "oracle"}
    assert [name for name, row in rows.items() if row["tested"] != find_agent(name).tested] == []
    status, table, _ = cli("agents", "list")
    assert (status, [name for name in rows if name not in table]) == (0, [])
    aliases = {"claude": "claude-agent-acp", "codex": "codex-acp", "pi": "pi-acp", "oh": "openhands"}
    aliases |= dict.fromkeys(("mini", "minisweagent", "mini-swe-agent"), "mini-swe")
    assert {alias: find_agent(alias).name for alias in aliases} == aliases


def test_install_fills_the_cache_once(cli, manifest, tmp_path):
    edit(manifest, 'install_cmd = "true"', 'install_cmd = "echo hello > $ARENA_INSTALL_DIR/made"')
    (status, out, said), again = (cli("agents", "install", manifest, "--json") for _ in range(2))
    assert (status, "Installing mine" in said, again) == (0, True, (0, out, ""))
    assert (tmp_path / "cache" / json.loads(out)["mine"] / "made").read_text() == "hello\n"


def test_a_new_agent_plays_at_once_without_a_model_and_passes_its_check_with_one(cli, manifest, tmp_path):
    (result,) = play(tmp_path / "run", {"manifest": manifest}, game="european-roulette", hands=2).floor.results
    assert (result.agent, result.outcome, result.moves) == ("mine", "finished", 2)
    status, out, _ = cli("agents", "check", manifest.parent, "--json")
    assert (status, {finding["verdict"] for finding in json.loads(out)["findings"]}) == (0, {"ok"})


@pytest.mark.parametrize(
    ("file", "old", "new", "step", "words"),
    [
        ("manifest.toml", '"true"', '"echo no wheel; exit 1"', "install", "no wheel"),
        ("manifest.toml", "exec python3", "exec pyhton3", "start", "pyhton3: not found"),
        ("manifest.toml", '"OPENAI_BASE_URL"', '"OTHER_URL"', "model", "[env_mapping]"),
        ("agent.py", '"name": "bash"', '"name": "poke"', "play", "shell tool"),
    ],
)
def test_check_names_the_step_that_fails(cli, manifest, file, old, new, step, words):
    edit(manifest.with_name(file), old, new)
    status, out, _ = cli("agents", "check", manifest)
    assert status == 1
    assert out.partition("failed")[2].split()[0] == step
    assert words in out


def test_parity_holds_and_names_what_it_deems_neutral(cli, manifest):
    status, out, _ = cli("agents", "parity", manifest)
    assert (status, out.count(": the same"), "neutral: ids of calls" in out) == (0, 2, True), out


def test_parity_fails_for_an_agent_that_acts_otherwise_on_a_floor(cli, manifest):
    aware = '"tools": tools, "temperature": int(key.startswith("arena-"))}'
    edit(manifest.with_name("agent.py"), '"tools": tools}', aware)
    status, out, _ = cli("agents", "parity", manifest)
    assert (status, "requests[0].body.temperature\n    bare:  0\n    floor: 1" in out) == (1, True), out


def test_two_runs_that_did_nothing_are_no_parity(cli, manifest):
    edit(manifest.with_name("agent.py"), '"name": "bash"', '"name": "poke"')
    status, out, _ = cli("agents", "parity", manifest)
    assert (status, "not done" in out) == (1, True)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("new", "mine"), "nothing is overwritten"),
        (("new", "a b"), "cannot be an agent's name"),
        (("install", "cluade"), "did you mean 'claude'"),
        (("check", "bot"), "part of arena"),
        (("check", "gone.toml"), "gone.toml: cannot be read"),
        (("check", "mine", "--env", "A"), "--env takes NAME=VALUE"),
        (("parity", "llm"), "parity is for ACP agents"),
        (("parity", "mine", "--sandbox", "locl"), "did you mean 'local'"),
    ],
)
def test_bad_input_is_refused_with_the_fix(cli, manifest, monkeypatch, args, words):
    monkeypatch.chdir(manifest.parent.parent)
    status, _, message = cli("agents", *args)
    assert (status, words in " ".join(message.split())) == (2, True), message
