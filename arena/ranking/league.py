"""The floors of one job or of several, which are joined only if their scores are comparable."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from arena.errors import InputError
from arena.ranking.games import logged_game, opening
from arena.ranking.rating import Score, groups, meetings
from arena.records.events import Json
from arena.records.job import Cell, GameRecord, Job, load_job
from arena.records.results import FloorResult
from arena.records.run import Run

_TASKS = GameRecord(name=None, world="tasks", alone=True)
_WHY_LEFT = {"planned": "not played", "interrupted": "interrupted", "failed": "failed", "finished": "missing"}


class Played(NamedTuple):
    """A floor that has ended, in any state."""

    cell: Cell
    run: Run
    game: GameRecord
    """Its `name` is the game's in the league, which may differ from `cell.game`."""
    sample: Hashable
    """Floors with the same deals, or the same task, are one sample."""

    @property
    def is_ranked(self) -> bool:
        return self.run.floor.state == "finished"


@dataclass
class League:
    jobs: list[Job]
    floors: list[Played]
    agents: dict[str, Json]
    """As `JobRecord.agents`."""
    in_points: bool
    """Whether each game is divided by its spread before the games are averaged."""
    left_out: list[str] = field(default_factory=list)
    """A sentence for each kind of floor that is not ranked."""

    @property
    def is_tasks(self) -> bool:
        return self.jobs[0].record.kind == "tasks"

    @property
    def games(self) -> dict[str | None, GameRecord]:
        games: dict[str | None, GameRecord] = {}
        for game in {id(floor.game): floor.game for floor in self.floors}.values():
            first = games.get(game.name, game)
            games[game.name] = first.model_copy(update={"fillers": sorted({*first.fillers, *game.fillers})})
        return games

    def scores(self) -> Iterator[Score]:
        for cell, run, game, sample in (floor for floor in self.floors if floor.is_ranked):
            floor, name = run.floor, str(run.path)
            for seat in floor.results:
                value = floor.reward.get(seat.seat) if cell.unit == "reward" else floor.skill[seat.seat].value
                if value is not None:
                    yield Score(seat.entry, seat.seat, game.name, sample, name, value * cell.scale, game.units_a_floor)


def league_of(job: Job, results: Mapping[str, FloorResult] | None = None) -> League:
    """`results` are those of its floors that have ended, by name, if the caller has them."""
    record = job.record
    if results is None:
        results = {run.path.name: run.floor for run in job.runs()}
    games, floors, agents = {game.name: game for game in record.games}, [], dict(record.agents)
    for cell in (cell for cell in record.floors if cell.name in results):
        run = Run(job.path / cell.name, results[cell.name])
        if cell.game not in games:
            games[cell.game] = _TASKS if record.kind == "tasks" else logged_game(cell, run)
        for seat in () if record.agents else run.floor.results:
            agents.setdefault(seat.entry, seat.model_dump(include={"agent", "model", "reasoning_effort"}))
        floors.append(Played(cell, run, games[cell.game], cell.example))
    ranked = {floor.cell.name for floor in floors if floor.is_ranked}
    left = Counter(cell.state for cell in record.floors if cell.name not in ranked)
    left_out = [f"Left out: {_floors(n)} of {job.path.resolve().name} ({_WHY_LEFT[why]})." for why, n in left.items()]
    if skipped := [task.task for task in record.skipped]:
        left_out.append(f"Left out: the skipped task{'s' * (len(skipped) > 1)} {', '.join(skipped)}.")
    return League([job], floors, agents, record.suite is not None, left_out)


def load_league(paths: Sequence[Path]) -> League:
    """Raises `InputError`, with what differs, for jobs whose scores are not comparable."""
    folders = [path for at, path in enumerate(paths) if path.resolve() not in map(Path.resolve, paths[:at])]
    parts = [league_of(load_job(folder)) for folder in folders]
    league = parts[0] if len(parts) == 1 else _joined(parts)
    if not any(floor.is_ranked for floor in league.floors):
        raise InputError(f"{paths[0]}: no floor has finished, so there is nothing to rank; use `arena resume`")
    return league


