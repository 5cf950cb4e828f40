"""An event of events.jsonl, and the hash that chains it to the one before. docs/formats.md lists the types."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

FORMAT = 1
SCENE = "scene_drawn"
"""The type of an event that is only for the viewers."""

Json = dict[str, Any]

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False).encode


class Draft(NamedTuple):
    """What happened, before the journal gives it a number, a time and a hash."""

    type: str
    actor: str
    payload: Json


@dataclass(frozen=True, slots=True)
class Event:
    seq: int
    ts: float
    type: str
    actor: str
    """A seat's id, or "" for the service and the runtime."""
    payload: Json
    hash: str

    @property
    def draft(self) -> Draft:
        return Draft(self.type, self.actor, self.payload)


def seal(draft: Draft, seq: int, ts: float, previous_hash: str) -> tuple[Event, str]:
    """Return the event and its line. The hash covers the previous hash and the line without its `hash` field."""
    body = (
        f'{{"seq":{seq},"ts":{ts!r},"type":{_canonical(draft.type)},"actor":{_canonical(draft.actor)},'
        f'"payload":{_canonical(draft.payload)}'
    )
    digest = hashlib.sha256(f"{previous_hash}{body}}}".encode()).hexdigest()
    return Event(seq, ts, *draft, digest), f'{body},"hash":"{digest}"}}\n'
