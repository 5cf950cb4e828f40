"""One seat's proxy. The agent holds a token that works only here; the provider's key is added on the way out."""

import asyncio
import copy
import hmac
import importlib
import re
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

import aiohttp
from aiohttp import web

from arena.apis import APIS, CHAT, api_for
from arena.apis.base import Api
from arena.apis.reach import web_reach
from arena.plan.provider import Provider
from arena.records.events import Json
from arena.records.usage import Budget, Spend
from arena.services.http import parse_json, read_body, serve
from arena.services.proxy.call import Call, error_response
from arena.services.proxy.forward import forward
from arena.services.proxy.tokens import asking_for_tokens, read_tokens

MAX_REQUEST_BYTES = 64 << 20
SILENCE_LIMIT = 1800
"""Seconds without a byte from the provider. A reasoning model may think for many minutes before its first."""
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
    ) -> None:
        """`spend` is what the seat has spent before this proxy."""
        self._provider, self._effort, self._record = provider, effort, record
        self._budget, self._spend = budget or Budget(), copy.deepcopy(spend) or Spend()
        self._room = asyncio.Semaphore(CALLS_AT_ONCE) if self._budget else nullcontext()
        self._calls: set[asyncio.Task[object]] = set()
        self._last_call = time.monotonic()
        self._refusal: str | None = None

    async def open(self, endpoint: Endpoint) -> None:
        self._token = endpoint.token
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=30, sock_read=SILENCE_LIMIT),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=not self._provider.base_url.startswith(("http://127.", "http://localhost")),
        )
        self._runner, _ = await serve(self._handle, cancel_on_hangup=True, port=endpoint.port)

    async def expect(self, api: str | None) -> None:
        """Load LiteLLM now if calls in this API will need it, so that the seat's clock does not pay for that."""
        if api not in self._provider.apis:
            await asyncio.to_thread(importlib.import_module, "arena.services.proxy.translate")

    def quiet_for(self) -> float:
        """Seconds since the last call ended; 0 while one is in flight."""
        return 0 if self._calls else time.monotonic() - self._last_call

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
            except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
                return error_response(400, f"the body is no {api.name} request: {error}")
            return await self._run(request, call, raw if call.body == sent else None, objection)

    def _prepare(self, api: Api, path: str, sent: Json) -> Call:
        asked, tags = api.model_of(path, sent), {}
        path, body = api.with_model(path, dict(sent), self._provider.model)
        if isinstance(metadata := sent.get("metadata"), dict):
            tags = {key.removeprefix("bf."): value for key, value in metadata.items() if key.startswith("bf.")}
            body["metadata"] = {key: value for key, value in metadata.items() if not key.startswith("bf.")}
            if tags and not body["metadata"]:
                del body["metadata"]
        if not api.counts_tokens(path):
            body = api.with_usage(api.with_effort(body, self._effort) if self._effort in api.efforts else body)
        return Call(self._provider, api, path, asked, body, tags)

    async def _run(
        self, request: web.BaseRequest, call: Call, raw: bytes | None, objection: str | None
    ) -> web.StreamResponse:
        task = asyncio.current_task()
        assert task is not None
        self._calls.add(task)
        try:
            return call.fail(400, objection) if objection else await self._route(request, call, raw)
        except (asyncio.CancelledError, ConnectionError):
            call.aborted = True
            raise
        finally:
            self._calls.discard(task)
            self._last_call = time.monotonic()
            self._spend.add(row := call.row())
            self._record(row)

    async def _route(self, request: web.BaseRequest, call: Call, raw: bytes | None) -> web.StreamResponse:
        provider = call.provider
        if call.api.name not in provider.apis:
            return await self._translate(call)
        if provider.logprobs:
            return await self._with_tokens(request, call)
        response = await forward(self._http, request, call, raw)
        if provider.guessed and call.api is not CHAT and not call.counting and call.status in _NO_SUCH_ROUTE:
            call.provider, call.status = replace(provider, apis=(CHAT.name,)), None
            response = await self._translate(call)
            if call.status not in _NO_SUCH_ROUTE:
                self._provider = call.provider
        return response

    async def _translate(self, call: Call) -> web.Response:
        await self.expect(None)
        from arena.services.proxy.translate import translate

        response = await translate(call, self._effort, SILENCE_LIMIT)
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


def _objection(api: Api, body: Json) -> str | None:
    if reach := web_reach(api, body):
        return f"a seat may not have its provider reach the web for it, as {reach} would"
    return next((f"'{key}' {effect}" for key, effect in _EVASIONS.items() if body.get(key)), None)
