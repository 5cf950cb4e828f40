"""The plan of a tournament."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from arena.config.job import FOR_TASKS, MAX_FLOORS, JobConfig
from arena.errors import InputError
from arena.plan.duplicates import Deal, Seating, one_set, schedule
from arena.plan.floor import check_floor
from arena.plan.games import GamePlan, plan_games
from arena.plan.identity import agents_of
from arena.plan.job import JobPlan
from arena.records.job import Cell, GameRecord
from arena.world.chance import new_seed

DEFAULT_SETS = 5
MOST_SETS = 50
"""With `--until settled`, since equal agents never are."""
_DROWNS = 4
"""A game with this many times the spread of another decides nearly all of their mean."""


def plan_tournament(config: JobConfig) -> JobPlan:
    config.refuse("is for `arena run`", "tasks_dir", "repeat", *FOR_TASKS)
    if "names" not in config.model_fields_set and not config.environment_manifest:
        config = config.model_copy(update={"names": "hidden"})
    games, seed = plan_games(config), new_seed(config.seed)
    seatings = {game.name: game.seating for game in games}
    total = floor_count(config, seatings)
    cells = cells_of(islice(schedule(seatings, seed), total), games, digits=len(str(total)))
    plan = planned(config, games, cells, seed)
    if config.until and len(plan.agents) < 2:
        raise InputError("--until settled needs two agents to tell apart; add one, or leave it out")
    plan.notices.extend([*set_notices(cells, seatings), *([] if config.suite else _scale_notices(plan.games))])
    return plan


def floor_count(config: JobConfig, seatings: Mapping[str | None, Seating]) -> int:
    whole = sum(len(one_set(seating)) for seating in seatings.values())
    return config.floors or whole * (max(1, min(MOST_SETS, MAX_FLOORS // whole)) if config.until else DEFAULT_SETS)


def cells_of(deals: Iterable[Deal], games: Sequence[GamePlan], digits: int, first: int = 1) -> list[Cell]:
    by_name = {game.name: game for game in games}
    return [by_name[game].cell(f"floor-{n:0{digits}}", set, seats) for n, (set, game, seats) in enumerate(deals, first)]


def planned(config: JobConfig, games: Sequence[GamePlan], cells: Sequence[Cell], seed: str) -> JobPlan:
    """The job that plays these floors."""
    by_name, records = {game.name: game for game in games}, dict[str | None, GameRecord]()
    _check_isolation(games[0])
    for cell in cells:
        if cell.game not in records:
            check_floor(by_name[cell.game].draft.seating(cell.seats))
            records[cell.game] = by_name[cell.game].record(cell)
    floors = [(cell, by_name[cell.game].floor(cell, seed)) for cell in cells]
    name = config.suite.name if config.suite else games[0].draft.name
    notices = [notice for game in games for notice in game.notices]
    agents = agents_of(games[0].draft, config.roster, games[0].has_fillers)
    return JobPlan("tournament", name, config, floors, seed, [*dict.fromkeys(notices)], [*records.values()], agents)


def set_notices(cells: Sequence[Cell], seatings: Mapping[str | None, Seating], extends: bool = False) -> list[str]:
    set_size = {game: len(one_set(seating)) for game, seating in seatings.items()}
    sets = Counter(game for game, _ in {(cell.game, cell.example) for cell in cells})
    whole, is_first = sum(set_size.values()), not extends or any(seating.newcomers for seating in seatings.values())
    if is_first and (unplayed := [game for game in set_size if not sets[game]]):
        raise InputError(
            f"--floors: {len(cells)} would never reach {unplayed[0]}; one duplicate set of each is {whole}"
        )
    notices = []
    if (last := sum(cell.example == cells[-1].example for cell in cells)) < set_size[cells[-1].game]:
        notices.append(
            f"the last duplicate set has only {last} of its {set_size[cells[-1].game]} floors, which is fair but "
            f"noisier; a multiple of {whole} floors fills every set"
        )
    if is_first and min(sets.values()) < 2:
        notices.append(f"an interval needs two duplicate sets of each game, which is {2 * whole} floors")
    return notices


def _scale_notices(games: Sequence[GameRecord]) -> list[str]:
    scaled = sorted((game.spread, str(game.name)) for game in games if game.spread)
    if not scaled or scaled[-1][0] < _DROWNS * scaled[0][0]:
        return []
    return [f"the swings of {scaled[-1][1]} will drown {scaled[0][1]} in the total; a --suite gives each its own scale"]


def _check_isolation(game: GamePlan) -> None:
    plan = game.draft
    if plan.config.sandbox == "none" and any(seat.agent.protocol == "acp" for seat in plan.seats):
        raise InputError(
            "--sandbox none: a tournament deals the same cards again, and an agent with no isolation could read them "
            "in the job folder; use --sandbox local or docker"
        )
    if plan.config.isolation == "shared":
        raise InputError("--isolation shared lets rivals read each other's cards; leave it out of a tournament")
