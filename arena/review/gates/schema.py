"""Every file parses and has its fields, which are the same on every sandbox."""

import json
from collections.abc import Iterable, Iterator

from pydantic import TypeAdapter, ValidationError

from arena.errors import InputError
from arena.records.events import Json
from arena.records.folder import EVENTS, RESULT, RESULTS, ROSTER, SKILL, STREAMS
from arena.records.graph import GRAPH
from arena.records.large_files import KeyReader
from arena.records.lines import LineReader
from arena.records.results import SeatCard
from arena.review.evidence import Evidence
from arena.review.findings import Found, unless

NAME = "P-SCHEMA"

_FIELDS = {
    EVENTS: "seq ts type actor payload hash",
    SKILL: "kind seq seat game",
    GRAPH: "schema_version nodes edges metrics",
    RESULTS: "example_id prompt completion tool_defs reward score metrics timing is_completed is_truncated error "
    "stop_condition info token_usage trajectory",
    RESULT: "task_name rollout_name agent agent_name model rewards n_tool_calls n_prompts agent_result final_metrics "
    "trajectory_summary error verifier_error partial_trajectory started_at finished_at timing",
    STREAMS["acp"]: "type",
    STREAMS["llm"]: "request response duration_ms metadata",
}


def check(floor: Evidence) -> Iterator[Found]:
    files = {EVENTS: None, SKILL: None, GRAPH: None, RESULTS: len(floor.seats)}
    yield unless([*_roster(floor), *_problems(floor, "", files)], None, "the floor's files are whole")
    for seat in floor.seats:
        files = {RESULT: None, RESULTS: 1, STREAMS["acp"]: None, STREAMS["llm"]: None}
        yield unless(_problems(floor, f"{seat.seat}/", files), seat.seat, "its files are whole")


def _roster(floor: Evidence) -> Iterator[str]:
    try:
        cards = TypeAdapter(list[SeatCard]).validate_python(json.loads((floor.path / ROSTER).read_bytes()))
    except (OSError, ValueError, ValidationError):
        yield f"{ROSTER} is missing, or is no list of seats"
        return
    if [(card.seat, card.agent, card.model) for card in cards] != [(s.seat, s.agent, s.model) for s in floor.seats]:
        yield f"{ROSTER} and floor.json name different seats, agents or models"


def _problems(floor: Evidence, folder: str, files: dict[str, int | None]) -> Iterator[str]:
    """`files` has the number of rows of those that have a fixed one."""
    for name, wanted in files.items():
        reader = (KeyReader if name == RESULTS else LineReader)(floor.path / folder / name)
        fields, count = set(_FIELDS[name].split()), 0
        try:
            rows: Iterable[Json] = reader.read() if name.endswith("l") else [floor.read(folder + name)]
            for count, row in enumerate(rows, 1):
                if missing := fields - row.keys():
                    raise InputError(f"{folder}{name}: record {count} lacks {', '.join(sorted(missing))}")
        except InputError as error:
            yield str(error)
            continue
        if reader.cut:
            yield f"{folder}{name} ends in half a line"
        elif wanted not in (None, count):
            yield f"{folder}{name} has {count} rows, not {wanted}"
