"""Branches, and the rows that `arena export` makes of them."""

import csv
import json

import pytest

from arena import rl_rows
from arena.model_apis import APIS
from arena.ranking.job_summary import write_job_summaries
from arena.records.branches import Transcript, find_branches
from arena.records.exchanges import read_exchanges
from arena.records.job import Cell, JobRecord
from arena.scripted import server
from arena.scripted.render import RENDERERS
from arena.scripted.script import Reply, follow_script
from tests.support import bot, events, llm, play


def row(path, request, response, **facts):
    return {
        "request": {"timestamp": "2026-01-01T00:00:00+00:00", "path": path, "body": request},
        "response": {"body": response},
        "metadata": {"call_type": "completion", **facts},
    }


def chat(said, answer, prompt_ids=None, completion_ids=(), **facts):
    """Capital letters are the assistant's messages."""
    messages = [{"role": "assistant" if text.isupper() else "user", "content": text} for text in said]
    logprobs = [-token / 10 for token in completion_ids]
    tokens = {"prompt_ids": prompt_ids, "completion_ids": list(completion_ids), "completion_logprobs": logprobs}
    response = {"choices": [{"message": {"content": answer}}]}
    return row("/v1/chat/completions", {"messages": messages}, response, tokens=tokens, **facts)


def calls_of(*rows, **how):
    return [[call.row for call in branch.calls] for branch in find_branches(read_exchanges(rows), **how)]


def test_side_calls_forks_and_shortened_histories_start_branches_and_failed_calls_join_none():
    rows = [chat("a", "B\n"), chat("t", "T"), chat("aBc", "X", error="HTTP 500"), chat("aBc", "D")]
    rows += [chat("aBe", "F"), chat("aBcDg", "H"), chat("gHi", "J")]
    assert calls_of(*rows) == [[0, 3, 5], [1], [4], [6]]


def test_a_side_call_joins_no_branch_of_the_seats_own_even_when_it_extends_one():
    assert calls_of(chat("a", "B"), chat("aBs", "S", call_purpose="side"), chat("aBc", "D")) == [[0, 2], [1]]


def test_tokens_are_joined_only_while_each_prompt_extends_what_was_sampled():
    rows = [chat("a", "B", [1, 2], [3]), chat("aBc", "D", [1, 2, 3, 4], [5, 6]), chat("aBcDe", "F", [1, 2, 3, 9], [7])]
    branches = find_branches(read_exchanges(rows))
    assert [[[*call.tokens] for call in branch.calls] for branch in branches] == [[[2], [4, 5]], [[4]]]
    first, second = (Transcript.of(branch, rows) for branch in branches)
    assert (first.token_ids, second.token_ids) == ([1, 2, 3, 4, 5, 6], [1, 2, 3, 9, 7])
    assert first.logprobs == [0, 0, -0.3, 0, -0.5, -0.6]
    assert calls_of(*rows, by_tokens=False) == [[0, 1, 2]]


