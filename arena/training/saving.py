"""An episode as a run folder."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from arena.errors import InputError
from arena.records.events import Draft, Event, Json
from arena.records.folder import EVENTS, STREAMS, check_unused, create_run_folder
from arena.records.journal import Journal
from arena.records.run import Run, load_run
from arena.scoring.summary import write_summaries
from arena.training.episode import Episode

_AGENT = {"agent": "make_env", "model": None, "protocol": "in-process", "byoa": True}


def save_episode(episode: Episode, out: Path, is_guessable: bool) -> Run:
    if episode.seat:
        raise InputError("this episode is not over, and its folder would show its seed; play it to its end first")
    check_unused(out)
    plan, referee = episode.plan, episode.referee
    floor = plan.floor.seating(list(referee.seats))
    floor = replace(floor, config=floor.config.model_copy(update={"seed": 0 if is_guessable else None}))
    cards = [seat.card.model_dump() | (_AGENT if seat.id in plan.agents else {}) for seat in floor.seats]
    folder = create_run_folder(out, floor.name, cards, {"seed": episode.seed})
    opened = floor.opening(episode.seed, None, floor.config.bankroll) | {"roster": cards}
    ending = {"seed": episode.seed, "standings": referee.standings(), "outcomes": referee.outcomes()}
    playing = [
        Draft("seat_status", seat, {"text": f"{seat} is playing", "status": "playing"}) for seat in referee.seats
    ]
    journal = Journal(folder / EVENTS)
    try:  # moves are not timed, so all have the time of the start
        events = journal.append([Draft("floor_opened", "", opened), *playing, *episode.log], at=episode.began)
        notes = [draft for seat in referee.seats for draft in _seat_notes(episode, seat)]
        journal.append([*notes, Draft("floor_closed", "", {"text": "The floor closes", **ending})])
    finally:
        journal.close()
    for seat in referee.seats:
        rows = (json.dumps(step | {"ts": events[0].ts}) + "\n" for step in _steps(episode, seat, events))
        (folder / seat / STREAMS["acp"]).write_text("".join(rows), encoding="utf-8")
    write_summaries(folder, plan.world, "finished", None)
    return load_run(folder)


def _steps(episode: Episode, seat: str, events: list[Event]) -> Iterator[Json]:
    """Its trajectory: what it was shown and said, and its moves, in order."""
    steps: list[tuple[int, Json]] = []
    for said in (said for said in episode.said if said.seat == seat):
        steps.append((said.after, {"type": "user_message", "text": said.message}))
        steps.append((said.after, {"type": "agent_message", "text": said.reply}))
    for at, event in enumerate(events[-len(episode.log) :]):
        if event.type == "action_applied" and event.actor == seat:
            title = f"act {event.payload['request_id']} {json.dumps(event.payload['action'])}"
            call = {"tool_call_id": f"move-{event.seq}", "kind": "execute", "title": title, "status": "completed"}
            steps.append((at, {"type": "tool_call", **call, "content": []}))
    return (step for _, step in sorted(steps, key=itemgetter(0)))


def _seat_notes(episode: Episode, seat: str) -> list[Draft]:
    tries = Counter(said.was_legal for said in episode.said if said.seat == seat)
    counts = {
        "illegal_moves": tries[False],
        "unreadable_replies": tries[None],
        "forced_moves": episode.forced.get(seat, 0),
    }
    was_cut = any(draft.type == "seat_left" and draft.actor == seat for draft in episode.log)
    sat_out = any(draft.type == "seat_sat_out" and draft.actor == seat for draft in episode.log)
    outcome = "timeout" if was_cut else "idle" if sat_out else "finished"
    ended = {
        "status": "ended",
        "outcome": outcome,
        "error": None,
        "prompts": tries.total(),
        "nudges": 0,
        "routed": None,
    }
    notes = [Draft("seat_counts", seat, {"text": f"{seat}'s moves are counted", **counts})] * any(counts.values())
    return [*notes, Draft("seat_status", seat, {"text": f"{seat} has ended: {outcome}", **ended})]
