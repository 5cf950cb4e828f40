"""Has LiteLLM carry a call to a provider that does not speak the agent's API.

The provider is called without streaming, and the agent gets the whole answer as a stream if it asked for one. So no
tool call is ever put together from pieces, and an error always comes with its status.
"""

import json
import os
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import web
from httpx import TransportError

from arena.model_apis import CHAT, GEMINI, MESSAGES, RESPONSES
from arena.model_apis.base import Json, text_of
from arena.model_apis.failures import Failure, error_in, status_of
from arena.model_apis.formats.chat import TRANSLATED_PARAMS
from arena.plan.provider import Provider, ca_bundles
from arena.services.proxy.call import BYTES_A_TOKEN, Call
from arena.services.proxy.forward import HUNG, headers_back
from arena.services.proxy.litellm_quietly import AnthropicAdapter, GeminiAdapter, litellm
from arena.services.proxy.tokens import asking_for_tokens

# A body becomes keyword arguments, among which LiteLLM also takes addresses, keys and callbacks: hence allow-lists.
_SHARED = ("tools", "tool_choice", "temperature", "top_p")
_CHAT_FIELDS = (*_SHARED, *TRANSLATED_PARAMS, "messages", "parallel_tool_calls", "response_format", "reasoning_effort")
_MESSAGES_FIELDS = (
    *(*_SHARED, "messages", "system", "max_tokens", "stop_sequences", "top_k"),
    *("thinking", "output_config", "output_format", "context_management"),
)
_RESPONSES_FIELDS = (*_SHARED, "input", "instructions", "max_output_tokens", "parallel_tool_calls", "reasoning", "text")


async def translate(call: Call, effort: str | None, timeout: float) -> web.Response:
    call.translation = sides = {}
    if call.kind == "count_tokens":  # few providers can count another API's request
        count = len(json.dumps(call.body)) // BYTES_A_TOKEN
        return call.answer({"totalTokens" if call.api is GEMINI else "input_tokens": count}, as_stream=False)
    if call.kind == "compaction" or call.body.get("previous_response_id"):
        return call.fail(400, "neither compaction nor previous_response_id can be translated; send the conversation")

    def observe(details: Json) -> None:
        if details.get("log_event_type") == "pre_api_call":
            sides["request"] = _as_json(details["additional_args"].get("complete_input_dict"))
        elif details.get("log_event_type") == "post_api_call":
            sides["response"] = _as_json(details.get("original_response"))

    litellm.ssl_verify = next(filter(os.path.isfile, ca_bundles()), True)  # AWS's login takes only this
    route = _route(call.provider) | {"timeout": timeout, "logger_fn": observe}
    try:
        whole = await _TRANSLATORS[call.api.name](call, effort, route)
        return call.answer(whole, call.api.streams(call.path, call.body))
    except Exception as error:
        return _failure(call, error)


def _route(provider: Provider) -> Json:
    name, base, main = provider.name, provider.base_url, next(iter(provider.apis), None)
    if main == CHAT.name:
        base = CHAT.url(base, CHAT.route).removesuffix("/chat/completions")
        # LiteLLM's routes of these names lead elsewhere than to a chat server.
        name = "hosted_vllm" if name in ("vllm", "ollama", "ollama_chat", "anthropic", "gemini") else name
    elif main == GEMINI.name:
        name, base = "gemini", GEMINI.url(base, "/v1beta")
    elif main == MESSAGES.name:
        name, base = "anthropic", MESSAGES.url(base, "")
    elif main == RESPONSES.name:
        name, base = "openai", RESPONSES.url(base, RESPONSES.route).removesuffix("/responses")
    model = f"responses/{provider.model}" if main == RESPONSES.name else provider.model
    route: Json = {"model": f"{name}/{model}", "api_base": base or None, "max_retries": 0}
    route["drop_params"] = not provider.exact
    # With no key given, LiteLLM would look for one itself, and might find another provider's.
    route |= {"api_key": provider.key or ("none" if main else None), **provider.options}
    return route | ({"extra_body": asking_for_tokens(provider)} if provider.logprobs else {})


