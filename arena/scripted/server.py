"""The scripted model's server."""

import json
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from arena.model_apis import APIS, api_for
from arena.model_apis.base import Api, Json
from arena.model_apis.sse import encode
from arena.scripted.render import RENDERERS, TOKENS_IN, TOKENS_OUT, render_error
from arena.scripted.rules import Asked, as_the_maker_would, refusal
from arena.scripted.script import Reply, follow_script

Fault = Callable[[Asked], Reply | None]
"""Sees each request before the model does, and either answers it or lets it by."""


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict[str, str]
    body: Json


class ScriptedModel(ThreadingHTTPServer):
    """`with ScriptedModel() as model:` serves the `apis` at `model.url`, and keeps each request in `model.requests`.

    It refuses what the model's maker would, and keeps the reasons in `model.refusals`. `model.faults` script trouble.
    """

    request_queue_size = 1024

    def __init__(
        self, script: Callable[[list[Json], list[Json]], Reply] = follow_script, apis: Collection[str] = APIS
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.apis = script, apis
        self.requests: list[Received] = []
        self.answers: list[Json] = []
        """Those that a provider would bill, whether or not the caller stayed to hear them."""
        self.refusals: list[str] = []
        self.faults: list[Fault] = []
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def environment(self, key: str = "scripted-provider-key") -> dict[str, str]:
        """The variables that send the OpenAI, Anthropic, Gemini and DeepSeek providers here."""
        urls = {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url, "GEMINI_BASE_URL": self.url}
        urls["DEEPSEEK_BASE_URL"] = f"{self.url}/v1"
        return urls | {name.replace("BASE_URL", "API_KEY"): key for name in urls}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedModel

    def handle(self) -> None:
        with suppress(ConnectionError):  # agents hang up when they please
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def do_POST(self) -> None:
        path, body = self.path.partition("?")[0], json.loads(self._body())
        self.server.requests.append(Received(path, {name.lower(): v for name, v in self.headers.items()}, body))
        if (api := api_for(path)) is None or api.name not in self.server.apis:
            return self._send(404, b'{"error": {"message": "There is no such route."}}')
        asked = Asked(api, str(api.model_of(path, body)), body)
        if (kind := api.call_type(path)) == "count_tokens":
            return self._send(200, json.dumps({"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN}).encode())
        if kind == "compaction":
            usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
            return self._send(200, json.dumps({"object": "response.compaction", "output": [], "usage": usage}).encode())
        reply = self._reply(asked)
        if self.server.closing.wait(reply.delay):
            self.close_connection = True
            return None
        return self._answer(api, reply, asked.model, api.streams(path, body))

    def _reply(self, asked: Asked) -> Reply:
        if trouble := next(filter(None, (fault(asked) for fault in list(self.server.faults))), None):
            return trouble
        if refused := refusal(asked):
            self.server.refusals.append(f"{asked.model}: {refused.text}")
            return refused
        # A call that asks for a JSON schema is a side call, such as a title, even if it offers tools.
        tools = [] if "format" in (asked.body.get("text") or {}) else asked.api.chat_tools(asked.body)
        return as_the_maker_would(asked, self.server.script(asked.api.chat_prompt(asked.body), tools))

    def _answer(self, api: Api, reply: Reply, model: str, streams: bool) -> None:
        whole = RENDERERS[api.name](reply, model) if reply.status == 200 else render_error(reply, api.name)
        if reply.status == 200:
            self.server.answers.append(whole)
        if reply.status != 200 and not reply.under_200:
            wait = 1 if reply.retry_after is None and reply.status == 429 else reply.retry_after
            self._send(reply.status, json.dumps(whole).encode(), {"retry-after": f"{wait:g}"} if wait else {})
        elif not streams:
            self._send(200, json.dumps(whole).encode(), breaks_off=reply.breaks_off)
        else:
            events = [{"type": "error", **whole}] if reply.status != 200 else api.disassemble(whole)
            self._send(200, b"".join(map(encode, events)), {"content-type": "text/event-stream"}, reply.breaks_off)

    def _body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def _send(self, status: int, body: bytes, headers: dict[str, str] | None = None, breaks_off: bool = False) -> None:
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:-20] if breaks_off else body)
        self.close_connection = self.close_connection or breaks_off
