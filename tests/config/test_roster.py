import json
import re

import pytest

from tests.support import FIXTURES, ROOT, need

CLEAN = "agents:\n  - agent: bot\n    name: café\n    model: optimal\n  - agent: bot\n    count: 2\n"
MANIFEST = (FIXTURES / "shell_agent" / "manifest.toml").read_text()


@pytest.fixture
def dry_run(cli, tmp_path):
    def call(roster, *flags):
        (tmp_path / "roster.yaml").write_bytes(roster if isinstance(roster, bytes) else roster.encode())
        status, out, err = cli("run", "--agents", tmp_path / "roster.yaml", "--dry-run", "--sandbox", "none", *flags)
        return json.loads(out) if status == 0 else (status, err)

    return call


def test_default_ids_join_the_agent_and_the_last_part_of_its_model(dry_run, tmp_path):
    (tmp_path / "manifest.toml").write_text(MANIFEST)
    seats = dry_run("""agents:
      - {agent: claude, model: "anthropic/b c", count: 2}
      - {agent: bot}
      - {manifest: manifest.toml}
      - {agent: llm, model: gpt-5.5, name: solo}""")
    ids = ["claude-agent-acp-b-c-0", "claude-agent-acp-b-c-1", "bot-random", "shell-agent-model", "solo"]
    assert [seat["seat"] for seat in seats] == ids
    assert [seat["byoa"] for seat in seats] == [False, False, False, True, False]
    assert [seat["raw"] for seat in seats] == [True, True, False, False, True]


def test_an_entry_overrides_the_runs_effort(dry_run):
    roster = "agents: [{agent: llm, model: gpt-5.5, name: a}, {agent: llm, model: gpt-5.5, reasoning_effort: none}]"
    assert [seat["reasoning_effort"] for seat in dry_run(roster, "--reasoning-effort", "high")] == ["high", "none"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("é", "e\u0301").encode(),
        ("\n\n" + CLEAN.replace("\n", "\n\n")).encode(),
        CLEAN.replace("agent", "Agent").replace("bot", "BOT").replace("optimal", "Optimal").encode(),
        b"agents:\n  - &b {agent: bot, name: caf\xc3\xa9, model: optimal}\n  - {<<: *b, name: , model: , count: '2'}",
    ],
    ids=["bom", "crlf", "utf-16", "combining accent", "blank lines", "letter case", "merge key"],
)
def test_a_roster_as_people_save_it_reads_like_a_clean_one(dry_run, saved):
    assert dry_run(saved) == dry_run(CLEAN)
    assert dry_run(saved)[0]["seat"] == "café"


def test_words_that_yaml_would_type_stay_text(dry_run):
    seats = dry_run("agents: [{agent: bot, name: no, env: {A: 1, B: true}}, {agent: bot, name: 007}]")
    assert [seat["seat"] for seat in seats] == ["no", "007"]


BOMB = "a: &a [x, x]\n" + "".join(f"{chr(98 + n)}: &{chr(98 + n)} [{f'*{chr(97 + n)}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("roster", "line", "words"),
    [
        ("agents:\n  - agent: bot\ndrive: auto-loop", 3, "use --drive"),
        ("deadline_s: 5\nagents: [{agent: bot}]", 1, "use --deadline"),
        ("agents:\n  - agent: bot\n    modle: random", 3, "did you mean 'model'"),
        ("agents:\n  - agent: bot\n  - agent: cluade", 3, "did you mean 'claude'"),
        ("agents:\n  - agent: bot\n    model: optimum", 3, "did you mean 'optimal'"),
        ("agents:\n  - agent: bot\n    model: a\n    model: b", 4, "given twice"),
        ("agents:\n  - agent: bot\n    name: ../x", 3, "cannot be a seat's id"),
        ("agents:\n  - {agent: bot, name: Ann}\n  - {agent: bot, name: ann}", 3, "'Ann' is taken"),
        ("agents:\n  - agent: bot\n  - agent: bot", 3, "'bot-random' is taken"),
        ("agents:\n  - agent: bot\n    name: Floor.json", 3, "a file in the run folder"),
        ("agents:\n  - agent: bot\n    count: 0", 3, "count: must be greater"),
        ("agents:\n  - agent: bot\n    count: true", 3, "count: must be a valid integer"),
        ("agents:\n  - {agent: bot, manifest: m.toml}", 2, "exactly one of"),
        ("agents:\n  - agent: llm", 2, "needs a model"),
        ("agents:\n  - agent: llm\n    model: gpt-5.5\n    instructions: gone.md", 4, "gone.md: cannot be read"),
        ("agents:\n  - manifest: gone.toml", 2, "gone.toml: cannot be read"),
        ("agents: []", 1, "at least 1"),
        ("", 1, "starts with the line `agents:`"),
        ("agents:\n\t- agent: bot", 2, "spaces, not tabs"),
        (b"agents:\n  - name: caf\xe9", 2, "save the file as UTF-8"),
        (BOMB, 1, "what aliases repeat"),
    ],
)
def test_a_bad_roster_is_refused_with_its_line_and_the_fix(dry_run, roster, line, words):
    status, message = dry_run(roster)
    assert status == 2
    assert f"roster.yaml:{line}: " in message
    assert words in message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"1.0"', '"9.0"', "manifest.toml:1: contract_version: arena reads contract 1.x"),
        ("description", "descripton", "manifest.toml:3: unknown key 'descripton'; did you mean 'description'"),
        ('install_cmd = "true"', "", "the key 'install_cmd' is missing"),
        ('install_cmd = "true"', 'name = "again"', "manifest.toml:4: not valid TOML: a key is given twice"),
        ('install_cmd = "true"', 'install_cmd = ""\nrequires_env = ["HOME"]', "never reaches a seat"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_line(dry_run, tmp_path, old, new, words):
    (tmp_path / "manifest.toml").write_text(MANIFEST.replace(old, new))
    status, message = dry_run("agents: [{manifest: manifest.toml}]")
    assert status == 2
    assert words in message


SHIPPED = sorted(file for file in ROOT.glob("benchmarks/**/*.yaml") if file.parent.name != "suites")


@pytest.mark.parametrize("roster", SHIPPED, ids=lambda path: path.name)
def test_every_shipped_roster_passes_a_dry_run(cli, roster):
    need("bwrap")
    world = roster.parent.name if roster.parent.name in ("werewolf", "market") else "casino"
    status, out, err = cli("run", world, "--agents", roster, "--dry-run")
    assert status == 0, err
    assert json.loads(out)


def test_every_documented_roster_passes_a_dry_run(dry_run, tmp_path):
    pages = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    blocks = re.findall(r"```yaml\n(.*?)```", pages, re.S)
    rosters = [block for block in blocks if "agents:" in block and "suite:" not in block]
    assert rosters
    for roster in rosters:
        for key, name in re.findall(r"(instructions|manifest|files): \[?([^\s\]]+)", roster):  # the reader's own files
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(MANIFEST if key == "manifest" else "Play well.")
        assert isinstance(seats := dry_run(roster), list), seats
