"""An agent's call reaches a current model in a form that its maker takes, and costs what the maker charges."""

import json
from functools import partial

import pytest
from aiohttp import web

from arena.model_apis import CHAT, GEMINI, MESSAGES, RESPONSES
from arena.scripted.script import Reply
from tests.services.proxy.rig import request_in

every_api = pytest.mark.parametrize("api", [CHAT, MESSAGES, RESPONSES, GEMINI], ids=lambda api: api.name)


@every_api
@pytest.mark.parametrize(("name", "effort"), [("gpt-5.5", "high"), ("gpt-6.1-sol", None), ("gpt-5.5-pro", None)])
async def test_a_call_with_tools_goes_to_responses_where_chat_would_refuse_it(rig, model, api, name, effort):
    model.script = lambda *_: Reply(calls=[("run", {})])
    await rig.start(f"openai/{name}", effort, api_base=f"{model.url}/v1")
    tools = {"tools": [{**request_in(api)[1]["tools"][0], "strict": False}]} if api is RESPONSES else {}
    (call,) = api.chat_reply(await rig.ask(api, stream=True, **tools))["tool_calls"]
    (request,) = model.requests
    assert (model.refusals, request.path, call["function"]["arguments"]) == ([], RESPONSES.route, "{}")
    assert request.body.get("reasoning", {}).get("effort") == effort


async def test_max_tokens_is_respelt_for_the_models_that_refuse_it(rig, model):
    await rig.start("openai/gpt-5.5", api_base=f"{model.url}/v1")
    await rig.ask(CHAT, max_tokens=99)
    assert (model.refusals, model.requests[0].path, model.requests[0].body["max_completion_tokens"]) == (
        [],
        CHAT.route,
        99,
    )


async def test_a_model_that_is_newer_than_the_table_is_refused_in_chat_once(rig):
    async def responses_only(request, body):
        refusal = web.json_response({"error": {"message": "Use /v1/responses."}}, status=400)
        return refusal if request.path == CHAT.route else await rig.scripted(request, body)

    rig.answer = responses_only
    await rig.start("openai/unheard-of")
    for _ in range(2):
        assert CHAT.chat_reply(await rig.ask(CHAT))["tool_calls"]
    assert [seen.path for seen in rig.seen] == [CHAT.route, RESPONSES.route, RESPONSES.route]


async def test_a_gateway_with_no_responses_route_gets_chat_from_then_on(rig):
    async def chat_only(request, body):
        return await rig.scripted(request, body) if request.path == CHAT.route else web.Response(status=404)

    rig.answer = chat_only
    await rig.start("openai/gpt-5.6")
    for _ in range(2):
        assert CHAT.chat_reply(await rig.ask(CHAT))["tool_calls"]
    assert [seen.path for seen in rig.seen] == [RESPONSES.route, CHAT.route, CHAT.route]
    assert [row["metadata"]["translated"] for row in rig.rows] == [False, False]


async def test_compaction_is_served_and_metered(rig, model):
    await rig.start("openai/gpt-5.5", "high", api_base=f"{model.url}/v1")
    assert (await rig.post("/v1/responses/compact", {"model": "m", "input": []})).status == 200
    facts = (await rig.recorded())["metadata"]
    assert (facts["call_type"], facts["cost_usd"] > 0, "reasoning" in model.requests[0].body) == (
        "compaction",
        True,
        False,
    )


async def test_claude_codes_cache_marks_make_no_stored_cache_at_gemini(rig):
    await rig.start("gemini/gemini-3.8-flash")
    marked = [{"type": "text", "text": "A long prompt. " * 5000, "cache_control": {"type": "ephemeral"}}]
    await rig.ask(MESSAGES, system=marked, messages=[{"role": "user", "content": marked}])
    await rig.ask(CHAT, messages=[{"role": "system", "content": marked}, {"role": "user", "content": "hi"}])
    assert [seen.path.rpartition(":")[2] for seen in rig.seen] == ["generateContent"] * 2


