"""How the `llm` agent asks for moves and reads them."""

import json

import pytest

from arena.agents.builtin.llm import MAX_HISTORY
from arena.agents.builtin.llm_moves import read_move
from arena.scripted.script import Reply, follow_script
from tests.support import bot, events, play

ROULETTE = {"game": "european-roulette", "hands": 2}
LLM = {"agent": "llm", "model": "gpt-5.5", "name": "llm"}


def test_it_plays_in_its_providers_own_api_and_gives_reasoning_back(tmp_path, model):
    models = ("gpt-5.5", "claude-sonnet-4-5")
    run = play(tmp_path, *({"agent": "llm", "model": name} for name in models), **ROULETTE)
    assert [(result.outcome, result.moves, result.llm_calls) for result in run.floor.results] == [
        ("finished", 2, 2)
    ] * 2
    last = {request.path: request.body for request in model.requests}
    assert last["/v1/messages"]["messages"][1]["content"][0]["signature"] == "scripted"
    assert last["/v1/chat/completions"]["messages"][2]["reasoning_content"].startswith("The first legal action")


def test_an_illegal_move_is_tried_once_more_with_the_error(tmp_path, model):
    def script(messages, tools):
        corrected = messages[-1]["content"].startswith("Refused: ")
        return follow_script(messages, tools) if corrected else Reply(calls=[("move", {"verb": "cheat"})])

    model.script = script
    run = play(tmp_path, LLM, **ROULETTE)
    (result,) = run.floor.results
    assert (result.outcome, result.moves, result.llm_calls, result.nudges) == ("finished", 2, 4, 0)
    assert "cheat" in model.requests[1].body["messages"][-1]["content"]


def test_a_model_that_never_finds_a_move_costs_two_calls_a_prompt_and_ends_idle(tmp_path, model):
    model.script = lambda *_: Reply("I fold. Or bet?")
    (result,) = play(tmp_path, LLM, **ROULETTE).floor.results
    assert (result.outcome, result.moves, result.llm_calls) == ("idle", 0, 2 * (1 + result.nudges))


def test_a_model_that_calls_no_tool_gets_a_schema_of_the_legal_moves(tmp_path, model):
    model.script = lambda messages, tools: Reply("Good luck!") if tools else follow_script(messages, tools)
    (result,) = play(tmp_path, LLM, **ROULETTE).floor.results
    assert (result.outcome, result.moves) == ("finished", 2)
    assert ["response_format" in request.body for request in model.requests] == [False, True, True]
    assert '"enum": ["bet"]' in json.dumps(model.requests[-1].body["response_format"])


def test_the_move_is_the_structured_action_and_not_the_first_word_that_matches(tmp_path, model):
    def script(messages, _):
        legal = json.loads(messages[-1]["content"])["legal_actions"]
        move = {"verb": "raise", "args": {"amount": 100}} if "raise" in str(legal) else {"verb": "check"}
        return Reply(f'I could fold here, {{"verb": "fold"}}, but no. Final: {json.dumps(move)}')

    model.script = script
    run = play(tmp_path, LLM, bot("cautious"), game="heads-up-no-limit-holdem", hands=2, seed=1)
    moves = [event.payload["action"] for event in events(run, "action_applied") if event.actor == "llm"]
    assert moves[0] == {"verb": "raise", "args": {"amount": 100}}


@pytest.mark.parametrize("text", ["I could fold here, but no. Final: raise 100", "{fold}", '{"a": ' * 5000, "[]"])
def test_words_alone_are_no_move(text):
    assert read_move({"content": text}) is None


def test_a_busy_provider_is_asked_again(tmp_path, model):
    model.script = lambda *asked: Reply(status=503) if len(model.requests) == 1 else follow_script(*asked)
    (result,) = play(tmp_path, LLM, **ROULETTE).floor.results
    assert (result.outcome, result.llm_calls, result.nudges) == ("finished", 3, 0)


def test_the_context_stays_bounded_over_a_long_game_and_keeps_the_rules(tmp_path, model):
    (result,) = play(tmp_path, LLM, bankroll=10**6, **ROULETTE | {"hands": 120}).floor.results
    sizes = [len(json.dumps(request.body)) for request in model.requests]
    assert (result.moves, max(sizes) < MAX_HISTORY + sizes[0]) == (120, True)
    assert min(sizes[60:]) < max(sizes[:60])
    assert len({request.body["messages"][0]["content"] for request in model.requests}) == 1