def check_same(what: str, ours: Json, theirs: Json, places: tuple[object, object], fix: str) -> None:
    """What only one side has recorded cannot be held against it."""
    for name, value in ours.items():
        if name in theirs and theirs[name] != value:
            one, other = (json.dumps(side[name], ensure_ascii=False)[:200] for side in (ours, theirs))
            raise InputError(f"{what} differs in its {name}: {one} in {places[0]}, and {other} in {places[1]}; {fix}")


def _joined(parts: list[League]) -> League:
    if len({part.is_tasks for part in parts}) > 1:
        raise InputError("a job of tasks and a tournament are not comparable; rank them separately")
    games: dict[str, list[tuple[Path, GameRecord]]] = {}
    agents: dict[str, list[tuple[Path, Json]]] = {}
    floors, logs, copies = [], set[str](), 0
    several = len({_key(game) for part in parts for game in part.games.values()}) > 1
    for part in parts:
        path, named = part.jobs[0].path, {}
        for name, game in part.games.items():
            for other, known in (same := games.setdefault(_key(game), [])):
                what = f"the game {game.name or game.world}"
                check_same(what, known.conditions, game.conditions, (other, path), "rank these jobs separately")
            same.append((path, game))
            first = same[0][1]
            named[name] = game.model_copy(update={"name": first.name or (first.world if several else None)})
        for name, agent in part.agents.items():
            for other, settings in agents.setdefault(name, []):
                check_same(f"the agent {name}", settings, agent, (other, path), "one name must mean one agent")
            agents[name].append((path, agent))
        for floor in part.floors:
            opened = opening(floor.run)
            if floor.is_ranked and opened.hash in logs:
                copies += 1
                continue
            logs |= {opened.hash} if floor.is_ranked else set()
            sample = floor.cell.task or opened.payload["seed_commitment"]
            floors.append(floor._replace(game=named[floor.game.name], sample=sample))
    selections = {frozenset(map(_key, part.games.values())) for part in parts if part.floors}
    in_points = len(selections) > 1 or any(part.in_points for part in parts)
    left_out = [sentence for part in parts for sentence in part.left_out]
    left_out += [f"Left out: {_floors(copies)} that another of the jobs holds too."] * bool(copies)
    merged = {name: {k: v for _, agent in own for k, v in agent.items()} for name, own in agents.items()}
    _check_rankable(league := League([part.jobs[0] for part in parts], floors, merged, in_points, left_out), parts)
    return league


def _check_rankable(league: League, parts: list[League]) -> None:
    scores, games = list(league.scores()), league.games
    everybody = {score.agent for score in scores if score.agent not in games[score.game].fillers}
    for name, game in games.items():
        played, label = [score for score in scores if score.game == name], name or game.world
        if played and (absent := sorted(everybody - {score.agent for score in played})):
            raise InputError(
                f"the jobs differ in their games: {absent[0]} has not played {label}; rank them separately, or add it "
                "to that game's job with `arena extend`"
            )
        if league.in_points and not game.spread:
            raise InputError(f"{label} has no fixed scale to set it beside other games; rank it alone, or use a suite")
        if not game.alone and len(apart := groups(meetings(played, alone=False))) > 1:
            raise InputError(
                f"{min(apart[0])} and {min(apart[1])} have not met at {label}, directly or through others, so their "
                "scores are not comparable; bring them together with `arena extend`, or play --against house"
            )
    if league.is_tasks:
        planned = [{cell.task for cell in job.record.floors} for job in league.jobs]
        seated = [{seat.entry for floor in part.floors for seat in floor.run.floor.results} for part in parts]
        for agent in sorted(everybody):
            own = [tasks for agents, tasks in zip(seated, planned, strict=True) if agent in agents]
            if missing := sorted(map(str, set().union(*planned) - set().union(*own))):
                raise InputError(f"the jobs differ in their tasks: {agent} was not given {missing[0]}; run it on that")


def _key(game: GameRecord) -> str:
    return (game.name or game.world).casefold().replace("_", "-")


def _floors(count: int) -> str:
    return "1 floor" if count == 1 else f"{count:,} floors"
