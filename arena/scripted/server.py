"""The scripted model's server."""

import json
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from arena.apis import APIS, api_for
from arena.apis.base import Json
from arena.apis.sse import encode
from arena.scripted.render import RENDERERS, TOKENS_IN
from arena.scripted.script import Reply, follow_script


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict[str, str]
    body: Json


class ScriptedModel(ThreadingHTTPServer):
    """`with ScriptedModel() as model:` serves the `apis` at `model.url`, and keeps each request in `model.requests`."""

    request_queue_size = 1024

    def __init__(
        self, script: Callable[[list[Json], list[Json]], Reply] = follow_script, apis: Collection[str] = APIS
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.apis = script, apis
        self.requests: list[Received] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def environment(self, key: str = "scripted-provider-key") -> dict[str, str]:
        """The variables that send the OpenAI, Anthropic and Gemini providers here."""
        urls = {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url, "GEMINI_BASE_URL": self.url}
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
            return self._fail(404)
        if api.counts_tokens(path):
            return self._send(200, json.dumps({"input_tokens": TOKENS_IN, "totalTokens": TOKENS_IN}).encode())
        # A call that asks for a JSON schema is a side call, such as a title, even if it offers tools.
        tools = [] if "format" in (body.get("text") or {}) else api.chat_tools(body)
        reply = self.server.script(api.chat_prompt(body), tools)
        time.sleep(reply.delay)
        if reply.status != 200:
            return self._fail(reply.status)
        response = RENDERERS[api.name](reply, str(api.model_of(path, body)))
        if api.streams(path, body):
            return self._send(200, b"".join(map(encode, api.disassemble(response))), "text/event-stream")
        return self._send(200, json.dumps(response).encode())

    def _body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def _fail(self, status: int) -> None:
        error = {"type": "scripted_error", "code": status, "message": "a scripted failure"}
        self._send(status, json.dumps({"type": "error", "error": error}).encode())

    def _send(self, status: int, body: bytes, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        if status == 429:
            self.send_header("retry-after", "1")
        self.end_headers()
        self.wfile.write(body)
