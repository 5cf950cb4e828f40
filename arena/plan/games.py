"""The games of a tournament: each one's world, terms and players."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arena.config.benchmark import DEFAULT, Benchmark, find_benchmark
from arena.config.files import read_text
from arena.config.job import JobConfig
from arena.config.roster import Roster, RosterEntry
from arena.config.suite import Suite, SuiteGame
from arena.errors import InputError
from arena.plan.duplicates import Seating, seed_of
from arena.plan.floor import FloorPlan, draft_floor
from arena.plan.seats import located
from arena.ranking.games import PER, fingerprint, game_record
from arena.records.job import Cell, GameRecord
from arena.world.base import Terms, World
from arena.world.registry import load_world

FILLER = "filler"
Versions = Mapping[str | None, int | None]
"""By game, the version of the rules under which a job began."""


@dataclass(frozen=True)
class GamePlan:
    name: str | None
    draft: FloorPlan
    """A floor of the whole roster, and of any fillers."""
    terms: Terms
    table_size: int | None
    has_fillers: bool = False
    spread: float | None = None
    notices: Sequence[str] = ()

    @property
    def seating(self) -> Seating:
        return Seating([seat.id for seat in self.draft.seats], self.table_size)

    def cell(self, name: str, example: int, seats: list[str]) -> Cell:
        cell = Cell(name=name, example=example, game=self.name, seats=seats)
        world, hands = self.draft.world, self.draft.config.hands
        if world and world.measures_skill and hands:
            cell.scale, cell.unit = PER / (hands * self.terms.stake), f"{self.terms.unit} per {PER} rounds"
        return cell

    def floor(self, cell: Cell, seed: str) -> FloorPlan:
        return replace(self.draft.seating(cell.seats), seed=seed_of(cell.example, seed))

    def record(self, cell: Cell) -> GameRecord:
        plan = self.draft.seating(cell.seats)
        shared, manifest = plan.shared, plan.config.environment_manifest
        version = plan.world.version if plan.world else None
        game = game_record(cell, self.terms, plan.name, version, plan.recorded_settings)
        source = shared.world.code if shared.world else manifest and read_text(manifest)
        game.conditions |= {
            "rules": fingerprint(shared.rules, source),
            "prompts": fingerprint(shared.prompts.model_dump(), plan.config.prompt),
        }
        game.fillers, game.spread = [FILLER] * self.has_fillers, self.spread or game.spread
        return game


def plan_games(config: JobConfig, versions: Versions | None = None) -> list[GamePlan]:
    """`versions` are given for a job that has begun."""
    if config.reward == "coop":
        raise InputError("--reward coop gives all seats one score, so it ranks nobody; leave it out")
    games = _of_suite(config, config.suite, versions) if config.suite else _of_flags(config, versions)
    if twice := [name for name, times in Counter(str(game.name).lower() for game in games).items() if times > 1]:
        fix = "give one of them a `name`" if config.suite else "keep one"
        raise InputError(f"{'--suite' if config.suite else '--game'}: {twice[0]} is given twice; {fix}")
    return games


def _of_flags(config: JobConfig, versions: Versions | None) -> list[GamePlan]:
    given: list[str | None] = [*filter(None, [config.game]), *config.games]
    if config.environment_manifest:
        config.refuse("needs a world with a house bot, and this is an outside service", "against")
        return [_game(config, game, {"game": game}, versions) for game in given or [None]]
    name, benchmark = _ranked(config.benchmark or DEFAULT)
    usual = find_benchmark(benchmark.house).games if config.against and benchmark.house else benchmark.games
    games = []
    for game in given or [*usual] or [None]:
        played = _against_house(name, game) if config.against else name
        if played is None:
            raise InputError(
                f"--against house: {game or name} has no house bot, as the casino's heads-up poker has; leave it out"
            )
        settings = {"benchmark": played, "game": game, "hands": config.hands or find_benchmark(played).hands}
        plan = _game(config, game, settings, versions)
        games.append(replace(plan, table_size=1) if config.against else plan)
    return games


def _of_suite(config: JobConfig, suite: Suite, versions: Versions | None) -> list[GamePlan]:
    config.refuse("is set by the suite, game by game", "game", "games", "options", "prompt", "environment_manifest")
    if config.benchmark:
        raise InputError(f"a suite names its own worlds; leave out '{config.benchmark}', or --suite")
    worlds = []
    for index, entry in enumerate(suite.games):
        with located(suite.where(index)):
            worlds.append(load_world(_ranked(entry.world)[1].world))
    roster = config.roster or _ranked(suite.games[0].world)[1].default_roster(worlds[0])
    policies = {policy for world in worlds for policy in world.policies}
    games = []
    for index, (entry, world) in enumerate(zip(suite.games, worlds, strict=True)):
        with located(suite.where(index)):
            games.append(_suite_game(config, entry, world, roster, policies, versions))
    return games


def _suite_game(
    config: JobConfig,
    entry: SuiteGame,
    world: type[World],
    roster: Roster,
    policies: set[str],
    versions: Versions | None,
) -> GamePlan:
    played, benchmark = _ranked(entry.world)
    game = entry.game or next(iter(benchmark.games), None)
    name, notices = entry.name or game or world.name, []
    house = _against_house(played, game) if entry.against or config.against else None
    if entry.against and not house:
        raise InputError(f"{name} has no house bot; remove `against`")
    if config.against and not house:
        notices.append(f"{name} has no house bot, so there the agents play each other")
    if entry.seats and house:
        raise InputError("an agent plays alone against the house; remove `seats`")
    if entry.fill and not entry.seats:
        raise InputError("`fill` needs `seats`, the number of seats to fill")
    if entry.fill and any(agent.name == FILLER for agent in roster.agents):
        raise InputError(f"the bots that fill seats are called {FILLER}; give that agent of the roster another name")
    agents, lacking = [], []
    for agent in roster.agents:
        if agent.agent == "bot" and (policy := str(agent.model).lower()) in policies - world.policies.keys():
            agent = agent.model_copy(update={"name": agent.name or f"bot-{policy}", "model": None})
            lacking.append(policy)
        agents.append(agent)
    if lacking:
        notices.append(f"{name} has no bot called {' or '.join(dict.fromkeys(lacking))}, so those play it at random")
    if (empty := (entry.seats or 0) - sum(agent.count for agent in agents)) > 0:
        if not entry.fill:
            raise InputError(
                f"{name} has {entry.seats} seats, {empty} more than the roster; add agents, or `fill: BOT`"
            )
        agents.append(RosterEntry(agent="bot", name=FILLER, model=entry.fill, count=empty))
    settings = {
        "benchmark": house or played,
        "game": game,
        "hands": (world.measures_skill and config.hands) or entry.hands or benchmark.hands,
        "options": entry.options,
        "roster": roster.model_copy(update={"agents": agents}),
    }
    plan = _game(config, name, settings, versions)
    if not (entry.spread or plan.terms.spread or plan.terms.pays):
        raise InputError(f"{name} has no fixed scale; give it a `spread`, the score that shall count as one point")
    size = 1 if house else entry.seats or plan.table_size
    return replace(plan, table_size=size, has_fillers=empty > 0, spread=entry.spread, notices=notices)


def _game(config: JobConfig, name: str | None, settings: dict[str, Any], versions: Versions | None) -> GamePlan:
    draft = draft_floor(config.for_floor(**settings), (), versions is not None, (versions or {}).get(name))
    draft = replace(draft, deadline=draft.deadline._replace(clock="turns"))
    terms = draft.world.terms(settings["game"]) if draft.world else Terms()
    return GamePlan(name, draft, terms, terms.seats)


def _ranked(name: str) -> tuple[str, Benchmark]:
    """The benchmark that a tournament plays in this one's place."""
    name = find_benchmark(name).tournament or name
    if (benchmark := find_benchmark(name)).tasks:
        raise InputError(f"{name} is a set of tasks, and has no deals to duplicate; use `arena run` with --repeat")
    return name, benchmark


def _against_house(name: str, game: str | None) -> str | None:
    """The benchmark in which a seat plays this game alone, if there is one."""
    benchmark = find_benchmark(name)
    terms = load_world(benchmark.world).terms(game)
    return name if terms.alone or terms.seats == 1 else benchmark.house
