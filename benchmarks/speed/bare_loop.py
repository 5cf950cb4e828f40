"""The baseline for service-rounds: wait for a seat's turn, prompt its agent on a pipe, and nothing else."""

import asyncio
import json
import sys
import time
from itertools import count

import aiohttp
import uvloop

from arena.records.events import Json


async def _drive(http: aiohttp.ClientSession, command: list[str], url: str, together: asyncio.Barrier) -> list[float]:
    """When each prompt ended."""
    pipe, ids, ends = asyncio.subprocess.PIPE, count(), list[float]()
    agent = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, env={"ARENA_SERVICE_URL": url})

    async def request(method: str, params: Json) -> None:
        assert agent.stdin and agent.stdout
        agent.stdin.write(json.dumps({"id": next(ids), "method": method, "params": params}).encode() + b"\n")
        while "id" not in json.loads(await agent.stdout.readline()):
            pass

    await request("initialize", {})
    await request("session/new", {})
    await together.wait()
    while True:
        async with http.get(f"{url}/observe?wait=30") as answer:
            turn = await answer.text()
        if (status := json.loads(turn)["status"]) == "done":
            return ends
        if status == "your_turn":
            await request("session/prompt", {"sessionId": "only", "prompt": [{"type": "text", "text": turn}]})
            ends.append(time.time())


async def _main(python: str, agent: str, *urls: str) -> None:
    async with aiohttp.ClientSession() as http:
        together = asyncio.Barrier(len(urls) + 1)
        drives = asyncio.gather(*(_drive(http, [python, "-S", agent], url, together) for url in urls))
        await together.wait()
        print("playing", flush=True)
        ends = sorted(end for ends in await drives for end in ends)
    print(json.dumps([len(ends), ends[-1] - ends[0]]), flush=True)
    await asyncio.Event().wait()  # to be measured


if __name__ == "__main__":
    uvloop.run(_main(*sys.argv[1:]))
