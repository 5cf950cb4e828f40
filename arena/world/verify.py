"""Checks a log from the log alone: its chain of hashes, its seed, and a replay of every move."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from arena.errors import InputError
from arena.records.events import FORMAT, Draft, Event, Json, seal
from arena.records.lines import LineReader, check_format
from arena.world.base import World
from arena.world.chance import commitment
from arena.world.referee import NOTES
from arena.world.registry import find_world, world_names
from arena.world.replay import Divergence, Replay, difference

_FIELDS = {"seq", "ts", "type", "actor", "payload", "hash"}
_PLAY_FIELDS = {"cards", "bets", "pot", "net", "scores", "stacks", "grid", "diagrams", "book", "price", "roles", "said"}
"""The viewers draw these from any event, so one that the replay passes over must not have them."""


@dataclass
class Verification:
    status: Literal["verified", "not applicable", "unfinished", "failed"]
    """`not applicable` and `unfinished` say that the chain is whole, and that there could be no replay."""
    reason: str = ""
    seq: int | None = None
    """The first event that is wrong."""
    events: int = 0
    moves: int = 0
    rounds: int = 0
    standings: Json | None = None
    seed_guessable: bool = False
    last_hash: str = ""

    @property
    def ok(self) -> bool:
        return self.status in ("verified", "not applicable")


def verify(path: Path, world: type[World] | None = None) -> Verification:
    """`world` stands in for the installed world that the log names."""
    verification = Verification("verified")
    try:
        _check(path, world, verification)
    except Divergence as divergence:
        verification.status, verification.reason, verification.seq = "failed", divergence.reason, divergence.seq
    return verification


def _check(path: Path, world: type[World] | None, verification: Verification) -> None:
    seed = _revealed_seed(path)
    reader = LineReader(path)
    events = _chained(reader)
    if (opened := next(events, None)) is None:
        raise InputError(f"{path}: there is no event in this file")
    if opened.type != "floor_opened":
        raise Divergence(0, "a log must begin with floor_opened")
    check_format(path, opened.payload.get("format"))
    outside = opened.payload.get("world") is None and opened.payload.get("service") is not None
    if outside and world:
        raise InputError("--world: an outside service ran this floor, so no world can replay it; leave the flag out")
    committed = seed is not None and commitment(seed) == opened.payload.get("seed_commitment")
    replay = Replay(opened, _world(path, opened, world), seed) if seed and committed and not outside else None
    verification.seed_guessable = bool(opened.payload.get("seed_guessable"))
    last, verification.events = opened, 1
    for event in events:
        if last.type == "floor_closed" or event.type == "floor_opened":
            raise Divergence(event.seq, f"no {event.type} can follow {last.type}")
        if replay:
            replay.follow(event)
            if event.type in NOTES and (stray := _PLAY_FIELDS & event.payload.keys()):
                raise Divergence(event.seq, f"payload.{min(stray)} does not belong in {event.type}")
        if event.type == "floor_closed" and not outside:
            _check_closing(event, replay)
        last = event
        verification.events += 1
        verification.moves += event.type == "action_applied"
        verification.rounds += event.type == "round_settled"
    verification.last_hash = last.hash
    if last.type != "floor_closed":
        verification.status = "unfinished"
        verification.reason = (
            "the log has no floor_closed, which would give the seed: the floor is live, stopped or cut short"
        )
    elif reader.cut:
        raise Divergence(verification.events, "half a line follows floor_closed")
    elif outside:
        verification.status, verification.reason = (
            "not applicable",
            "an outside service ran this floor, and arena lacks its rules",
        )
    else:
        verification.standings = last.payload["standings"]


def _revealed_seed(path: Path) -> str | None:
    """The seed comes last and the replay needs it first. What is wrong with a line is left to the second reading."""
    rows = LineReader(path).read()
    if (first := next(rows, None)) is not None and first.get("type") != "floor_opened" and "hash" not in first:
        raise InputError(f"{path}: this is no arena event log; give a run folder or its events.jsonl")
    match first:  # before any hash, which a later format may work out differently
        case {"type": "floor_opened", "payload": {"format": int(version)}} if version > FORMAT:
            check_format(path, version)
    try:
        for row in rows:
            match row:
                case {"type": "floor_closed", "payload": {"seed": str(seed)}}:
                    return seed if seed.isascii() else None
    except InputError:
        pass
    return None


def _chained(reader: LineReader) -> Iterator[Event]:
    seq, previous = 0, ""
    try:
        for row in reader.read():
            event = _sealed(row, seq, previous)
            yield event
            seq, previous = seq + 1, event.hash
    except InputError:
        raise Divergence(seq, f"line {reader.line} is not a JSON object") from None


def _sealed(row: Json, seq: int, previous_hash: str) -> Event:
    match row:
        case {"ts": int() | float() as ts, "type": str(kind), "actor": str(actor), "payload": dict(payload)} if (
            row.keys() == _FIELDS
        ):
            if row["seq"] != seq:
                raise Divergence(seq, f"the event in its place has seq {json.dumps(row['seq'])[:50]}")
            try:
                event, _ = seal(Draft(kind, actor, payload), seq, ts, previous_hash)
            except (ValueError, RecursionError):
                raise Divergence(seq, "it holds a value that no journal can write") from None
            if event.hash != row["hash"]:
                raise Divergence(seq, "its hash does not match its content and the event before it")
            return event
    raise Divergence(seq, "an event has exactly seq, ts, type, actor, payload and hash")


def _world(path: Path, opened: Event, given: type[World] | None) -> type[World]:
    match opened.payload.get("world"):
        case {"name": str(name), "version": int(version)}:
            if given is None and name not in world_names():
                raise InputError(f"{path}: its world '{name}' is not installed; name the file with --world FILE.py")
            if given and (given.name, given.version) != (name, version):
                raise InputError(
                    f"--world: that is version {given.version} of '{given.name}', but the log needs version {version} "
                    f"of '{name}'"
                )
            return given or find_world(name, version)
    raise Divergence(opened.seq, "it names no world and no outside service")


def _check_closing(closed: Event, replay: Replay | None) -> None:
    if replay is None:
        raise Divergence(closed.seq, "its seed is not the one that the first event is committed to")
    if not replay.referee.started:
        raise Divergence(closed.seq, "the floor closes before play has started")
    referee = replay.referee
    expected = json.loads(json.dumps({"standings": referee.standings(), "outcomes": referee.outcomes()}))
    logged = {"standings": closed.payload.get("standings"), "outcomes": closed.payload.get("outcomes") or {}}
    if logged != expected:
        raise Divergence(closed.seq, difference(logged, expected, "payload"))
