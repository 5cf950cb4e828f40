"""The settings that a job keeps, to be resumed or extended, and its plan made again from them."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from arena.config.job import JobConfig
from arena.config.roster import RosterEntry
from arena.errors import InputError
from arena.plan.extension import plan_extension
from arena.plan.floor import Deadline
from arena.plan.games import Versions, plan_games
from arena.plan.job import JobPlan
from arena.plan.tournament import planned
from arena.ranking.games import opening
from arena.ranking.league import League, league_of
from arena.records.events import Json
from arena.records.folder import EVENTS, SETTINGS, reading, write_private
from arena.records.job import Job
from arena.records.lines import EventReader
from arena.runner.resume import config_of, moved, saved_in
from arena.tasks.plan import plan_tasks

_OF_ONE_COMMAND = {"out", "roster", "seed", "floors", "until"}


def private_settings(plan: JobPlan) -> Json:
    """For `.private.json`, which goes when the job has finished."""
    first = plan.floors[0][1]
    return {
        "seed": plan.seed,
        "cwd": str(Path.cwd()),
        "config": plan.config.model_dump(mode="json", exclude_unset=True, exclude={"out"}),
        "private_files": [str(path) for path in first.private_files],
        "deadline_clock": first.deadline.clock,
        "guards_rewards": True,
        "first_floor": len(plan.extends.jobs[0].record.floors) if plan.extends else 0,
    }


def keep_settings(folder: Path, plan: JobPlan) -> None:
    """For `arena extend`. This file stays, so an entry that may hold a secret is left out, and must be given again."""
    entries = _kept(folder).get("agents", {}) | {
        name: entry.model_dump(mode="json", exclude_unset=True)
        for name, (entry, _) in plan.agents.items()
        if not entry.env and not urlsplit(entry.api_base or "").query
    }
    config = plan.config.model_dump(mode="json", exclude_unset=True, exclude=_OF_ONE_COMMAND | {"service_env"})
    kept = {"cwd": str(Path.cwd()), "config": config, "agents": entries, "service_env": [*plan.config.service_env]}
    write_private(folder, kept | {"private_files": [*map(str, plan.floors[0][1].private_files)]}, SETTINGS)


def plan_job_again(job: Job, total_budget_usd: float | None, address: str | None = None) -> JobPlan:
    with saved_in(job.path) as saved:
        budget = {"total_budget_usd": total_budget_usd} if total_budget_usd else {}
        # A job that does not say how it treats names began before they could be hidden.
        config = JobConfig.model_validate({"names": "shown"} | config_of(saved) | budget | moved(address))
        cells = job.record.floors[saved.get("first_floor", 0) :]
        if job.record.kind == "tasks":
            if "guards_rewards" not in saved:  # it began before they could be, and its floors must agree
                config = config.model_copy(update={"trust_agent_code": True})
            plan = plan_tasks(config, saved["seed"], job.record)
            fits = [(c.name, c.seats) for c, _ in plan.floors] == [(c.name, c.seats) for c in cells]
        else:
            games = plan_games(config, _versions(job))
            seats = {game.name: set(game.seating.seats) for game in games}
            if fits := all(seats.get(cell.game, set()).issuperset(cell.seats) for cell in cells):
                plan = planned(config, games, cells, saved["seed"])
        if not fits:
            raise InputError(
                f"{job.path}: its settings now give other floors than it lists; put its files back as they were"
            )
        plan = _hiding(plan, saved["private_files"])
    if budget:
        write_private(job.path, saved | {"config": saved["config"] | budget})
    if "deadline_clock" in saved:
        return plan
    # Such a job began under a deadline by the wall clock, and its floors must agree.
    return replace(plan, floors=[(c, replace(f, deadline=Deadline(f.config.deadline))) for c, f in plan.floors])


def plan_more(job: Job, changes: JobConfig) -> JobPlan:
    """`changes` has the flags of `arena extend`."""
    if job.record.kind == "tasks":
        raise InputError(
            f"{job.path} is a job of tasks; run them again as a new job, and join the two with `arena rank`"
        )
    if job.record.state != "finished":
        raise InputError(f"{job.path} has not finished; finish it first, with `arena resume`")
    league = league_of(job)
    if league.left_out:
        raise InputError(f"{job.path} lacks some of the floors that it lists; put them back")
    kept = _kept(job.path) or _logged(league)
    with saved_in(job.path, kept, SETTINGS):
        if kept["service_env"]:
            raise InputError(f"{job.path} has not kept its --service-env; play a new job, and `arena rank` both")
        given = {name: getattr(changes, name) for name in changes.model_fields_set}
        config = JobConfig.model_validate(config_of(kept) | given)
        entries = {name: RosterEntry.model_validate(entry) for name, entry in kept["agents"].items()}
    if (budget := config.total_budget_usd) and (spent := job.record.cost_usd or 0) >= budget:
        raise InputError(f"{job.path} has spent ${spent:,.2f} of its ${budget:g}; give a larger --total-budget-usd")
    roster = changes.roster and changes.roster._document
    hidden = [*kept["private_files"], *([str(roster.path.absolute())] if roster else [])]
    return _hiding(plan_extension(league, config, entries), hidden)


def _kept(folder: Path) -> Json:
    if not (folder / SETTINGS).exists():
        return {}
    with reading(folder / SETTINGS, "it holds the job's settings") as kept:
        return dict(kept)


def _logged(league: League) -> Json:
    """As much as the logs say, for a job from the first release, or a copy without its settings."""
    record, games = league.jobs[0].record, league.games
    settings = opening(league.floors[0].run).payload["settings"]
    config = {name: settings[name] for name in settings.keys() & JobConfig.model_fields.keys() - {"game", "deadline"}}
    if record.suite:
        skill = next((floor.game.hands for floor in league.floors if floor.cell.unit != "reward"), None)
        config |= {"suite": record.suite, "hands": skill, "options": None}
    else:
        world = "casino" if any(game.house for game in games.values()) else record.name
        config |= {"benchmark": world, "games": [name for name in games if name]}
        config |= {"against": "house"} if all(game.seats == 1 for game in games.values()) and world == "casino" else {}
    counts = {seat.entry: set[str]() for floor in league.floors for seat in floor.run.floor.results}
    for seat in (seat for floor in league.floors for seat in floor.run.floor.results):
        counts[seat.entry].add(seat.seat)
    bots = {
        name: {"name": name, "agent": "bot", "model": agent["model"], "count": len(counts[name])}
        for name, agent in league.agents.items()
        if agent["agent"] == "bot"
    }
    return {"cwd": ".", "config": {"names": "shown"} | config, "agents": bots, "service_env": [], "private_files": []}


def _hiding(plan: JobPlan, files: list[str]) -> JobPlan:
    def hidden(own: list[Path]) -> list[Path]:
        return list(dict.fromkeys([*own, *map(Path, files)]))

    return replace(plan, floors=[(c, replace(f, private_files=hidden(f.private_files))) for c, f in plan.floors])


def _versions(job: Job) -> Versions:
    """Those under which it began. A job from the first release has one world, and says so only in its logs."""
    if job.record.games:
        return {game.name: game.conditions.get("version of the rules") for game in job.record.games}
    logs = (job.path / cell.name / EVENTS for cell in job.record.floors)
    opened = next((event for log in logs if log.exists() for event in EventReader(log).events()), None)
    version = (opened.payload.get("world") or {}).get("version") if opened else None
    return {cell.game: version for cell in job.record.floors}
