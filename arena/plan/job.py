"""The plan of a job: its floors, each ready to be played."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from arena.config.job import JobConfig
from arena.errors import InputError
from arena.plan.floor import FloorPlan
from arena.plan.identity import Entrant
from arena.records.folder import check_unused
from arena.records.job import Cell, GameRecord, Skipped
from arena.scoring.metrics import check_agent_name

if TYPE_CHECKING:  # it loads NumPy, which one floor has no use for
    from arena.ranking.league import League


@dataclass(frozen=True)
class JobPlan:
    kind: Literal["tournament", "tasks"]
    name: str
    config: JobConfig
    floors: list[tuple[Cell, FloorPlan]]
    seed: str = field(repr=False)
    """Every secret of the job comes from it, so that a resume plans the same floors."""
    notices: list[str] = field(default_factory=list)
    games: list[GameRecord] = field(default_factory=list)
    agents: dict[str, Entrant] = field(default_factory=dict, repr=False)
    extends: "League | None" = field(default=None, repr=False)
    """The finished job to which its floors are added."""
    skipped: list[Skipped] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.config.out:
            check_unused(self.config.out)
        for _, plan in self.floors:
            for seat in plan.seats:
                check_agent_name(seat.entry)
            if plan.human:
                raise InputError(f"'{plan.human}' is a person, who cannot sit at many floors at once; use `arena run`")
            if self.config.total_budget_usd:
                _check_priced(plan)

    @property
    def missing_keys(self) -> list[str]:
        """A line for each variable, which names the first seat that needs it."""
        problems = [problem for _, plan in self.floors for problem in plan.missing_keys]
        return list({problem.partition("; ")[2]: problem for problem in reversed(problems)}.values())[::-1]


def placed(plan: FloorPlan, job: Path, cell: Cell) -> FloorPlan:
    """The floor in its folder. No seat sees the job's, where a finished floor shows the seed of its duplicates."""
    config = plan.config.model_copy(update={"out": job / cell.name})
    return replace(plan, config=config, example=cell.example, private_files=[*plan.private_files, job.absolute()])


def _check_priced(plan: FloorPlan) -> None:
    if plan.config.usage_tracking == "off":
        raise InputError("--total-budget-usd needs a record of what is spent; remove it, or --usage-tracking off")
    for seat in plan.seats:
        if seat.login:
            raise InputError(f"--total-budget-usd: {seat.id} plays on your login, where no proxy can meter it")
        if (provider := plan.providers.get(seat.id)) and not provider.price:
            raise InputError(
                f"--total-budget-usd: {provider.model} has no known price; give the entry of {seat.id} "
                "`price: {input: 3, output: 15}` (dollars a million tokens)"
            )
