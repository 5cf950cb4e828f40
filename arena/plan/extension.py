"""The plan of more floors for a tournament that has finished."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from arena.config.job import MAX_FLOORS, JobConfig
from arena.config.roster import Roster, RosterEntry
from arena.errors import InputError
from arena.plan.duplicates import Deal, Seating, schedule, usual_share
from arena.plan.games import GamePlan, plan_games
from arena.plan.identity import Entrant, agents_of
from arena.plan.job import JobPlan
from arena.plan.tournament import cells_of, floor_count, planned, set_notices
from arena.ranking.leaderboard import leaderboard
from arena.ranking.league import League, check_same
from arena.ranking.standings import is_settled
from arena.records.job import GameRecord
from arena.world.chance import new_seed

_NOW = "this extension"


def plan_extension(league: League, config: JobConfig, kept: Mapping[str, RosterEntry]) -> JobPlan:
    """`config` is the job's own, with the roster that was given now, if any. `kept` has entries of its old agents."""
    job, earlier, entries = league.jobs[0], league.games, dict(kept)
    given = {}
    if config.roster:
        first = plan_games(config)[0]
        given = agents_of(first.draft, config.roster, first.has_fillers)
    _check_agents(league, given)
    entries |= {name: agent.entry for name, agent in given.items()}
    new = [name for name in given if name not in league.agents]
    if not (new or config.floors or config.until):
        said = "the job has all of these agents already" if given else "there is nothing to add"
        raise InputError(f"{job.path}: {said}; give --agents with a new agent, --floors N or --until settled")
    if config.until and not new and is_settled(leaderboard(league)):
        raise InputError(f"{job.path}: its order is settled already; give --floors N without --until to play on")
    needed = new if new and all(game.alone for game in earlier.values()) else [*league.agents, *new]
    if unknown := [name for name in needed if name not in entries]:
        raise InputError(
            f"{job.path} has not kept the settings of {unknown[0]}, which must play too; give --agents with a roster "
            "that has its entry, under that name"
        )
    config = config.model_copy(update={"roster": Roster(agents=[entries[name] for name in needed])})
    games, seed, old = plan_games(config), new_seed(), job.record.floors
    if (names := [game.name for game in games]) != [*earlier]:
        raise InputError(f"{job.path} played {[*earlier]}, and its settings now give {names}; play a new job")
    seatings = {game.name: _seating(game, earlier[game.name], new) for game in games}
    deals = schedule(seatings, seed, first=max(cell.example for cell in old) + 1)
    is_counted = config.floors or config.until
    deals = islice(deals, floor_count(config, seatings)) if is_counted else _catching_up(deals, league, seatings)
    cells = cells_of(deals, games, digits=len(old[0].name.removeprefix("floor-")), first=len(old) + 1)
    if len(old) + len(cells) > MAX_FLOORS:
        raise InputError(f"{job.path} would have over {MAX_FLOORS:,} floors; play a new job, and `arena rank` both")
    plan = planned(config, games, cells, seed)
    _check_agents(league, plan.agents)  # the files that an old entry names may have changed
    for game in plan.games:
        what, before = f"the game {game.name or game.world}", earlier[game.name]
        check_same(what, before.conditions, game.conditions, (job.path, _NOW), "play a new job")
        earlier[game.name] = before.model_copy(update={"conditions": before.conditions | game.conditions})
    plan.notices.extend(set_notices(cells, seatings, extends=True))
    return replace(plan, games=[*earlier.values()], extends=league)


def _check_agents(league: League, agents: Mapping[str, Entrant]) -> None:
    for name, agent in agents.items():
        places, fix = (league.jobs[0].path, _NOW), "put it back as it was, or give the new one another `name`"
        check_same(f"the agent {name}", league.agents.get(name, {}), agent.identity, places, fix)


def _seating(game: GamePlan, before: GameRecord, new: Sequence[str]) -> Seating:
    """Tables keep their size, since that is part of a game's rules."""
    newcomers = [seat.id for seat in game.draft.seats if seat.entry in new]
    if before.alone:
        return Seating(newcomers or game.seating.seats, game.table_size if game.terms.alone else 1, newcomers)
    return Seating(game.seating.seats, before.seats, newcomers)


def _catching_up(deals: Iterator[Deal], league: League, seatings: Mapping[str | None, Seating]) -> Iterator[Deal]:
    """Whole sets, until in each game every new seat has as many floors and sets as the others."""
    cells = league.jobs[0].record.floors
    wanted = {game: usual_share([cell for cell in cells if cell.game == game]) for game in seatings}
    played, begun, current = Counter[tuple[str | None, str]](), Counter[str | None](), None
    for deal in deals:
        if deal.set != current:
            for game, (least_floors, least_sets) in [*wanted.items()]:
                if begun[game] >= least_sets and all(played[game, s] >= least_floors for s in seatings[game].newcomers):
                    del wanted[game]
            current = deal.set
            begun[deal.game] += 1
        if not wanted:
            return
        if deal.game in wanted:
            played.update((deal.game, seat) for seat in deal.seats)
            yield deal
