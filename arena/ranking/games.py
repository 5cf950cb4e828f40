"""What a ranking knows of each game: from its world's terms, or from the logs of a job that did not record them."""

import hashlib
import json
import re
from contextlib import suppress

from arena.errors import InputError
from arena.records.events import Event, Json
from arena.records.folder import EVENTS
from arena.records.job import Cell, GameRecord
from arena.records.run import Run
from arena.world.base import Terms
from arena.world.options import check_options
from arena.world.registry import find_world

PER = 100
"""Skill is ranked for this many rounds."""


def game_record(cell: Cell, terms: Terms, service: str, version: int | None, settings: Json) -> GameRecord:
    """`settings` are as `floor_opened` records them."""
    hands, is_skill = settings.get("hands"), cell.unit != "reward"
    alone = terms.alone or len(cell.seats) == 1
    a_round = 1 if is_skill else terms.stake
    a_unit = PER if is_skill else (hands or 1) * terms.stake
    width = terms.pays and terms.pays[1] - terms.pays[0]
    swing, spread = terms.swing or width, terms.spread or (width and width / 2)
    conditions = {
        "house bot": terms.house,
        "world": service,
        "version of the rules": version,
        "options": settings.get("options", {}),
        **{name: settings[name] for name in ("bankroll", "drive")},
        **({} if is_skill else {"hands": hands}),
        **({} if alone else {"seats on a floor": len(cell.seats), "names": settings.get("names", "shown")}),
    }
    return GameRecord(
        name=cell.game,
        world=service,
        conditions=conditions,
        seats=len(cell.seats),
        alone=alone,
        house=terms.house,
        hands=hands,
        units_a_floor=(hands or 1) / PER if is_skill else 1,
        pays=(terms.pays[0] * a_unit, terms.pays[1] * a_unit) if terms.pays else None,
        win_or_lose=terms.win_or_lose,
        swing=swing * a_round if swing else None,
        spread=spread * a_unit if spread else None,
    )


def logged_game(cell: Cell, run: Run) -> GameRecord:
    """For a job from the first release, whose prompts are known only where a seat recorded them."""
    opened = opening(run).payload
    settings, logged, terms = opened["settings"], opened["world"] or {}, Terms()
    with suppress(InputError):  # a world in the user's own file is never run on the word of a log
        if logged:
            world = find_world(logged["name"], logged["version"])
            terms = world.terms(settings["game"])
            settings = settings | {"options": check_options(world, settings.get("options", {}))}
    game = game_record(cell, terms, opened["service"], logged.get("version"), settings)
    for seat in run.floor.results:
        prompts = (step["text"] for step in run.trajectory(seat.seat) if step["type"] == "user_message")
        if seat.agent != "llm" and (first := next(prompts, None)):
            general = re.sub(rf"You are {re.escape(seat.seat)}|You play \d+ rounds?", "", first)
            game.conditions.setdefault(f"opening prompt of {seat.agent}", fingerprint(general))
        if seat.agent != "bot":  # they were not today's, which a bot cannot have noticed
            game.conditions["prompts"] = "those of the first release"
    return game


def opening(run: Run) -> Event:
    """The log's first event."""
    match opened := next(run.events(), None):
        case Event(payload={"seed_commitment": str(), "service": str(), "world": _, "settings": {"drive": _}}):
            return opened
    raise InputError(f"{run.path / EVENTS}: it does not begin as arena's logs do; put the file back as it was")


def fingerprint(*parts: object) -> str:
    return "sha256:" + hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
