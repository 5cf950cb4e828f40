"""Server-sent events, as model APIs stream them."""

import json
import re
from collections.abc import Iterator

from arena.apis.base import Json


def json_events(stream: bytes) -> Iterator[Json]:
    """The JSON objects in a stream's `data` fields. Anything else, such as `[DONE]` or a cut event, is passed over."""
    for block in re.sub(rb"\r\n?", b"\n", stream).split(b"\n\n"):
        data = b"\n".join(line[5:] for line in block.split(b"\n") if line.startswith(b"data:"))
        try:
            event = json.loads(data)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, dict):
            yield event


def encode(event: Json | str) -> bytes:
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
