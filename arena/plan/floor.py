"""The plan of one floor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Template
from typing import Literal, NamedTuple, Protocol, Self

from arena.agents.registry import is_builtin
from arena.config.benchmark import DEFAULT, Benchmark, Prompts, find_benchmark, prompts_of
from arena.config.floor import FloorConfig
from arena.config.roster import Roster
from arena.errors import InputError
from arena.plan.provider import Provider
from arena.plan.sandboxes import check_flags, check_sharing, is_oracle, runs_commands
from arena.plan.seats import SeatPlan, plan_seats
from arena.plan.service import OutsidePlan, plan_outside, refuse_outside_flags
from arena.records.events import FORMAT, Draft, Json
from arena.records.folder import check_unused
from arena.sandbox.backends import BACKENDS
from arena.sandbox.base import Sandbox
from arena.sandbox.cache import Say
from arena.world.base import Setup, World
from arena.world.chance import commitment
from arena.world.names import Names, draw_aliases
from arena.world.options import check_options
from arena.world.registry import WorldSource
from arena.world.settings import check_setup
from arena.world.workroom import Workroom

UNPACKED_SEATS = 16
"""A floor with more is large: its seats share actors, and spread over a cluster even in a job."""

_RECORDED = {
    *("game", "hands", "bankroll", "reward", "drive", "sandbox", "isolation", "image", "cpus", "memory_mb"),
    *("turn_timeout", "agent_idle_timeout", "reasoning_effort", "usage_tracking", "provider_wait", "call_timeout"),
    *("options", "names"),
}


class Deadline(NamedTuple):
    """Each seat's time."""

    seconds: float | None
    clock: Literal["wall", "turns"] = "wall"
    """`turns` counts only the time in which the seat holds a turn."""


@dataclass(frozen=True)
class SharedPlan:
    """What all seats are told. It holds no secret, so it may go to any node."""

    settings: FloorConfig
    world: WorldSource | None
    """None for an outside service."""
    prompts: Prompts
    rules: str
    seats: int
    is_task: bool = False

    def words(self, template: str, seat: str, turn: str = "") -> str:
        limit = f"You play {hands} round{'s' * (hands > 1)}." if (hands := self.settings.hands) else ""
        return Template(template).safe_substitute(seat=seat, rules=self.rules, limit=limit, turn=turn).strip()


class Scoring(NamedTuple):
    """What a verifier needs of its floor: the run folder, the service's port and admin path, and a log."""

    folder: Path
    port: int
    admin_path: str
    note: Callable[[Draft], None]


class OpenStep(NamedTuple):
    name: str
    prompt: str
    seconds: float
    sandbox: Sandbox
    is_last: bool


class Scorer(Protocol):
    def open_step(self, seat: str) -> OpenStep | None:
        """None if its task lists no steps, or none is left to play."""

    async def advance(self, seat: str, scoring: Scoring) -> None:
        """Score that step and open the next, while the seat has no agent."""

    async def score(self, scoring: Scoring) -> None:
        """Give the seats their rewards, once their agents are gone."""


class FloorTask(Protocol):
    """All that a floor needs of its task. arena/tasks has the rest."""

    @property
    def recorded_settings(self) -> Json: ...

    @property
    def folder(self) -> Path: ...

    @property
    def judges(self) -> list[Provider]: ...

    @property
    def build_timeout(self) -> float: ...

    def scoring_limit(self, seats: int) -> float: ...

    async def set_up(self, plan: "FloorPlan", sandboxes: dict[str, Sandbox], say: Say) -> Scorer:
        """It may replace a seat's entry in `sandboxes`."""


