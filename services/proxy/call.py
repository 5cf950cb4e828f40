"""One model call, on its way to becoming a row of llm_trajectory.jsonl."""

import json
import secrets
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from aiohttp import web

from arena.model_apis import APIS
from arena.model_apis.base import Api, Usage
from arena.model_apis.failures import Failure, classify, error_in, status_of
from arena.model_apis.sse import encode, json_events
from arena.plan.provider import Provider
from arena.records.events import Json
from arena.services.http import parse_json

MAX_RESPONSE_BYTES = 64 << 20
BYTES_A_TOKEN = 4

_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


@dataclass
class Call:
    provider: Provider
    api: Api
    path: str
    asked_model: object
    body: Json
    """As the provider gets it, or as it goes into translation."""
    tags: Json
    request_bytes: int = 0
    started: float = field(default_factory=time.time)
    status: int | None = None
    streamed: bool = False
    received: bytearray = field(default_factory=bytearray)
    aborted: bool = False
    error: str | None = None
    translation: Json | None = None
    """The `request` and `response` on the provider's side of a translated call."""
    tokens: Json | None = None
    declared_side: bool = False
    """Whether the agent said that this is a side call."""
    failure: Failure | None = None
    """Set where the cause is known, and else by `row`."""
    held_back: bool = False
    """Whether a stream reaches the agent only once it is whole."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    unsent: bool = False

    @property
    def kind(self) -> str:
        return self.api.call_type(self.path)

    def scrub(self, data: bytes) -> bytes:
        """Providers quote a rejected key in their errors."""
        for secret in self.provider.secrets:
            data = data.replace(secret.encode(), b"[provider key]")
        return data

    def fail(
        self, status: int, message: str, headers: dict[str, str] | None = None, failure: Failure | None = None
    ) -> web.Response:
        response = error_response(status, self.scrub(message.encode(errors="replace")).decode(), headers)
        self.status, self.streamed, self.error, self.failure = status, False, None, failure
        self.received = bytearray((response.text or "").encode())
        return response

    def answer(self, whole: Json, as_stream: bool) -> web.Response:
        """Give the agent an answer that came in one piece, in the form that it asked for."""
        self.status, self.streamed, self.failure = 200, False, None
        self.received = bytearray(json.dumps(whole).encode())
        if not as_stream:
            return web.Response(body=self.scrub(bytes(self.received)), content_type="application/json")
        events = b"".join(map(encode, self.api.disassemble(whole)))
        return web.Response(body=self.scrub(events), content_type="text/event-stream")

    def response(self) -> Json:
        """Whatever a provider sends, the call is recorded: as text, if it cannot be understood."""
        raw = self.scrub(bytes(self.received))
        try:
            if self.streamed:
                return self.api.assemble(json_events(raw))
            whole = parse_json(raw)
            return self.api.assemble(whole) if isinstance(whole, list) and self.status == 200 else dict(whole)
        except _UNREADABLE:
            return {"raw": raw[: 1 << 20].decode(errors="replace")}

    def row(self) -> Json:
        ended, response, price = time.time(), self.response(), self.provider.price
        usage, (error, failure) = self._usage(response), self._trouble(response)
        self.failure = (self.failure or failure) if self.kind != "count_tokens" else None
        extras = {
            "tokens": self.tokens,
            "estimate": self._estimate(usage, response),
            "provider_trouble": self.failure.value if self.failure and self.failure.is_providers else None,
        }
        return {
            "request": {
                "timestamp": _iso(self.started),
                "method": "POST",
                "path": self.path,
                "headers": {},
                "body": {**self.body, "bf": self.tags} if self.tags else self.body,
            },
            "response": {"timestamp": _iso(ended), "status_code": self.status or 499, "headers": {}, "body": response},
            **({"translation": json.loads(self.scrub(_dump(self.translation)))} if self.translation else {}),
            "duration_ms": round((ended - self.started) * 1000, 1),
            "metadata": {
                "call_id": self.id,
                "request_model": self.asked_model,
                "provider_model": f"{self.provider.name}/{self.provider.model}",
                "call_type": self.kind,
                "call_purpose": "agent" if self._is_own_model() and not self.declared_side else "side",
                "translated": self.translation is not None,
                "aborted": self.aborted,
                "error": error and self.scrub(error.encode(errors="replace")).decode(),
                "usage": usage and usage.to_json(),
                "cost_usd": price.cost(usage) if usage and price else None,
                "price_source": price.source if price else None,
                **{name: value for name, value in extras.items() if value},
            },
        }

    def lost_row(self, usual_output: int) -> Json:
        """What is known before it is sent. It lacks the request's body, which would double what a call writes."""
        row = replace(self, body={"model": self.provider.model}, aborted=True).row()
        guess = Usage(self.request_bytes // BYTES_A_TOKEN, usual_output)
        row["metadata"] |= {"lost": True, "estimate": self._priced(guess)}
        return row

    def _trouble(self, response: Json) -> tuple[str | None, Failure | None]:
        if self.error:
            return self.error, Failure.OUTAGE
        if self.status is None:
            return None, None
        if self.status >= 300:
            return f"HTTP {self.status}: {message_of(response)}", classify(self.status, json.dumps(response), self.body)
        if error := error_in(response):
            words = f"HTTP {self.status}: {message_of({'error': error})}"
            return words, classify(status_of(error), json.dumps(error), self.body)
        if self.kind == "completion" and not self.aborted:
            try:
                self.api.chat_reply(response)
            except _UNREADABLE:
                return f"HTTP {self.status}, but no {self.api.name} response: {message_of(response)}", Failure.OUTAGE
        return None, None

    def _is_own_model(self) -> bool:
        return self.asked_model is None or f"/{self.asked_model}".endswith(f"/{self.provider.model}")

    def _usage(self, response: Json) -> Usage | None:
        """In the provider's own words where they can be read. LiteLLM writes 0 where a provider said nothing."""
        original = (self.translation or {}).get("response")
        readings = [(APIS[name], original) for name in self.provider.apis[:1] if original] + [(self.api, response)]
        for api, body in readings:
            try:
                usage = api.usage(body)
            except _UNREADABLE:
                continue
            counts = vars(usage).values() if usage else []
            if usage and all(isinstance(count, int) and count >= 0 for count in counts) and any(counts):
                return usage
        return None

    def _estimate(self, usage: Usage | None, response: Json) -> Json | None:
        """What a budget is charged beyond `usage`, or hanging up before the last event would make any call free."""
        if self.kind == "count_tokens" or (self.status or 200) >= 300 or (usage and not (self.aborted or self.error)):
            return None
        if self.unsent:
            return None
        if self.failure and self.failure.is_providers:  # or a provider's bad hour would end a seat by its budget
            return None
        sent, got = (len(_dump(body)) // BYTES_A_TOKEN for body in (self.body, response))
        return self._priced(Usage(0, max(0, got - usage.output)) if usage else Usage(sent, got))

    def _priced(self, guess: Usage) -> Json:
        price = self.provider.price
        return {"tokens": guess.input + guess.output, "cost_usd": price.cost(guess) if price else None}


def error_response(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    """In a shape that the OpenAI, Anthropic and Gemini clients all read."""
    kind = "api_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    error = {"type": kind, "code": status, "message": f"arena: {message}"}
    return web.json_response({"type": "error", "error": error}, status=status, headers=headers)


def message_of(response: Json) -> str:
    error = response.get("error") or response.get("raw") or response
    return str(error.get("message", error) if isinstance(error, dict) else error)[:300]


def _dump(value: object) -> bytes:
    return json.dumps(value, default=str).encode()


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()
