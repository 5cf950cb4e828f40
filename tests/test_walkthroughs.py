"""The walk-throughs of the manual, followed as written, with the scripted model in place of the providers."""

import csv
import json
import re
import shlex
from collections import Counter

from arena import load_job, load_run
from arena.scripted.script import PLAY_TO_THE_END, follow_script
from tests.support import ROOT, arena, events, need, results


def follow(page, folder):
    """Save the page's files and run its commands, in order. Returns what each subcommand printed last."""
    printed = {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M):
        if language != "sh":
            save(block, folder)
            continue
        for line in block.splitlines():
            program, *words = shlex.split(line)
            assert program == "arena", line
            done = arena(*words, cwd=folder)
            assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
            printed[words[0]] = done.stdout
    return printed


def save(block, folder):
    """A block's first line names its file. In a file that exists, a function replaces that of the same name."""
    comment, code = block.split("\n", 1)
    if (path := folder / comment.removeprefix("# ")).exists() and not code.startswith("def "):
        assert path.read_text() == code  # the page shows what a command has written
    elif path.exists():
        function = re.search(rf"^{code.partition('(')[0]}\(.*\n(    .*\n)+", old := path.read_text(), re.M)[0]
        block = old.replace(function, code)
    path.write_text(block)


def test_compare_models(tmp_path, model):
    printed, four = follow("compare-models.md", tmp_path), ["sonnet", "haiku", "gpt", "gemini"]
    assert re.findall(r"^ok +(\w+) .* answered", printed["doctor"], re.M) == four
    rows = {row["agent"]: row for row in csv.DictReader((tmp_path / "comparison/leaderboard.csv").open())}
    assert {agent: (row["floors"], row["sets"]) for agent, row in rows.items()} == dict.fromkeys(
        [*four, "opus"], ("3", "3")
    )
    assert len({rows[agent]["skill"] for agent in four}) == 1  # the stand-ins play alike, and get the same cards
    assert float(rows["opus"]["skill"]) < 0
    assert "gemini and gpt cannot be told apart" in printed["tournament"]
    assert printed["review"].startswith("Verdict: mergeable")
    assert [cell.seats for cell in load_job(tmp_path / "comparison").record.floors[12:]] == [["opus"]] * 3
    page = (tmp_path / "paper/report.html").read_text()
    assert all(agent in page for agent in rows)
    assert model.refusals == []


def test_write_a_world(tmp_path, model):
    printed = follow("write-a-world.md", tmp_path)
    assert printed["worlds"].startswith("ok: ") and printed["verify"].startswith("Verified")
    assert len((tmp_path / "spy/world.py").read_text().splitlines()) <= 60
    assert sorted(load_run(tmp_path / "bots").floor.reward.values()) in ([0, 0, 0, 1], [0, 1, 1, 1])
    job = load_job(tmp_path / "match")
    rounds = {row["agent"]: {role["role"]: role["rounds"] for role in row["roles"]} for row in job.leaderboard}
    assert rounds == {"llm-gpt-5.5": {"spy": 3, "citizen": 9}, "bot-random": {"spy": 1, "citizen": 3}}
    assert re.search(r"as citizen +as spy", printed["tournament"])
    assert {(row["illegal_moves"], row["errors"]) for row in job.leaderboard} == {(0, 0)}
    told = json.dumps([request.body for request in model.requests])
    assert "One player is secretly the spy" in told and "bot-random" not in told and "llm-gpt" not in told


def test_the_kits_own_example_is_a_sound_world(tmp_path, cli):
    [block] = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/world-kit.md").read_text(), re.S | re.M)
    save(block, tmp_path)
    status, printed, _ = cli("worlds", "check", tmp_path / "nim.py", "--floors", 8)
    assert (status, printed[:4]) == (0, "ok: "), printed


def test_bring_your_agent(tmp_path, model):
    need("bwrap")
    orders = {"role": "user", "content": PLAY_TO_THE_END}  # the stand-in cannot work out how to play from the prompt
    model.script = lambda messages, tools: follow_script([orders, *messages], tools)
    printed = follow("bring-your-agent.md", tmp_path)
    assert re.search(r"^ok +play ", printed["agents"], re.M)
    run = load_run(tmp_path / "trial")
    assert {seat: (result.outcome, result.llm_calls > 0) for seat, result in results(run).items()} == {
        "by-rule": ("finished", False),
        "by-model": ("finished", True),
    }
    assert [skill.rounds for skill in run.floor.skill.values()] == [10, 10]
    moves = Counter((event.actor, event.payload["action"]["verb"]) for event in events(run, "action_applied"))
    assert moves["by-rule", "hit"] and moves["by-rule", "stand"]  # the unchanged agent never stands
    assert run.trajectory("by-model", "llm")