def _reasoning(call: Call, route: Json, effort: object, thinking: object, insisted: bool) -> Json:
    """The route, changed so that LiteLLM cannot drop what the user, or a DeepSeek model, needs."""
    provider = call.provider
    if provider.apis[:1] == (CHAT.name,) and "deepseek" in f"{provider.name}/{provider.model}".lower():
        if isinstance(thinking, dict) and thinking.get("type") == "adaptive":
            thinking = {"type": "enabled"}
        both = {"reasoning_effort": effort, "thinking": thinking or (effort and {"type": "enabled"})}
        if effort == "none":
            both = {"thinking": {"type": "disabled"}}
        return route | {"extra_body": route.get("extra_body", {}) | {key: v for key, v in both.items() if v}}
    if not insisted:
        return route
    name, _, model = route["model"].partition("/")
    known = "reasoning_effort" in (litellm.get_supported_openai_params(model, name) or ())
    if name == "anthropic":  # it would get the field under OpenAI's name as well
        return route if known else route | {"output_config": {"effort": effort}}
    is_chat = provider.apis[:1] == (CHAT.name,)
    return route | {"allowed_openai_params": ["reasoning_effort"]} if is_chat or not known else route


async def _complete(call: Call, chat: Json, effort: str | None, route: Json) -> Any:
    chat = _only(chat, _CHAT_FIELDS) | ({"reasoning_effort": effort} if effort else {})
    if call.provider.apis[:1] == (RESPONSES.name,) or call.provider.name == "azure":
        for tool in chat.get("tools") or []:  # Responses makes a tool strict unless told, and chat does not
            tool.get("function", {}).setdefault("strict", False)
    if "gemini" in f"{call.provider.name}/{call.provider.model}":
        _unmark(chat)
    asked = chat.get("reasoning_effort") or (call.body.get("output_config") or {}).get("effort")
    route = _reasoning(call, route, asked, call.body.get("thinking"), insisted=bool(effort))
    if call.provider.custom and call.provider.apis[:1] == (CHAT.name,):
        route["_skip_responses_api_bridge"] = True  # or some models' names would send the call to /responses
    return await litellm.acompletion(**chat, **route)


async def _from_chat(call: Call, effort: str | None, route: Json) -> Json:
    return dict((await _complete(call, call.body, effort, route)).model_dump(exclude_none=True))


async def _from_messages(call: Call, effort: str | None, route: Json) -> Json:
    body = _only(call.body, _MESSAGES_FIELDS)
    if call.provider.name in ("bedrock", "vertex_ai") and "claude" in call.provider.model:  # only the envelope differs
        return dict(await litellm.anthropic_messages(**body, **route))
    adapter, provider = AnthropicAdapter(), route["model"].partition("/")[0]
    chat, names = adapter.translate_anthropic_to_openai(
        {**body, "model": call.provider.model}, custom_llm_provider=provider, translate_bare_output_effort=True
    )
    return dict(adapter.translate_openai_response_to_anthropic(await _complete(call, chat, effort, route), names))


async def _from_responses(call: Call, effort: str | None, route: Json) -> Json:
    body = _only(call.body, _RESPONSES_FIELDS)
    asked = (body.get("reasoning") or {}).get("effort")
    route = _reasoning(call, route, asked, call.body.get("thinking"), insisted=bool(effort))
    answer = await litellm.aresponses(**body, **route, use_chat_completions_api=call.provider.name != "azure")
    whole: Json = answer.model_dump(exclude_none=True)
    for item in whole["output"]:
        if item["type"] == "reasoning" and item.get("content"):  # LiteLLM's form of it is one that Codex discards
            item["summary"] = [{"type": "summary_text", "text": text_of(item.pop("content"))}]
    whole["output"] = [item for item in whole["output"] if item["type"] != "message" or text_of(item["content"])]
    return whole


