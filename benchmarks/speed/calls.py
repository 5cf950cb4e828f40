"""A model call through a seat's proxy on a real floor, recorded and priced, beside one through the stock proxy."""

import asyncio
import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import aiohttp
import uvloop

from arena.apis import CHAT, MESSAGES
from arena.apis.base import ChatApi, text_of
from arena.apis.sse import json_events
from arena.benchmarks.speed import lent_proxy
from arena.benchmarks.speed.measure import Tree, started
from arena.benchmarks.speed.provider import PIECE, PIECES, Provider, request
from arena.benchmarks.speed.stock_proxy import KEY, stock_proxies
from arena.benchmarks.speed.table import Goal, Row, Side
from arena.errors import FloorError
from arena.records.folder import STREAMS
from arena.services.http import reserve_port, serve

MODELS: dict[ChatApi, str] = {CHAT: "openai/gpt-5.5", MESSAGES: "anthropic/claude-sonnet-4-5"}
NAMES = {CHAT: "OpenAI chat", MESSAGES: "Anthropic messages"}


@dataclass(frozen=True)
class Load:
    words: str
    stream: bool
    at_once: int
    in_a_row: int
    goal: float


LOADS = (
    Load("unstreamed", stream=False, at_once=1, in_a_row=400, goal=8),
    Load("a paced stream", stream=True, at_once=10, in_a_row=3, goal=3),
    Load("200 paced streams at once", stream=True, at_once=200, in_a_row=1, goal=3),
)


@dataclass(frozen=True)
class Door:
    tree: Tree
    url: str
    key: str
    record: Path | None = None


def rows(quick: bool) -> Iterator[Row]:
    provider = Provider()
    with ExitStack() as held:
        port = held.enter_context(reserve_port()).getsockname()[1]
        urls = {CHAT: f"http://127.0.0.1:{port}/v1", MESSAGES: f"http://127.0.0.1:{port}"}
        ((tree, url),) = held.enter_context(stock_proxies(1, {MODELS[api]: urls[api] for api in MODELS}))
        doors, runner = (
            held.enter_context(_floor(urls)),
            held.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)),
        )
        server, _ = runner.run(serve(provider.answer, cancel_on_hangup=True, port=port))
        held.callback(lambda: runner.run(server.cleanup()))
        baseline = Door(tree, url, KEY)
        for load in [replace(load, at_once=10, in_a_row=1) for load in LOADS[:2]] if quick else LOADS:
            for api in MODELS if load.at_once < 200 else [CHAT]:
                ours, stock = (runner.run(_measure(provider, door, api, load)) for door in (doors[api], baseline))
                goal = Goal("{} times less CPU", stock.cpu / ours.cpu, at_least=load.goal)
                yield Row(f"A proxied call, {NAMES[api]}, {load.words}", ours, stock, "The stock proxy", [goal])


@contextmanager
def _floor(urls: Mapping[ChatApi, str]) -> Iterator[dict[ChatApi, Door]]:
    with tempfile.TemporaryDirectory() as folder:
        out, notes = Path(folder, "run"), {api: Path(folder, api.name) for api in MODELS}
        entries = [
            {"name": api.name, "model": model, "api_base": urls[api], "env": {"LEND_TO": str(notes[api])}}
            for api, model in MODELS.items()
        ]
        with started([sys.executable, "-m", lent_proxy.__name__, out, json.dumps(entries)]) as tree:
            tree.until(lambda: all(note.exists() and note.stat().st_size for note in notes.values()))
            lent = {api: json.loads(note.read_text()) for api, note in notes.items()}
            yield {api: Door(tree, url, key, out / api.name / STREAMS["llm"]) for api, (url, key) in lent.items()}


async def _measure(provider: Provider, door: Door, api: ChatApi, load: Load) -> Side:
    await _calls(provider, door, api, load.stream, 2, 1)  # the first calls load code
    return await _calls(provider, door, api, load.stream, load.at_once, load.in_a_row)


async def _calls(provider: Provider, door: Door, api: ChatApi, stream: bool, at_once: int, in_a_row: int) -> Side:
    body = request(api, MODELS[api].partition("/")[2], stream)
    headers, provider.together = {"content-type": "application/json", **api.auth(door.key)}, asyncio.Barrier(at_once)

    async def call() -> None:
        for _ in range(in_a_row):
            async with http.post(door.url + api.route, data=body, headers=headers) as answer:
                raw = await answer.read()
            whole = answer.ok and (api.assemble(json_events(raw)) if stream else json.loads(raw))
            if not whole or text_of(api.chat_reply(whole)["content"]) != PIECE * PIECES:
                raise FloorError(f"{door.url} did not pass the answer on: {raw[:500]!r}")

    recorded, before = _priced(door.record), door.tree.cpu()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        await asyncio.gather(*(call() for _ in range(at_once)))
    await asyncio.sleep(0.1)  # both finish with a call after they have answered it
    if door.record:
        door.tree.until(lambda: _priced(door.record) == recorded + at_once * in_a_row)
    return Side((door.tree.cpu() - before) / (at_once * in_a_row), door.tree.pss())


def _priced(record: Path | None) -> int:
    lines = record.read_bytes().split(b"\n")[:-1] if record and record.exists() else []
    return sum(bool(json.loads(line)["metadata"]["cost_usd"]) for line in lines)
