"""Derives a floor's summaries from its logs. It needs nothing that was only in memory."""

import shutil
from importlib.metadata import version
from pathlib import Path

from arena.errors import FloorError
from arena.records.folder import FLOOR, PRIVATE, RESULTS, read_private, replacing, write_json
from arena.records.graph import write_graph
from arena.records.results import ErrorCategory, FloorResult, SeatCard, State
from arena.records.rollout import Rollout
from arena.records.tally import Tally
from arena.scoring.places import merits
from arena.scoring.reward import seat_rewards
from arena.scoring.skill_file import SkillFile, Skills
from arena.world.base import World


def write_summaries(
    folder: Path,
    world: type[World] | None,
    state: State,
    error: str | None,
    category: ErrorCategory = "infrastructure",
    measured: Skills | None = None,
) -> None:
    """The ending counts only if the log's last event tells of none. With `measured`, skill.jsonl is there already."""
    tally = Tally.of(folder)
    if not tally.opened:
        raise FloorError(error or "the floor was stopped before it opened")
    settings, closed = tally.opened["settings"], tally.closed or {"state": state, "error": error}
    # A world's log carries its scores, but what an outside service did not tell us is unknown.
    standings = tally.scores if world or closed.get("standings") else {}
    scored = seat_rewards(tally, standings)
    measured = measured or SkillFile(folder, world, closed.get("seed") or read_private(folder)["seed"]).finish()
    skill = measured.in_all
    results, trees, steps = [], {}, {}
    with replacing(folder / RESULTS) as joined:
        for card in map(SeatCard.model_validate, tally.opened["roster"]):
            rollout = Rollout(folder, card, tally)
            results.append(rollout.result())
            trees[card.seat], steps[card.seat] = rollout.tree, rollout.steps
            luckless = {"skill": skill[card.seat].value} if card.seat in skill else {}
            with rollout.write({**luckless, **own} if (own := scored.get(card.seat)) else None).open() as row:
                shutil.copyfileobj(row, joined)
    floor = FloorResult(
        format=tally.opened["format"],
        arena_version=version("arena-floor"),
        state=closed["state"],
        error=closed.get("error"),
        error_category=closed.get("error_category", category) if closed["state"] == "failed" else None,
        service=tally.opened["service"],
        service_url=tally.opened["service_url"],
        drive=settings["drive"],
        sandbox=settings["sandbox"],
        isolation=settings.get("isolation", "seat"),
        reward_mode=settings["reward"],
        starting_bankroll=tally.starting_score,
        options=settings.get("options", {}),
        aliases=tally.opened.get("aliases", {}),
        seed_guessable=tally.opened["seed_guessable"],
        standings=standings,
        reward={seat: own["reward"] if own else None for seat, own in scored.items()},
        task=settings.get("task"),
        skill=skill,
        skill_per_stake=measured.per_stake,
        has_stakes=measured.has_stakes,
        outcomes=closed.get("outcomes") or {},
        results=results,
    )
    floor.ranking = [*merits(floor)]
    write_graph(folder, floor, trees, steps)
    write_json(folder / FLOOR, floor.model_dump())
    if floor.state == "finished":
        (folder / PRIVATE).unlink(missing_ok=True)
