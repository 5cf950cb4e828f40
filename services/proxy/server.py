"""One seat's proxy. The agent holds a token that works only here; the provider's key is added on the way out."""

import asyncio
import copy
import hmac
import importlib
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

from aiohttp import web

from arena.clock import now
from arena.model_apis import APIS, CHAT, RESPONSES, api_for
from arena.model_apis.base import Api
from arena.model_apis.failures import Failure, retry_after
from arena.model_apis.reach import web_reach
from arena.plan.provider import Provider
from arena.records.events import Json
from arena.records.side_calls import declares_side_call
from arena.records.tree import tags_in
from arena.records.usage import Budget, Spend
from arena.services.http import parse_json, read_body, serve
from arena.services.proxy.call import Call, error_response
from arena.services.proxy.forward import forward, session_for
from arena.services.proxy.network import set_proxy_variables
from arena.services.proxy.tokens import asking_for_tokens, read_tokens
from arena.services.proxy.waiting import Attempt, ProviderWait

MAX_REQUEST_BYTES = 64 << 20
LONG_CALL = 60
"""Seconds. A deadline that passes waits to see whether such a call is hung, and cuts a shorter one off."""
CALLS_AT_ONCE = 4
"""Under a budget. A call's cost is known only afterwards, so this bounds how far a seat can overshoot."""

_NO_SUCH_ROUTE = (404, 405, 501)
_EVASIONS = {
    "models": "would let the provider choose another model",
    "fallbacks": "would let the provider choose another model",
    "background": "would leave the call unmetered",
}


@dataclass(frozen=True)
class Endpoint:
    port: int
    token: str