@dataclass(frozen=True)
class FloorPlan:
    name: str
    config: FloorConfig
    shared: SharedPlan
    roster: Roster = field(repr=False)
    seats: list[SeatPlan]
    providers: dict[str, Provider] = field(repr=False)
    outside: OutsidePlan | None
    private_files: list[Path]
    """Files that seats must not see: the roster holds every seat's variables."""
    deadline: Deadline
    workdir: str | None = None
    """Where seats work, in place of /work/<seat>."""
    seed: str | None = field(default=None, repr=False)
    """From a job that deals the same cards on several floors."""
    example: int = 0
    """The number of its duplicate set or task in a job."""
    task: FloorTask | None = None

    def seating(self, ids: Sequence[str]) -> Self:
        """This floor with those seats only, in that order."""
        seats = {seat.id: seat for seat in self.seats}
        providers = {seat: provider for seat, provider in self.providers.items() if seat in ids}
        return replace(self, seats=[seats[seat] for seat in ids], providers=providers).briefed()

    def briefed(self) -> Self:
        """With what its seats are told of its world. Raises `InputError` if the world cannot be played so."""
        if world := self.world:
            check_setup(world, self.setup)
        rules = world.rules_for(self.setup) if world else ""
        return replace(self, shared=replace(self.shared, rules=rules, seats=len(self.seats)))

    def names(self, seed: str) -> Names:
        return Names(draw_aliases(self.setup.seats, seed) if self.config.names == "hidden" else None)

    def needs_drivers_node(self, seat: str) -> bool:
        """On a cluster, a seat whose model is served on the driver's loopback cannot play from another node."""
        return bool(self.config.address) and seat in self.providers and self.providers[seat].is_on_loopback

    @property
    def why_it_stays(self) -> str | None:
        """In a job on a cluster: why it is not played whole on any node."""
        task, outside, world = self.task, self.outside, self.shared.world
        if any(provider.is_on_loopback for provider in (*self.providers.values(), *(task.judges if task else ()))):
            return "a model is served on this machine's loopback"
        if world and world.code is not None:
            return "the world is a file, which may need others beside it"
        if outside and not outside.image and not (task and outside.folder.is_relative_to(task.folder)):
            return "the outside service is a program on this machine"
        return f"they have over {UNPACKED_SEATS} seats" if len(self.seats) > UNPACKED_SEATS and not task else None

    def on_one_node(self) -> Self:
        """With its seats beside its supervisor."""
        return replace(self, config=self.config.model_copy(update={"address": None}))

    @property
    def can_resume(self) -> bool:
        """An outside service has no journal, and a task's files go with its sandboxes."""
        return self.outside is None and self.task is None

    @property
    def boxed(self) -> list[SeatPlan]:
        """The seats that have a sandbox. In a task all do, for their verifiers."""
        return [seat for seat in self.seats if self.task or runs_commands(seat.agent)]

    @property
    def setup(self) -> Setup:
        config = self.config
        return Setup(tuple(seat.id for seat in self.seats), config.bankroll, config.game, config.hands, config.options)

    @property
    def service_has_own_network(self) -> bool:
        """Under `local`, a seat on a login shares the host's loopback, and must not find an outside service there."""
        return self.config.sandbox == "local" and any(seat.login for seat in self.seats)

    @property
    def host_ports(self) -> set[int]:
        """Those that its outside service listens on, which no other floor can have meanwhile."""
        if not self.outside or self.outside.image or self.service_has_own_network:
            return set()
        return {probe.port for program in self.outside.services for probe in program.probes}

    @property
    def service_env(self) -> dict[str, str]:
        """The variables of an outside service."""
        told = {"ARENA_SEATS": ",".join(self.setup.seats), "ARENA_BANKROLL": str(self.setup.bankroll)}
        return told | self.outside.env if self.outside else {}

    @property
    def recorded_settings(self) -> Json:
        task = self.task.recorded_settings if self.task else {}
        deadline = {"deadline": self.deadline.seconds, "deadline_clock": self.deadline.clock}
        own_start = self.world.starting_score if self.world else None
        start = {} if own_start is None else {"starting_score": own_start}
        return self.config.model_dump(include=_RECORDED) | {**start, **deadline, "example": self.example, **task}

    def opening(self, seed: str, url: str | None, start: float) -> Json:
        """The payload of `floor_opened`. `start` is where an outside service's scores start, or else the bankroll."""
        world, count = self.world, len(self.seats)
        drawing = {"scenes": True, "score_unit": world.score_unit} if world else {}
        return {
            "text": f"The floor opens: {count} seat{'s' * (count > 1)} at {self.name}",
            "format": FORMAT,
            "service": self.name,
            "service_url": url,
            "world": world and {"name": world.name, "version": world.version},
            "roster": [seat.card.model_dump() for seat in self.seats],
            "settings": self.recorded_settings | {"bankroll": start} | drawing,
            **({"aliases": aliases} if (aliases := self.names(seed).aliases) else {}),
            "seed_commitment": commitment(seed),
            "seed_guessable": self.config.seed is not None,
        }

    @property
    def world(self) -> type[World] | None:
        return self.shared.world.load() if self.shared.world else None

    @property
    def human(self) -> str | None:
        """The seat that a person plays."""
        return next((seat.id for seat in self.seats if is_builtin(seat.agent, "human")), None)

    @property
    def missing_keys(self) -> list[str]:
        missing = {p.missing_key: seat for seat, p in reversed(self.providers.items()) if p.missing_key}
        return [f"{seat} needs a key; set {variable} in the environment" for variable, seat in missing.items()]

    @property
    def cautions(self) -> list[str]:
        of_seats = (caution for seat in self.seats for caution in seat.cautions(self.providers.get(seat.id)))
        return [*(self.world.cautions(self.setup) if self.world else ()), *dict.fromkeys(of_seats)]


