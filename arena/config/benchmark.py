"""A benchmark: a world, the words that its agents are given, and who plays when no roster is named."""

from pathlib import Path

from pydantic import Field

from arena.config.files import read_document
from arena.config.model import FilePath, Strict
from arena.config.roster import MAX_SEATS, Roster
from arena.errors import InputError, suggest
from arena.world.base import World
from arena.world.registry import world_names

SHIPPED = Path(__file__).parent.parent / "benchmarks"
DEFAULT = "casino"


class Prompts(Strict):
    """Templates. `$seat`, `$rules` and `$limit` work in all; `$turn`, the seat's observation, in `turn` and `nudge`."""

    intro: str
    auto_loop: str
    turn: str
    nudge: str
    model: str


class Benchmark(Strict):
    world: str = ""
    tasks: FilePath | None = None
    """A benchmark has either a world or a folder of tasks."""
    agent: str | None = None
    """Who a --model with no --agent belongs to."""
    roster: FilePath | None = None
    bot_hands: int | None = Field(None, ge=1)
    """The rounds that bots alone play when nothing else would end their floor."""
    tournament: str | None = None
    """The benchmark that a tournament plays in this one's place."""
    house: str | None = None
    """The one that `--against house` plays."""
    games: list[str] = []
    hands: int | None = Field(None, ge=1)
    """These two are a tournament's defaults."""
    prompts: dict[str, str] = {}

    def default_roster(self, world: type[World]) -> Roster:
        """Its own, or else two random bots, or as near to two as the world allows."""
        if self.roster:
            return Roster.load(self.roster)
        count = min(max(2, world.min_seats), world.max_seats or MAX_SEATS)
        return Roster.model_validate({"agents": [{"agent": "bot", "model": "random", "count": count}]})


def benchmark_folder(name: str, cwd: Path = Path()) -> Path | None:
    folders = SHIPPED / name.lower().replace("-", "_"), cwd / name
    return next((folder for folder in folders if (folder / "benchmark.toml").is_file()), None)


def find_benchmark(name: str) -> Benchmark:
    """By a shipped benchmark's name, a folder with a benchmark.toml, an installed world's name, or a world's file."""
    if folder := benchmark_folder(name):
        document = read_document(folder / "benchmark.toml")
        benchmark = document.parse(Benchmark)
        if bool(benchmark.world) == bool(benchmark.tasks):
            raise InputError(f"{document.where()}: give exactly one of `world` and `tasks`")
        if stray := sorted(benchmark.prompts.keys() - Prompts.model_fields.keys()):
            where = document.where("prompts", stray[0])
            raise InputError(f"{where}: unknown prompt '{stray[0]}'; {suggest(stray[0], Prompts.model_fields)}")
        if benchmark.world.endswith(".py"):
            return benchmark.model_copy(update={"world": str((folder / benchmark.world).absolute())})
        return benchmark
    if name.endswith(".py"):
        return Benchmark(world=str(Path(name).absolute()))
    if name.lower() in world_names():
        return Benchmark(world=name.lower())
    if (file := Path(name) / "world.py").is_file():
        raise InputError(f"{name} is a folder; name its world's file, {file}")
    if name.lower().endswith((".yaml", ".yml", ".toml")):
        raise InputError(
            f"{name} is no benchmark; give a roster with --agents, or a service with --environment-manifest"
        )
    known = world_names() | {file.parent.name.replace("_", "-") for file in SHIPPED.glob("*/benchmark.toml")}
    raise InputError(f"unknown benchmark '{name}'; {suggest(name, known)}")


def prompts_of(benchmark: Benchmark) -> Prompts:
    return Prompts(**read_document(SHIPPED / "prompts.toml").data | benchmark.prompts)
