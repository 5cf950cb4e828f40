"""What makes an agent the same one from job to job."""

from itertools import accumulate
from typing import NamedTuple

from arena.config.roster import Roster, RosterEntry
from arena.plan.floor import FloorPlan
from arena.ranking.games import fingerprint
from arena.records.events import Json


class Entrant(NamedTuple):
    entry: RosterEntry
    identity: Json
    """As `JobRecord.agents` has it."""


def agents_of(draft: FloorPlan, given: Roster | None, has_fillers: bool = False) -> dict[str, Entrant]:
    """By name. `given` is the user's roster, of which the draft's may be a copy that was fitted to its world."""
    entries = draft.roster.agents[: -1 if has_fillers else None]
    starts, agents = accumulate((entry.count for entry in entries), initial=0), {}
    for entry, start in zip(given.agents if given else entries, starts, strict=False):
        seat = draft.seats[start]
        identity = {
            "agent": seat.agent.name,
            "model": entry.model.lower() if entry.agent == "bot" and entry.model else seat.model,
            "reasoning_effort": seat.effort,
            **entry.model_dump(mode="json", include={"params", "protocol", "memory_tokens", "style"}),
            "instructions": seat.instructions and fingerprint(seat.instructions),
            "system": seat.llm and seat.llm.system and fingerprint(seat.llm.system),
        }
        agents[seat.entry] = Entrant(entry, identity)
    return agents