async def _from_gemini(call: Call, effort: str | None, route: Json) -> Json:
    """LiteLLM's adapter takes thoughts for speech, and gives all calls of a tool one id."""
    body, adapter = call.body, GeminiAdapter()
    spoken = [{**turn, "parts": [p for p in turn["parts"] if not p.get("thought")]} for turn in body["contents"]]
    rest = _only(body, ("systemInstruction", "tools", "toolConfig"))
    chat = adapter.translate_generate_content_to_completion(
        route["model"], spoken, body.get("generationConfig"), **rest
    )
    unanswered: list[str] = []
    for number, message in enumerate(chat["messages"]):
        for index, tool_call in enumerate(message.get("tool_calls") or []):
            tool_call["id"] = f"call_{number}_{index}"
            unanswered.append(tool_call["id"])
        if message["role"] == "tool" and unanswered:
            message["tool_call_id"] = unanswered.pop(0)
    answer = await _complete(call, chat, effort, route)
    whole: Json = adapter.translate_completion_to_generate_content(answer)
    if thought := getattr(answer.choices[0].message, "reasoning_content", None):
        whole["candidates"][0]["content"]["parts"].insert(0, {"text": thought, "thought": True})
    return whole


_TRANSLATORS: dict[str, Callable[[Call, str | None, Json], Awaitable[Json]]] = {
    CHAT.name: _from_chat,
    MESSAGES.name: _from_messages,
    RESPONSES.name: _from_responses,
    GEMINI.name: _from_gemini,
}


def _failure(call: Call, error: BaseException) -> web.Response:
    """LiteLLM renumbers some statuses, so the provider's own answer is looked for among the error's causes."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in reversed(causes):
        answer = getattr(cause, "response", None)
        if type(cause).__name__.endswith("StatusError") and answer is not None:
            back = headers_back(call, answer.headers)
            back.pop("content-type", None)
            return call.fail(answer.status_code, f"the provider answered: {answer.text:.2000}", back)
    if untrusted := next((cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)), None):
        return call.fail(502, str(untrusted), failure=Failure.CERTIFICATE)
    if isinstance(error, litellm.Timeout):
        return call.fail(504, HUNG)
    if any(isinstance(cause, OSError | TransportError) for cause in causes):
        return call.fail(502, f"the provider cannot be reached: {causes[-1]}")
    got, status = (call.translation or {}).get("response"), int(getattr(error, "status_code", 400))
    if isinstance(got, dict) and (reported := error_in(got)):
        return call.fail(status_of(reported), f"the provider answered: {json.dumps(reported):.2000}")
    no_json = call.translation and any(isinstance(cause, json.JSONDecodeError) for cause in causes)
    if status == 200 or isinstance(got, dict) or no_json:
        return call.fail(502, f"the provider's answer cannot be read: {error!s:.2000}")
    # What is left is LiteLLM's own failure, which it numbers 500 though no wait could mend it.
    return call.fail(400 if status == 500 else status, f"the call could not be translated: {error!s:.2000}")


def _unmark(value: object) -> None:
    """LiteLLM makes a `cache_control` for Gemini into a stored cache, which is billed apart from any call."""
    if isinstance(value, dict):
        value.pop("cache_control", None)
        value = [part for key, part in value.items() if key != "parameters"]
    for part in value if isinstance(value, list) else ():
        _unmark(part)


def _only(body: Json, fields: tuple[str, ...]) -> Json:
    """A copy, since LiteLLM changes what it is given."""
    return dict(json.loads(json.dumps({key: body[key] for key in fields if body.get(key) is not None})))


def _as_json(value: object) -> object:
    with suppress(ValueError):
        return json.loads(value if isinstance(value, str | bytes) else json.dumps(value, default=str))
    return None
