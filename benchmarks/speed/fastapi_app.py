"""The baseline for the casino's turns: FastAPI and uvicorn as they come, but for the access log, and no game."""

import socket
from collections import Counter
from typing import Any

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()
moves: Counter[str] = Counter()


class Move(BaseModel):
    request_id: str
    action: dict[str, Any]


@app.get("/{seat}/observe")
async def observe(seat: str, wait: float = 0) -> dict[str, Any]:
    return {
        "status": "your_turn",
        "request_id": f"r{moves[seat]}",
        "observation": {"public": {}, "private": {}},
        "legal_actions": [{"verb": "pass", "args": {}}],
        "events": [],
    }


@app.post("/{seat}/act")
async def act(seat: str, move: Move) -> dict[str, Any]:
    moves[seat] += 1
    return {"ok": True, "next": await observe(seat)}


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
