"""An agent for arena, on the standard library alone. Make `choose` or `use_model` your own.

It speaks the Agent Client Protocol on stdin and stdout, so print anything else to stderr.
"""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]

SHELL = {
    "name": "bash",
    "description": "Run a shell command, and get what it prints.",
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
}

instructions = Path("AGENTS.md")
messages: list[Json] = [{"role": "system", "content": instructions.read_text()}] if instructions.exists() else []
cancelled, writing, numbers = threading.Event(), threading.Lock(), itertools.count()


def choose(turn: Json) -> Any:
    """The move to make when the seat has no model."""
    return turn["legal_actions"][0]


def use_rules() -> None:
    service = os.environ["ARENA_SERVICE_URL"]
    while not cancelled.is_set() and (turn := fetch(f"{service}/observe?wait=10"))["status"] != "done":
        if turn["status"] == "your_turn":
            move = {"request_id": turn["request_id"], "action": choose(turn)}
            report_call(json.dumps(move), json.dumps(fetch(f"{service}/act", move)["ok"]))


def use_model(prompt: str) -> None:
    """Let the model run commands until it has no more."""
    messages.append({"role": "user", "content": prompt})
    url, key = f"{os.environ['OPENAI_BASE_URL']}/chat/completions", os.environ["OPENAI_API_KEY"]
    tools = [{"type": "function", "function": SHELL}]
    while not cancelled.is_set():
        body = {"model": os.environ["OPENAI_MODEL"], "messages": messages, "tools": tools}
        messages.append(reply := fetch(url, body, key)["choices"][0]["message"])
        if reply.get("content"):
            report("agent_message_chunk", content={"type": "text", "text": reply["content"]})
        if not reply.get("tool_calls"):
            return
        for call in reply["tool_calls"]:
            command = json.loads(call["function"]["arguments"])["command"]
            done = subprocess.run(["bash", "-c", command], input="", capture_output=True, text=True, errors="replace")
            report_call(command, output := (done.stdout + done.stderr)[-20_000:])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})


def fetch(url: str, body: Json | None = None, key: str = "") -> Any:
    headers = {"content-type": "application/json", "authorization": f"Bearer {key}"}
    try:
        with urlopen(Request(url, None if body is None else json.dumps(body).encode(), headers)) as answer:
            return json.load(answer)
    except HTTPError as error:
        raise RuntimeError(f"HTTP {error.code}: {error.read().decode()}") from None


def send(**message: Any) -> None:
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def report(update: str, **fields: Any) -> None:
    send(method="session/update", params={"sessionId": "only", "update": {"sessionUpdate": update, **fields}})


def report_call(title: str, output: str) -> None:
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    report("tool_call", toolCallId=str(next(numbers)), title=title, kind="execute", status="completed", content=content)


def take_turn(request: Json) -> None:
    try:
        if "OPENAI_MODEL" in os.environ:
            use_model("\n".join(block.get("text", "") for block in request["params"]["prompt"]))
        else:
            use_rules()
        send(id=request["id"], result={"stopReason": "cancelled" if cancelled.is_set() else "end_turn"})
    except Exception as error:
        send(id=request["id"], error={"code": -32603, "message": repr(error)})


def main() -> None:
    results = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "only"}}
    for request in map(json.loads, sys.stdin):
        method = request.get("method")
        if method == "session/prompt":
            cancelled.clear()
            threading.Thread(target=take_turn, args=(request,), daemon=True).start()  # so that a cancel is heard
        elif method == "session/cancel":
            cancelled.set()
        elif method in results:
            send(id=request["id"], result=results[method])
        elif method and "id" in request:
            send(id=request["id"], error={"code": -32601, "message": f"no method {method}"})


if __name__ == "__main__":
    main()
