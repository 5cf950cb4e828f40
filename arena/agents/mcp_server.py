#!/usr/bin/env python3
"""`arena-mcp`: the turn contract as two MCP tools, on stdio.

It runs alone in a sandbox, where only the standard library is sure to be, so it cannot use the MCP SDK.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
LONGEST_WAIT = 50
"""Clients give up on a tool after a minute."""
TOOLS = [
    {
        "name": "observe",
        "description": "Your status, what you see, and your legal actions. Play until `status` is `done`.",
        "inputSchema": {
            "type": "object",
            "properties": {"wait": {"type": "number", "description": "Seconds to wait for your turn. Default: 30."}},
        },
        "annotations": {"readOnlyHint": True},
    },
    {
        "name": "act",
        "description": "Make a move: one of your legal actions, with `args` changed within its `limits` if you like. "
        "The answer has your next observation under `next`.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "request_id": {"type": "string", "description": "From your latest observation."},
                "action": {"type": "object", "description": 'Such as {"verb": "bet", "args": {"amount": 10}}.'},
            },
            "required": ["request_id", "action"],
        },
    },
]

_writing = threading.Lock()


def call_tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """A refused move is the tool's error, not the protocol's, so that the model reads why."""
    url, opener = os.environ.get("ARENA_SERVICE_URL", ""), build_opener(ProxyHandler({}))
    try:
        if name == "observe":
            route, body = f"/observe?wait={max(0, min(float(arguments.get('wait', 30)), LONGEST_WAIT))}", None
        else:
            route, body = "/act", json.dumps({key: arguments.get(key) for key in ("request_id", "action")}).encode()
        with opener.open(url + route, body, timeout=LONGEST_WAIT + 60) as answer:
            text, failed = answer.read().decode(), False
    except HTTPError as refusal:
        text, failed = refusal.read().decode(), True
    except (OSError, ValueError, TypeError, AttributeError) as error:
        text, failed = f"{name} failed: {error}", True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def answer(request: dict[str, Any]) -> None:
    method, params = request["method"], request.get("params") or {}
    reply: dict[str, Any] = {"error": {"code": -32601, "message": f"there is no method {method}"}}
    if method == "initialize":
        version = params.get("protocolVersion") if params.get("protocolVersion") in VERSIONS else VERSIONS[0]
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "arena", "version": "1"}}
        reply = {"result": {"protocolVersion": version, **about}}
    elif method in ("ping", "tools/list"):
        reply = {"result": {"tools": TOOLS} if method == "tools/list" else {}}
    elif method == "tools/call" and params.get("name") in ("observe", "act"):
        reply = {"result": call_tool(params["name"], params.get("arguments") or {})}
    elif method == "tools/call":
        reply = {"error": {"code": -32602, "message": "the tools are observe and act"}}
    with _writing:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


def main() -> None:
    for line in sys.stdin:
        try:
            request = json.loads(line)
        except ValueError:
            continue
        if isinstance(request, dict) and "id" in request and "method" in request:
            threading.Thread(target=answer, args=(request,), daemon=True).start()  # a wait must not hold up a ping


if __name__ == "__main__":
    main()
