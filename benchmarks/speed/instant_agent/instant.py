"""It runs alone in a sandbox. Like most agents it keeps its connection open, and reports each move as a tool call."""

import json
import os
import sys
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

RESULTS = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "only"}}


def send(**message: Any) -> None:
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
    sys.stdout.flush()


def main() -> None:
    url = urlsplit(os.environ["ARENA_SERVICE_URL"])
    service = HTTPConnection(url.netloc)
    for request in map(json.loads, sys.stdin):
        if (method := request.get("method")) in RESULTS:
            send(id=request["id"], result=RESULTS[method])
        elif method == "session/prompt":
            last_line = request["params"]["prompt"][0]["text"].rpartition("\n")[2]
            if not last_line.startswith("{"):
                continue
            turn = json.loads(last_line)
            move = json.dumps({"request_id": turn["request_id"], "action": turn["legal_actions"][0]})
            service.request("POST", f"{url.path}/act", move.encode())
            status = "completed" if json.load(service.getresponse())["ok"] else "failed"
            call = {"sessionUpdate": "tool_call", "toolCallId": turn["request_id"], "title": move, "status": status}
            send(method="session/update", params={"sessionId": "only", "update": call})
            send(id=request["id"], result={"stopReason": "end_turn"})


if __name__ == "__main__":
    main()
