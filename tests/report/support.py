"""Small jobs that are played without Ray, and hands that are played move by move."""

import asyncio
import json
import shutil

from arena import JobConfig, Roster
from arena.plan.job import placed
from arena.plan.tournament import plan_tournament
from arena.ranking.job_summary import write_job_summaries
from arena.records.events import FORMAT, Event
from arena.records.job import JobRecord
from arena.report.build import compose, load_subject
from arena.services.worlds.casino.tournament import CasinoTournament
from arena.world.base import Setup
from arena.world.chance import Chance, new_seed
from arena.world.referee import Referee
from tests.support import play_plan

BLACKJACK = "six-deck-blackjack-s17"


def play_job(out, *agents, planner=plan_tournament, seed=1, **settings):
    plan, floors = planner(JobConfig(roster=Roster(agents=agents), seed=seed, **settings)), {}
    out.mkdir()
    for cell, floor in plan.floors:
        floors[cell.name], cell.state = asyncio.run(play_plan(placed(floor, out, cell))).floor, "finished"
    record = JobRecord(
        format=FORMAT,
        kind=plan.kind,
        name=plan.name,
        state="finished",
        suite=plan.config.suite and plan.name,
        games=plan.games,
        agents={name: agent.identity for name, agent in plan.agents.items()},
        floors=[cell for cell, _ in plan.floors],
    )
    write_job_summaries(out, record, floors)
    return out


def edited(job, copy, change):
    """A copy in which `change(seat)` gives the fields to replace in each seat's result."""
    shutil.copytree(job, copy)
    for file in copy.glob("*/floor.json"):
        floor = json.loads(file.read_text())
        file.write_text(json.dumps(floor | {"results": [seat | change(seat) for seat in floor["results"]]}))
    return copy


def sections(*jobs):
    return {section.title: section for section in compose(load_subject(jobs)).sections}


def table(found, name):
    """Its rows, each by the titles of the columns."""
    [one] = (table for section in found.values() for table in section.tables if table.name == name)
    return [{column.title: cell for column, cell in zip(one.columns, row, strict=True)} for row in one.rows]


def prose(found, title):
    return " ".join(found[title].paragraphs)


def hands(game, seats, moves, count=1, world=CasinoTournament):
    """The log of these moves, as in `a call, b raise, c late, a gone`."""
    referee = Referee(world(Setup(tuple(seats), 1000, game, count), Chance(new_seed(1))))
    drafts = referee.start()
    for seat, verb in map(str.split, moves.split(",")):
        if verb in ("late", "gone"):
            drafts += referee.time_out(seat) if verb == "late" else referee.remove(seat, "error")
            continue
        turn = referee.observe(seat)
        [action] = (action for action in turn["legal_actions"] if action["verb"] == verb)
        drafts += referee.act(seat, turn["request_id"], action)
    return [Event(seq, 0, *draft, "") for seq, draft in enumerate(drafts)]