@pytest.mark.parametrize("api", APIS)
def test_a_conversation_in_any_api_is_one_branch_of_chat_messages(api):
    first, last = (RENDERERS[api](reply, "m") for reply in (Reply("Hm.", [("look", {"at": 1})], "why"), Reply("Done.")))
    asked = {"role": "user", "content": "Go"}
    if api == "gemini":
        result = {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": {"seen": 1}}}]}
        key, turns = (
            "contents",
            [{"role": "user", "parts": [{"text": "Go"}]}, first["candidates"][0]["content"], result],
        )
    elif api == "openai-responses":
        result = {"type": "function_call_output", "call_id": first["output"][-1]["call_id"], "output": "seen"}
        key, turns = "input", [asked, *first["output"], result]
    else:
        key, turns = "messages", [asked, *APIS[api].follow_up(first, "seen")]
    rows = [row(APIS[api].route, {key: turns[:1]}, first), row(APIS[api].route, {key: turns}, last)]
    (branch,) = find_branches(read_exchanges(rows))
    messages = Transcript.of(branch, rows).messages
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant"]
    assert messages[1]["tool_calls"][0]["id"] == messages[2]["tool_call_id"]
    assert ([call.message for call in branch.calls], messages[3]["content"]) == ([1, 3], "Done.")


def export(cli, source, format, out):
    status, said, problem = cli("export", source, "--format", format, "--out", out, "--json")
    assert status == 0, problem
    return json.loads(said)


def test_rows_carry_the_role_the_scores_and_each_moves_regret(tmp_path, model, cli):
    def script(messages, tools):
        return Reply(status=400) if "You are broken" in messages[1]["content"] else follow_script(messages, tools)

    model.script = script
    seats = (llm("policy", "claude-sonnet-5-5"), llm("frozen", trainable=False), llm("broken"), bot())
    run = play(tmp_path / "run", *seats, game="infinite-deck-blackjack", hands=40, seed=1)
    told = export(cli, run.path, "rl", tmp_path / "rl.jsonl")
    assert told["left_out"] == {"not_trainable": 1, "agent_error": 1, "no_model_calls": 1}
    rows = [json.loads(line) for line in (tmp_path / "rl.jsonl").read_text().splitlines()]
    assert rows == list(rl_rows(run.path))
    assert told["count"] == len(rows) > 1, "the history is long enough to be shortened"
    scores = ("policy", run.floor.reward["policy"], run.floor.skill["policy"].value, None)
    assert {(row["role"], row["reward"], row["skill"], row["token_ids"]) for row in rows} == {scores}

    made = [event.seq for event in events(run, "action_applied") if event.actor == "policy"]
    assert [move["seq"] for row in rows for move in row["moves"]] == made
    for row in rows:
        assert [move["message"] for move in row["moves"]] == [n for n, own in enumerate(row["message_mask"]) if own]
        for move in row["moves"]:
            said = json.loads(row["messages"][move["message"]]["tool_calls"][0]["function"]["arguments"])
            assert said | {"args": {"amount": 10} if said["verb"] == "bet" else {}} == move["action"]
    findings = map(json.loads, (run.path / "skill.jsonl").read_text().splitlines())
    regret = sum(finding.get("regret", 0) for finding in findings if finding["seat"] == "policy")
    assert sum(move["regret"] or 0 for row in rows for move in row["moves"]) == pytest.approx(regret) != 0

    export(cli, run.path, "sft", tmp_path / "sft.jsonl")
    chats = [json.loads(line) for line in (tmp_path / "sft.jsonl").read_text().splitlines()]
    weights = [m.get("weight", 1) for chat in chats for m in chat["messages"] if m["role"] == "assistant"]
    assert sum(weights) == len(made) == len(weights)
    assert chats[0]["tools"][0]["function"]["name"] == "move"


def test_a_providers_token_ids_reach_the_rows(tmp_path, model, monkeypatch):
    def render(reply, name):
        response = RENDERERS["openai-completions"](reply, name)
        response["choices"][0] |= {"token_ids": [7], "logprobs": {"content": [{"token": "x", "logprob": -0.5}]}}
        return response | {"prompt_token_ids": [1, 7] * (len(model.requests) - 1) + [1]}

    monkeypatch.setattr(server, "RENDERERS", {"openai-completions": render})
    play(tmp_path, llm("a", "m", api_base=f"{model.url}/v1", logprobs=True), game="european-roulette", hands=2)
    (row,) = rl_rows(tmp_path)
    assert (row["token_ids"], row["loss_mask"], row["logprobs"]) == ([1, 7, 1, 7], [0, 1, 0, 1], [0, -0.5, 0, -0.5])
    assert [(row["token_ids"], row["loss_mask"], row["logprobs"]) for row in rl_rows(tmp_path, per="move")] == [
        ([1, 7], [0, 1], [0, -0.5]),
        ([1, 7, 1, 7], [0, 0, 0, 1], [0, 0, 0, -0.5]),
    ]


@pytest.mark.parametrize("per", ["hand", "move"])
def test_a_row_for_each_hand_or_move_trains_on_its_own_replies_with_its_own_rewards(tmp_path, model, cli, per):
    run = play(
        tmp_path / "run", llm(memory_tokens=100_000), benchmark="casino-house", game="leduc-poker", hands=12, seed=1
    )
    status, said, _ = cli("export", run.path, "--format", "rl", "--per", per, "--out", out := tmp_path / "rows.jsonl")
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert (status, said.split()[:2]) == (0, [str(len(rows)), f"{per}s"])
    assert rows == list(rl_rows(run.path, per=per))
    assert len(rows) == (12 if per == "hand" else run.floor.results[0].moves) != 0
    assert [call for row in rows for call in row["calls"]] == list(range(run.floor.results[0].llm_calls))
    assert all(sum(row["message_mask"]) == len(row["moves"]) and row["message_mask"][-1] for row in rows)
    hands = {row["hand"]: row["rewards"] for row in rows}.values()
    assert sum(hand["chips"] for hand in hands) == run.floor.reward["llm"]
    assert sum(hand["skill"] for hand in hands) == pytest.approx(run.floor.skill["llm"].value)
    assert sum(row["rewards"]["regret"] for row in rows) == pytest.approx(run.floor.skill["llm"].value, abs=0.01)
    assert len({row["rewards"]["regret"] for row in rows}) > 2


def test_rows_of_an_unknown_size_are_refused(tmp_path, cli):
    for format, per, said in (("rl", "turn", "move"), ("csv", "move", "--per is for --format rl")):
        status, _, errors = cli("export", tmp_path, "--format", format, "--per", per, "--out", tmp_path / "out")
        assert (status, said in errors) == (2, True)


def test_a_job_exports_as_a_table_and_as_hands_and_nothing_is_overwritten(tmp_path, cli):
    job, game = tmp_path / "job", "heads-up-limit-holdem"
    floors = {name: play(job / name, bot(count=2), game=game, hands=2).floor for name in ("one", "two")}
    cells = [Cell(name=name, example=n, game=game, seats=[], state="finished") for n, name in enumerate(floors)]
    write_job_summaries(job, JobRecord(format=1, kind="tournament", name="x", state="finished", floors=cells), floors)

    export(cli, job, "csv", table := tmp_path / "new" / "seats.csv")
    with table.open() as file:
        read = [(row["floor"], row["seat"], float(row["reward"]), row["cost_usd"]) for row in csv.DictReader(file)]
    assert read == [(name, seat, won, "") for name, floor in floors.items() for seat, won in floor.reward.items()]
    assert export(cli, job, "phh", tmp_path / "hands")["count"] == len([*tmp_path.glob("hands/*/*.phh")]) == 4

    before = table.read_bytes()
    assert (cli("export", job, "--format", "sft", "--out", table)[0], table.read_bytes()) == (2, before)
    status, said, _ = cli("export", job, "--format", "sft", "--out", tmp_path / "none.jsonl")
    assert (status, "4 no_model_calls" in said, (tmp_path / "none.jsonl").exists()) == (0, True, False)