def plan_floor(config: FloorConfig, private_files: Sequence[Path] = ()) -> FloorPlan:
    check_floor(plan := draft_floor(config, private_files).briefed())
    return plan


def draft_floor(
    config: FloorConfig, private_files: Sequence[Path] = (), resumed: bool = False, version: int | None = None
) -> FloorPlan:
    """With the whole roster, which a tournament then seats in its own ways. It is not yet `briefed`.

    `version` is that of the rules under which a floor or job that is `resumed` began.
    """
    if config.roster and config.roster._document:
        private_files = [*private_files, config.roster._document.path.absolute()]
    check_flags(config)
    if config.environment_manifest:
        outside, source, world = plan_outside(config, config.environment_manifest), None, None
        benchmark, name = Benchmark(world=""), outside.name
    else:
        benchmark = find_benchmark(config.benchmark or DEFAULT)
        if benchmark.tasks:
            raise InputError(f"{config.benchmark} is a set of tasks, which make a job; play it with run_job")
        outside, source = None, WorldSource.of(benchmark.world, version)
        name = (world := source.load()).name
        refuse_outside_flags(config, name)
        if world.default_hands and not config.hands:
            config = config.model_copy(update={"hands": world.default_hands})
        if options := check_options(world, config.options):
            config = config.model_copy(update={"options": options})
    roster = config.roster or benchmark.default_roster(world or World)
    planned = plan_seats(roster, config, world, resumed)
    seats = [seat for seat, _ in planned]
    timed = "deadline" in config.model_fields_set
    if all(seat.agent.name == "bot" for seat in seats) and not (config.hands or timed):
        config = config.model_copy(update={"hands": benchmark.bot_hands})
    deadline = Deadline(None if config.hands and not timed else config.deadline)
    public = config.model_copy(update={"roster": None, "seed": None, "service_env": {}})
    shared = SharedPlan(public, source, prompts_of(benchmark), "", len(seats))
    providers = {seat.id: provider for seat, provider in planned if provider}
    return FloorPlan(name, config, shared, roster, seats, providers, outside, list(private_files), deadline)


def check_floor(plan: FloorPlan) -> None:
    config, seats = plan.config, plan.seats
    if config.out:
        check_unused(config.out)
    if not plan.task and (plan.world is Workroom or any(is_oracle(seat.agent) for seat in seats)):
        raise InputError("oracle and the workroom need a task; name one with --tasks-dir")
    boxed = plan.boxed
    check_sharing(config, [(seat.id, seat.image, seat.network, seat.login is not None) for seat in boxed])
    if config.address and config.isolation == "shared" and not plan.task:
        raise InputError("--address spreads seats out, and --isolation shared puts them in one sandbox; choose one")
    if config.address and plan.task and not plan.why_it_stays:
        return  # the node that plays it checks its own sandboxes
    if (boxed and (plan.task or not config.address)) or (plan.outside and plan.outside.image):
        BACKENDS[config.sandbox].check()
