"""Where two runs of an agent differ, and which differences cannot change what it does."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from arena.records.events import Json

ABSENT = "(absent)"

_BY_PLACE = {
    r"\.headers\.(host|content-length|connection|transfer-encoding|accept-encoding|accept-language|sec-fetch-mode)$": (
        "HTTP's own headers"
    ),
    r"\.headers\.(authorization|x-api-key|x-goog-api-key)$": "the header that carries the key",
    r"^side_calls\[\d+\]\.(body\.model|path)$": "a side call goes to the seat's model",
    r"\.headers\.x-claude-code-prev-tool-durations$": "how long its commands took",
    r"\.headers\.x-codex-turn-metadata$|\.body\.client_metadata\.": "the agent's own telemetry",
}
_BY_TEXT = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=device_id\":\")[0-9a-f]{64}|\bses_\w{26}": "ids of the session",
    r"_?scripted[0-9a-f]{16}|(?<=Chunk ID: )\w+|(?<=run_shell_command)[_-]+\d{13}[_-]\w+": "ids of calls",
    r"(?<=Wall time: )[\d.]+|\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:[\d.]+)?": "clock readings",
    r"(?<=PGID: )\d+": "process ids",
    r"(?<=127\.0\.0\.1:)\d+|(?<=arena-)(seat|floor)-\w+(/seat-0)?": "ports and temporary folders",
}


@dataclass(frozen=True)
class Difference:
    place: str
    bare: object
    floor: object
    neutral: str | None
    """Why it does not matter; None if it may."""


def differences(bare: Json, floor: Json) -> list[Difference]:
    shared = min(len(bare["side_calls"]), len(floor["side_calls"]))
    found = list(_walk("", *({**side, "side_calls": side["side_calls"][:shared]} for side in (bare, floor))))
    if len(bare["side_calls"]) != len(floor["side_calls"]):
        why = "side calls, such as for a title, race with the end of the turn"
        found.append(Difference("side_calls", len(bare["side_calls"]), len(floor["side_calls"]), why))
    return found


def _walk(place: str, bare: object, floor: object) -> Iterator[Difference]:
    if isinstance(bare, dict) and isinstance(floor, dict):
        for key in {**bare, **floor}:
            yield from _walk(f"{place}.{key}".lstrip("."), bare.get(key, ABSENT), floor.get(key, ABSENT))
    elif isinstance(bare, list) and isinstance(floor, list):
        for index in range(max(len(bare), len(floor))):
            yield from _walk(
                f"{place}[{index}]", *(side[index] if index < len(side) else ABSENT for side in (bare, floor))
            )
    elif bare != floor or isinstance(bare, bool) != isinstance(floor, bool):
        yield _judge(place, bare, floor)


def _judge(place: str, bare: object, floor: object) -> Difference:
    neutral = next((why for pattern, why in _BY_PLACE.items() if re.search(pattern, place)), None)
    if re.search(r"\.body\.stream_options(\.include_usage)?$", place) and floor in (True, {"include_usage": True}):
        neutral = "the proxy asks a stream for its usage"
    tags = bare if place.endswith(".body.metadata") and isinstance(bare, dict) else [place.partition(".metadata.")[2]]
    if floor == ABSENT and tags and all(name.startswith("bf.") for name in tags):
        neutral = "the proxy takes out the tags of the agent tree"
    if place.endswith(".headers.accept") and (bare, floor) == (ABSENT, "*/*"):
        neutral = "HTTP's own headers"
    if place.endswith(".headers.user-agent") and bare == ABSENT:
        neutral = "HTTP's own headers"
    if neutral is None and isinstance(bare, str) and isinstance(floor, str):
        reasons = []
        for pattern, why in _BY_TEXT.items():
            if [m[0] for m in re.finditer(pattern, bare)] != [m[0] for m in re.finditer(pattern, floor)]:
                reasons.append(why)
                bare, floor = re.sub(pattern, "<varies>", bare), re.sub(pattern, "<varies>", floor)
        neutral = " and ".join(reasons) if bare == floor else None
        start = max(0, len(os.path.commonprefix([bare, floor])) - 60)  # noqa: RUF071 (text, not paths)
        bare, floor = bare[start : start + 200], floor[start : start + 200]
    return Difference(place, bare, floor, neutral)