class Proxy:
    def __init__(
        self,
        provider: Provider,
        effort: str | None,
        record: Callable[[Json], None],
        budget: Budget | None = None,
        spend: Spend | None = None,
        wait: ProviderWait | None = None,
        call_timeout: float = 600,
        announce: Callable[[Json], Awaitable[None]] | None = None,
    ) -> None:
        """`spend` is what the seat has spent before this proxy. With no `wait`, every error goes to the caller.

        A call that costs money is sent only once `announce` has taken the row that stands for it if it is lost.
        """
        self.wait, self._call_timeout, self._announce = wait, call_timeout, announce
        self._refused_in_chat = False
        self._provider, self._effort, self._record = provider, effort, record
        self._budget, self._spend = budget or Budget(), copy.deepcopy(spend) or Spend()
        self._room = asyncio.Semaphore(CALLS_AT_ONCE) if self._budget else nullcontext()
        self._calls: dict[asyncio.Task[object], float] = {}
        self._refusal: str | None = None

    async def open(self, endpoint: Endpoint) -> None:
        self._token, self._last_call = endpoint.token, now()
        set_proxy_variables(self._provider)
        self._http = session_for(self._provider, self._call_timeout)
        self._runner, _ = await serve(self._handle, cancel_on_hangup=True, port=endpoint.port)

    async def expect(self, api: str) -> None:
        """Load LiteLLM now if calls in this API will need it, so that the seat's clock does not pay for that."""
        if self._provider.translates(api, self._effort):
            await _load_litellm()

    async def settle(self, only_long: bool) -> None:
        """Wait until it is known whether the calls that are now in flight have met the provider's trouble."""
        before = now() - (min(LONG_CALL, self._call_timeout / 2) if only_long else 0)
        if self.wait and (calls := [call for call, began in self._calls.items() if began <= before]):
            outcomes = (asyncio.wait(calls, timeout=self._call_timeout + 5), self.wait.is_waiting.wait())
            _, pending = await asyncio.wait(map(asyncio.create_task, outcomes), return_when=asyncio.FIRST_COMPLETED)
            for task in pending:
                task.cancel()

    def quiet_for(self) -> float:
        """Seconds since the last call ended; 0 while one is in flight."""
        return 0 if self._calls else now() - self._last_call

    def refuse(self, reason: str) -> None:
        self._refusal = reason

    async def close(self) -> None:
        """Every call has its record once this returns."""
        self.refuse("this seat has ended")
        for call in (calls := list(self._calls)):
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._runner.cleanup()
        await self._http.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        offered = [request.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key")]
        tokens = (token.removeprefix("Bearer ").encode(errors="replace") for token in offered)
        if not any(hmac.compare_digest(token, self._token.encode()) for token in tokens):
            return error_response(401, "this is not the seat's token; use the key that the agent was started with")
        path = re.sub(r"^(/v1(?=/v1))?(/v1\w*)?", lambda found: found[2] or "/v1", request.path)  # 0 to 2 versions
        if request.method != "POST" or (api := api_for(path)) is None:
            routes = ", ".join(api.route for api in APIS.values())
            return error_response(404, f"a seat's proxy serves POST {routes}; not {request.method} {request.path}")
        if (raw := await read_body(request, MAX_REQUEST_BYTES)) is None:
            return error_response(413, f"a model request is at most {MAX_REQUEST_BYTES >> 20} MiB")
        async with self._room:
            if refusal := self._refusal or self._budget.exhausted_by(self._spend):
                return error_response(400, refusal)  # not 429, which agents retry for ever
            try:
                sent = dict(parse_json(raw))
                call, objection = self._prepare(api, path, sent), _objection(api, sent)
                call.declared_side = declares_side_call(request.headers)
                call.tags = tags_in(request.headers) | call.tags
            except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
                return error_response(400, f"the body is no {api.name} request: {error}")
            call.request_bytes = len(raw)
            if not objection:
                return await self._run(request, call, raw if call.body == sent else None)
            response = call.fail(400, objection, failure=Failure.REQUEST)
            self._keep(call)
            return response

    def _prepare(self, api: Api, path: str, sent: Json) -> Call:
        asked, tags = api.model_of(path, sent), {}
        path, body = api.with_model(path, dict(sent), self._provider.model)
        if isinstance(metadata := sent.get("metadata"), dict):
            tags = {key.removeprefix("bf."): value for key, value in metadata.items() if key.startswith("bf.")}
            body["metadata"] = {key: value for key, value in metadata.items() if not key.startswith("bf.")}
            if tags and not body["metadata"]:
                del body["metadata"]
        if api.call_type(path) == "completion":
            body = api.with_usage(api.with_effort(body, self._effort) if self._effort in api.efforts else body)
        if api is CHAT and "max_tokens" in body and not self._provider.can.takes_max_tokens:
            body = {"max_completion_tokens": body.pop("max_tokens"), **body}
        return Call(self._provider, api, path, asked, body, tags)

    async def _run(self, request: web.BaseRequest, call: Call, raw: bytes | None) -> web.StreamResponse:
        task, wait = asyncio.current_task(), self.wait
        assert task is not None

        async def send() -> Attempt:
            held_back = bool(wait and wait.streams_break)
            fresh = replace(
                call, id=secrets.token_hex(8), started=time.time(), received=bytearray(), held_back=held_back
            )
            return await self._attempt(request, fresh, raw)

        self._calls[task] = now()
        try:
            return await wait.through_trouble(send) if wait else (await send()).response
        finally:
            del self._calls[task]
            self._last_call = now()

    async def _attempt(self, request: web.BaseRequest, call: Call, raw: bytes | None) -> Attempt:
        try:
            if self._announce and call.kind != "count_tokens":
                call.unsent = True
                await self._announce(call.lost_row(self._spend.tokens["output"] // max(1, self._spend.answers)))
                call.unsent = False
            response = await self._route(request, call, raw)
        except (asyncio.CancelledError, ConnectionError):
            call.aborted = True
            raise
        finally:
            error = self._keep(call)
        delay = retry_after(response.headers, call.received.decode(errors="replace")) if error else None
        return Attempt(response, call.failure, error.replace("arena: ", "").rstrip(". "), delay)

    def _keep(self, call: Call) -> str:
        """Record the call, and return its error."""
        self._spend.add(row := call.row())
        self._record(row)
        return row["metadata"]["error"] or ""

    async def _route(self, request: web.BaseRequest, call: Call, raw: bytes | None) -> web.StreamResponse:
        """An address that the user gave may lack OpenAI's Responses, and OpenAI takes some calls only there."""
        provider = call.provider
        if call.api is not RESPONSES and call.kind == "completion" and self._needs_responses(call):
            response = await self._translate(call, RESPONSES)
            if not (provider.guessed and call.status in _NO_SUCH_ROUTE):
                return response
            call.provider = replace(provider, apis=(CHAT.name,))
            response = await self._send(request, call, raw)
        else:
            response = await self._send(request, call, raw)
            if call.api is not RESPONSES and RESPONSES.name in provider.apis and _points_to_responses(call):
                self._refused_in_chat = True
                return await self._translate(call, RESPONSES)
            passed_through = call.api is not CHAT and call.api.name in provider.apis and call.kind == "completion"
            if not (provider.guessed and passed_through and call.status in _NO_SUCH_ROUTE):
                return response
            response = await self._translate(call, CHAT)
        if call.status not in _NO_SUCH_ROUTE:
            self._provider, self._refused_in_chat = call.provider, False
        return response

    def _needs_responses(self, call: Call) -> bool:
        body = call.body
        thinks = (
            body.get("thinking") or body.get("output_config") or "thinkingConfig" in str(body.get("generationConfig"))
        )
        effort = self._effort or body.get("reasoning_effort") or bool(thinks)
        return self._refused_in_chat or call.provider.needs_responses(tools=bool(body.get("tools")), effort=effort)

    async def _send(self, request: web.BaseRequest, call: Call, raw: bytes | None) -> web.StreamResponse:
        if call.api.name not in call.provider.apis:
            return await self._translate(call)
        call.translation = None
        if call.provider.logprobs:
            return await self._with_tokens(request, call)
        return await forward(self._http, request, call, raw)

    async def _translate(self, call: Call, into: Api | None = None) -> web.StreamResponse:
        await _load_litellm()
        from arena.services.proxy.translate import translate

        call.provider, call.status = replace(call.provider, apis=(into.name,)) if into else call.provider, None
        response = await translate(call, self._effort, self._call_timeout)
        if call.provider.logprobs and call.translation and call.status == 200:
            sides = (call.translation.get(side) or {} for side in ("request", "response"))
            call.tokens = await read_tokens(self._http, call.provider, *sides)
        return response

    async def _with_tokens(self, request: web.BaseRequest, call: Call) -> web.StreamResponse:
        """Unstreamed, since llama-server refuses logprobs on a stream that has tools."""
        streams = call.api.streams(call.path, call.body)
        call.body = {key: value for key, value in call.body.items() if key not in ("stream", "stream_options")}
        call.body |= asking_for_tokens(call.provider)
        response = await forward(self._http, request, call, None)
        if call.status != 200 or call.streamed or not (whole := call.response()).get("choices"):
            return response
        call.tokens = await read_tokens(self._http, call.provider, call.body, whole)
        return call.answer(whole, as_stream=True) if streams else response


async def _load_litellm() -> None:
    await asyncio.to_thread(importlib.import_module, "arena.services.proxy.translate")


def _points_to_responses(call: Call) -> bool:
    """For a model that is newer than LiteLLM's table."""
    return call.status in (400, 404) and b"v1/responses" in call.received


def _objection(api: Api, body: Json) -> str | None:
    if reach := web_reach(api, body):
        return f"a seat may not have its provider reach the web for it, as {reach} would"
    return next((f"'{key}' {effect}" for key, effect in _EVASIONS.items() if body.get(key)), None)
