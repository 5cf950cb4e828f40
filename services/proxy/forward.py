"""Passes a call through to a provider that speaks the agent's API."""

import json
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
from aiohttp import web

from arena.model_apis.failures import Failure, error_in
from arena.model_apis.sse import json_events
from arena.plan.provider import Provider
from arena.services.proxy.call import MAX_RESPONSE_BYTES, Call
from arena.services.proxy.network import http_proxy_for, tls_context

# Allow-lists, so that an agent cannot pick an organisation or a gateway's route, and a provider cannot set a cookie.
_HEADERS_OUT = (
    *("user-agent", "anthropic-", "openai-beta", "x-stainless-", "x-app", "x-claude-", "x-codex-", "x-openai-"),
    *("originator", "session", "thread-id", "x-session-", "x-client-request-id", "x-goog-api-client", "x-gemini-"),
    *("x-opencode-", "x-title", "http-referer"),
)
_HEADERS_BACK = (
    *("content-type", "retry-after", "x-should-retry", "request-id", "x-request-id"),
    *("x-ratelimit-", "anthropic-ratelimit-"),
)
_QUERY = ("alt", "beta")
HUNG = "the provider sent nothing for as long as --call-timeout"


def session_for(provider: Provider, call_timeout: float) -> aiohttp.ClientSession:
    trust = tls_context() if provider.base_url.lower().startswith("https:") else True
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=trust),
        timeout=aiohttp.ClientTimeout(sock_connect=min(30, call_timeout), sock_read=call_timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
        proxy=http_proxy_for(provider),
    )


def headers_back(call: Call, headers: Mapping[str, str]) -> dict[str, str]:
    kept = {name.lower(): value for name, value in headers.items() if name.lower().startswith(_HEADERS_BACK)}
    return {name: call.scrub(value.encode(errors="replace")).decode() for name, value in kept.items()}


async def forward(
    http: aiohttp.ClientSession, request: web.BaseRequest, call: Call, raw: bytes | None
) -> web.StreamResponse:
    """`raw` is the agent's own bytes, if nothing in them had to change. A `prepared` response has been sent."""
    provider, api = call.provider, call.api
    call.received, call.failure = bytearray(), None
    headers = {"content-type": "application/json", **(api.auth(provider.key) if provider.key else {})}
    for name, value in request.headers.items():
        if name.lower() == "accept" or name.lower().startswith(_HEADERS_OUT):
            headers[name.lower()] = value
    try:
        upstream = await http.post(
            api.url(provider.base_url, call.path),
            params={name: value for name, value in request.query.items() if name in _QUERY},
            data=raw or json.dumps(call.body).encode(),
            headers=headers,
            allow_redirects=False,  # a redirect would take the key somewhere that the user never named
        )
    except aiohttp.ClientConnectorCertificateError as error:
        return call.fail(502, str(error.certificate_error), failure=Failure.CERTIFICATE)
    except aiohttp.ClientHttpProxyError as error:  # its own words may hold the proxy's password
        return call.fail(502, f"the provider cannot be reached: your HTTP proxy answered {error.status}")
    except aiohttp.SocketTimeoutError:
        return call.fail(504, HUNG)
    except (aiohttp.ClientError, TimeoutError) as error:
        return call.fail(502, f"the provider cannot be reached: {str(error) or type(error).__name__}")
    async with upstream:
        call.status, back = upstream.status, headers_back(call, upstream.headers)
        call.streamed = upstream.ok and upstream.content_type == "text/event-stream"
        begun = await _has_begun(upstream, call) if call.streamed else None
        if begun and not call.held_back:
            return await _relay(upstream, request, call, web.StreamResponse(status=upstream.status, headers=back))
        while not call.error and await _receive(upstream, call):
            pass
        if call.streamed and begun is None:
            call.error = call.error or "the provider's stream ended before the model had written anything"
        if call.error:
            return call.fail(502, call.error, failure=call.failure)
        return web.Response(status=upstream.status, headers=back, body=call.scrub(bytes(call.received)))


async def _has_begun(upstream: aiohttp.ClientResponse, call: Call) -> bool | None:
    """Read up to the model's first words. An error that comes before them gives False, and can be tried again."""
    while await _receive(upstream, call):
        for event in json_events(bytes(call.received)):
            if error_in(event):
                return False
            with suppress(AttributeError, TypeError):  # a provider may send any JSON
                if call.api.is_preamble(event):
                    continue
            return True
    return None


async def _relay(
    upstream: aiohttp.ClientResponse, request: web.BaseRequest, call: Call, stream: web.StreamResponse
) -> web.StreamResponse:
    """By whole lines, so that a key cannot slip through in two halves."""
    await stream.prepare(request)
    sent, size = 0, len(call.received)
    while size:
        if end := call.received.rfind(b"\n", -size) + 1:
            await stream.write(call.scrub(bytes(call.received[sent:end])))
            sent = end
        size = await _receive(upstream, call)
    if not call.error:
        await stream.write(call.scrub(bytes(call.received[sent:])))
    elif request.transport:
        request.transport.abort()  # a clean end would pass half an answer off as a whole one
    return stream


async def _receive(upstream: aiohttp.ClientResponse, call: Call) -> int:
    try:
        chunk = await upstream.content.readany()
    except aiohttp.SocketTimeoutError:
        call.error = HUNG
        return 0
    except (aiohttp.ClientError, TimeoutError) as error:
        call.error = f"the provider's answer broke off: {str(error) or type(error).__name__}"
        return 0
    call.received += chunk
    if len(call.received) > MAX_RESPONSE_BYTES:
        call.error = f"the provider's answer is longer than {MAX_RESPONSE_BYTES >> 20} MiB"
        call.failure = Failure.REQUEST
        return 0
    return len(chunk)
