"""One seat's proxy. The agent holds a token that works only here; the provider's key is added on the way out."""

import asyncio
import hmac
import json
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

import aiohttp
from aiohttp import web

from arena.apis import APIS
from arena.plan.provider import Provider
from arena.records.events import Json
from arena.services.http import parse_json, read_body, serve
from arena.services.proxy.call import MAX_RESPONSE_BYTES, Call

MAX_REQUEST_BYTES = 64 << 20
SILENCE_LIMIT = 1800
"""Seconds without a byte from the provider. A reasoning model may think for many minutes before its first."""

# Allow-lists, so that an agent cannot pick an organisation or a route, and a provider cannot set a cookie.
_HEADERS_OUT = ("accept", "user-agent", "anthropic-", "openai-beta", "x-stainless-", "x-app", "x-claude-")
_HEADERS_BACK = ("content-type", "retry-after", "x-should-retry", "request-id", "x-request-id", "x-ratelimit-")


@dataclass(frozen=True)
class Endpoint:
    port: int
    token: str


class Proxy:
    def __init__(self, provider: Provider, effort: str | None, record: Callable[[Json], None]) -> None:
        self._provider, self._effort, self._record = provider, effort, record
        self._api = APIS[provider.api]
        self._token = f"arena-{secrets.token_hex(20)}"
        self._calls: set[asyncio.Task[object]] = set()
        self._last_call = time.monotonic()
        self._refusal: str | None = None

    async def open(self) -> Endpoint:
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=30, sock_read=SILENCE_LIMIT),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=not self._provider.base_url.startswith(("http://127.", "http://localhost")),
        )
        self._runner, port = await serve(self._handle, cancel_on_hangup=True)
        return Endpoint(port, self._token)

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
        offered = [request.headers.get(name, "").removeprefix("Bearer ") for name in ("authorization", "x-api-key")]
        if not any(hmac.compare_digest(token.encode(errors="replace"), self._token.encode()) for token in offered):
            return _error(401, "this is not the seat's token; use the key that the agent was started with")
        path = "/v1" + request.path.removeprefix("/v1").removeprefix("/v1")  # clients differ on who adds /v1
        if request.method != "POST" or not self._api.serves(path):
            return _error(
                404, f"this seat's proxy serves POST {self._api.route} ({self._api.name}), not {request.path}"
            )
        if (raw := await read_body(request, MAX_REQUEST_BYTES)) is None:
            return _error(413, f"a model request is at most {MAX_REQUEST_BYTES >> 20} MiB")
        if self._refusal:
            return _error(400, self._refusal)  # not 429, which agents retry for ever
        try:
            sent = dict(parse_json(raw))
            call, web_tools = self._prepare(path, sent), self._api.web_tools(sent)
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            return _error(400, f"the body is no {self._api.name} request: {error}")
        task = asyncio.current_task()
        assert task is not None
        self._calls.add(task)
        try:
            if web_tools:
                return self._failed(call, 400, f"this seat has no network, so the provider may not run {web_tools[0]}")
            return await self._forward(request, call, raw if call.body == sent else json.dumps(call.body).encode())
        except (asyncio.CancelledError, ConnectionError):
            call.aborted = True
            raise
        finally:
            self._calls.discard(task)
            self._last_call = time.monotonic()
            call.received = bytearray(self._scrub(bytes(call.received)))
            self._record(call.row(self._provider))

    def _prepare(self, path: str, sent: Json) -> Call:
        body, tags = {**sent, "model": self._provider.model}, {}
        if isinstance(metadata := sent.get("metadata"), dict):
            tags = {key.removeprefix("bf."): value for key, value in metadata.items() if key.startswith("bf.")}
            body["metadata"] = {key: value for key, value in metadata.items() if not key.startswith("bf.")}
            if tags and not body["metadata"]:
                del body["metadata"]
        if path == self._api.route:
            body = self._api.with_usage(self._api.with_effort(body, self._effort) if self._effort else body)
        return Call(self._api, path, sent.get("model"), body, tags)

    async def _forward(self, request: web.BaseRequest, call: Call, body: bytes) -> web.StreamResponse:
        headers = {
            "content-type": "application/json",
            **(self._api.auth(self._provider.key) if self._provider.key else {}),
        }
        headers |= {
            name.lower(): value for name, value in request.headers.items() if name.lower().startswith(_HEADERS_OUT)
        }
        url = self._api.url(self._provider.base_url, call.path)
        try:
            # A redirect would take the key somewhere that the user never named.
            upstream = await self._http.post(
                url, params=request.query, data=body, headers=headers, allow_redirects=False
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            return self._failed(call, 502, f"the provider cannot be reached: {error or type(error).__name__}")
        async with upstream:
            call.status = upstream.status
            call.streamed = upstream.ok and upstream.content_type == "text/event-stream"
            back = {name: value for name, value in upstream.headers.items() if name.lower().startswith(_HEADERS_BACK)}
            stream = web.StreamResponse(status=upstream.status, headers=back) if call.streamed else None
            if stream is not None:
                await stream.prepare(request)
            while chunk := await self._next_chunk(upstream, call):
                if stream is not None:
                    await stream.write(self._scrub(chunk))
            if stream is None:
                whole = web.Response(status=upstream.status, headers=back, body=self._scrub(bytes(call.received)))
                return self._failed(call, 502, call.error) if call.error else whole
            if call.error and request.transport:
                request.transport.abort()  # a clean end would pass half an answer off as a whole one
            return stream

    @staticmethod
    async def _next_chunk(upstream: aiohttp.ClientResponse, call: Call) -> bytes:
        try:
            chunk = await upstream.content.readany()
        except (aiohttp.ClientError, TimeoutError) as error:
            call.error = f"the provider's answer broke off: {error or type(error).__name__}"
            return b""
        call.received += chunk
        if len(call.received) > MAX_RESPONSE_BYTES:
            call.error = f"the provider's answer is longer than {MAX_RESPONSE_BYTES >> 20} MiB"
            return b""
        return chunk

    def _failed(self, call: Call, status: int, message: str) -> web.Response:
        response = _error(status, self._scrub(message.encode()).decode())
        call.status, call.streamed, call.error = status, False, None
        call.received = bytearray((response.text or "").encode())
        return response

    def _scrub(self, data: bytes) -> bytes:
        """Providers quote a rejected key in their errors. Short placeholders such as `none` are not keys."""
        key = self._provider.key
        return data.replace(key.encode(), b"[provider key]") if len(key) >= 8 else data


def _error(status: int, message: str) -> web.Response:
    """In a shape that the OpenAI and Anthropic clients both read."""
    kind = "api_error" if status >= 500 else "invalid_request_error"
    return web.json_response({"type": "error", "error": {"type": kind, "message": f"arena: {message}"}}, status=status)
