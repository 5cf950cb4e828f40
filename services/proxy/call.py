"""One model call, on its way to becoming a row of llm_trajectory.jsonl."""

import time
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from arena.apis.base import Api, Usage
from arena.apis.sse import json_events
from arena.plan.provider import Provider
from arena.records.events import Json
from arena.services.http import parse_json

MAX_RESPONSE_BYTES = 64 << 20


@dataclass
class Call:
    api: Api
    path: str
    asked_model: object
    body: Json
    """As the provider gets it."""
    tags: Json
    started: float = field(default_factory=time.time)
    status: int | None = None
    streamed: bool = False
    received: bytearray = field(default_factory=bytearray)
    aborted: bool = False
    error: str | None = None

    def row(self, provider: Provider) -> Json:
        ended, (response, usage) = time.time(), self._response()
        error = self.error
        if error is None and self.status is not None and (self.status >= 300 or response.get("error")):
            error = f"HTTP {self.status}: {_message(response)}"
        counting = self.path != self.api.route
        return {
            "request": {
                "timestamp": _iso(self.started),
                "method": "POST",
                "path": self.path,
                "headers": {},
                "body": {**self.body, "bf": self.tags} if self.tags else self.body,
            },
            "response": {"timestamp": _iso(ended), "status_code": self.status or 499, "headers": {}, "body": response},
            "duration_ms": round((ended - self.started) * 1000, 1),
            "metadata": {
                "request_model": self.asked_model,
                "provider_model": f"{provider.name}/{provider.model}",
                "call_type": "count_tokens" if counting else "completion",
                "call_purpose": "agent" if str(self.asked_model).endswith(provider.model) else "side",
                "aborted": self.aborted,
                "error": error,
                "usage": usage and asdict(usage),
                "cost_usd": provider.price.cost(usage) if usage and provider.price else None,
                "price_source": provider.price.source if provider.price else None,
            },
        }

    def _response(self) -> tuple[Json, Usage | None]:
        """Whatever a provider sends, the call is recorded: as text, if it cannot be understood."""
        raw = bytes(self.received)
        try:
            body = self.api.assemble(json_events(raw)) if self.streamed else dict(parse_json(raw))
        except (ValueError, LookupError, TypeError, AttributeError):
            return {"raw": raw[: 1 << 20].decode(errors="replace")}, None
        try:
            usage = self.api.usage(body)
        except (LookupError, TypeError, AttributeError):
            return body, None
        return body, usage if usage and all(isinstance(count, int) for count in asdict(usage).values()) else None


def _message(response: Json) -> str:
    error = response.get("error") or response.get("raw") or response
    return str(error.get("message", error) if isinstance(error, dict) else error)[:300]


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()