@pytest.mark.parametrize("api", [CHAT, MESSAGES], ids=lambda api: api.name)
async def test_an_effort_reaches_an_azure_deployment_of_any_name(rig, api):
    rig.answer = partial(rig.scripted, api=CHAT)
    await rig.start("azure/our-deployment", "low")
    await rig.ask(api)
    assert rig.seen[0].body["reasoning_effort"] == "low"


async def test_an_effort_reaches_a_claude_that_litellm_does_not_know(rig):
    await rig.start("anthropic/unheard-of", "low")
    await rig.ask(CHAT)
    assert (rig.seen[0].body["output_config"], "reasoning_effort" in rig.seen[0].body) == ({"effort": "low"}, False)


async def test_a_chosen_setting_that_litellm_cannot_send_is_refused_and_not_dropped(rig):
    await rig.start("azure/gpt-5.5", params={"temperature": 0.3})
    answer = await rig.post(*request_in(CHAT, temperature=0.3))
    assert (answer.status, b"temperature" in answer.raw, rig.seen) == (400, True, [])


WRITES = {"cached_tokens": 200, "cache_write_tokens": 500}


@pytest.mark.parametrize("translated", [False, True])
@pytest.mark.parametrize(
    ("api", "name", "usage", "dollars_a_million", "output", "reasoning"),
    [
        (
            CHAT,
            "xai/grok-4.7-latest",
            {
                "prompt_tokens": 1000,
                "completion_tokens": 50,
                "total_tokens": 1350,
                "completion_tokens_details": {"reasoning_tokens": 300},
            },
            1000 * 2 + 350 * 6,
            350,
            300,
        ),
        (
            CHAT,
            "openai/gpt-5.6",
            {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050, "prompt_tokens_details": WRITES},
            300 * 5 + 200 * 0.5 + 500 * 5 * 1.25 + 50 * 30,
            50,
            0,
        ),
        (
            RESPONSES,
            "openai/gpt-5.6",
            {
                "input_tokens": 1000,
                "output_tokens": 50,
                "total_tokens": 1050,
                "input_tokens_details": WRITES
                | {"cache_write_tokens_details": {"ttl_30m_tokens": 400, "ttl_12h_tokens": 100}},
            },
            300 * 5 + 200 * 0.5 + 400 * 5 * 1.25 + 100 * 12.5 + 50 * 30,
            50,
            0,
        ),
        (
            MESSAGES,
            "anthropic/claude-sonnet-5-5",
            {
                "input_tokens": 300,
                "output_tokens": 50,
                "cache_creation_input_tokens": 500,
                "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 400},
                "output_tokens_details": {"thinking_tokens": 30},
            },
            300 * 2 + 100 * 2.5 + 400 * 2.5 * 1.6 + 50 * 10,
            50,
            30,
        ),
    ],
    ids=["xai", "chat-writes", "responses-writes", "anthropic"],
)
async def test_a_cost_is_the_providers_own_arithmetic(
    rig, api, name, usage, dollars_a_million, output, reasoning, translated
):
    rig.answer = partial(rig.scripted, usage=usage)
    await rig.start(name, api=api.name)
    await rig.ask((CHAT if api is not CHAT else MESSAGES) if translated else api, stream=True, tools=[])
    facts = (await rig.recorded())["metadata"]
    assert facts["cost_usd"] == pytest.approx(dollars_a_million / 1e6)
    assert (facts["usage"]["output"], facts["usage"]["reasoning"], facts["translated"]) == (
        output,
        reasoning,
        translated,
    )


@pytest.mark.parametrize(
    "name", ["hosted_vllm/m", "anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash", "openai/gpt-5.5-pro"]
)
@pytest.mark.parametrize("body", [{"error": {"code": 502, "message": "upstream"}}, "<html>"], ids=["error", "page"])
async def test_an_error_under_status_200_is_the_providers_in_translation_too(rig, name, body):
    async def fail(*_):
        return web.Response(text=body if isinstance(body, str) else json.dumps(body))

    rig.answer = fail
    await rig.start(name)
    for number, api in enumerate((CHAT, MESSAGES), 1):
        await rig.post(*request_in(api))
        facts = (await rig.recorded(number))["metadata"]
        assert (facts["provider_trouble"], "estimate" in facts) == ("outage", False)
