"""What a reader needs to play the jobs again: the games' conditions, the prompts' hashes and the agents' settings."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from arena.records.events import Json
from arena.report.document import AGENT, Column, Table
from arena.report.subject import Subject
from arena.report.wording import counted, listed

_HASH_DIGITS, _MOST_HASHES = 16, 4


def game_sentence(subject: Subject, name: str | None) -> str:
    game, floors = subject.games[name], subject.floors_of(name)
    known = game.conditions
    lengths = sorted({floor.game.hands for floor in floors if floor.game.hands})
    rounds = " or ".join([*(f"{n:,}" for n in lengths[:-1]), *(counted(n, "round") for n in lengths[-1:])])
    sets = counted(len({floor.sample for floor in floors}), "set")
    rules = known.get("version of the rules")
    facts = [
        f"the outside service {game.world}" if rules is None else f"the world {game.world}, version {rules}",
        *([f"against the house bot {game.house}"] if game.house else []),
        *([counted(game.seats, "seat")] if not game.alone else []),
        *([f"names {known['names']}"] if "names" in known else []),
        *(["spare seats filled by unranked bots"] if game.fillers else []),
        *([f"options {_settings(known['options'])}"] if known.get("options") else []),
        *(
            f"hash of the {what} {_short(value)}"
            for what, value in known.items()
            if isinstance(value, str) and value.startswith("sha256:")
        ),
    ]
    played = counted(len(floors), "floor") + (f" of {rounds}" if rounds else "")
    return f"The game {subject.title_of(name)} had {played} in {sets} ({'; '.join(facts)})."


def prompts_sentence(subject: Subject) -> Iterator[str]:
    hashes, unrecorded = defaultdict(list), []
    for floor in subject.floors:
        for seat in floor.run.floor.results:
            if seat.prompt_sha256:
                hashes[floor.game.name].append(seat.prompt_sha256)
            elif seat.agent == "llm":
                unrecorded.append(seat.entry)
    if hashes:
        games = (
            _hashes(own) + f" at {subject.title_of(game)}" * (len(subject.games) > 1) for game, own in hashes.items()
        )
        yield f"The SHA-256 hashes of the llm agent's system prompts begin {'; '.join(games)}."
    if unrecorded:
        yield f"On some floors, no hash of the system prompt was recorded for {listed(sorted(set(unrecorded)))}."


def agents_table(subject: Subject) -> Table:
    rows = []
    for agent in subject.agents:
        known, seats = subject.league.agents.get(agent, {}), [seat for _, seat in subject.seats_of(agent)]
        settings = {name: value for name, value in known.items() if name not in ("agent", "model", "params")}
        settings |= known.get("params") or next((seat.params for seat in seats if seat.params), {})
        for name, field in (("protocol", "move_protocol"), ("memory_tokens", "memory_tokens")):  # as they were used
            if used := {str(value) for seat in seats if (value := getattr(seat, field)) is not None}:
                settings[name] = " or ".join(sorted(used))
        rows.append(
            {
                AGENT: agent,
                Column("Program", "name"): known.get("agent"),
                Column("Model", "name"): known.get("model"),
                Column("Settings", "prose"): _settings(settings) or None,
            }
        )
    return Table.of("agents", "The agents and their settings.", rows)


def _settings(settings: Json) -> str:
    return ", ".join(
        f"{name}={_short(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in settings.items()
        if value is not None
    )


def _short(text: str) -> str:
    return text.removeprefix("sha256:")


def _hashes(hashes: Iterable[str]) -> str:
    """A prompt may name its seat, so one agent can have several. Each floor.json has them all."""
    found = sorted({digest[:_HASH_DIGITS] for digest in hashes})
    rest = [f"{len(found) - _MOST_HASHES:,} more"] if found[_MOST_HASHES:] else []
    return listed([*found[:_MOST_HASHES], *rest])
