"""The settings of an environment, checked once for all of its episodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from arena.agents.llm.conversation import Conversation
from arena.agents.llm.memory import Memory
from arena.agents.llm.requests import Requests
from arena.agents.llm.settings import MEMORY_TOKENS, LlmSettings
from arena.config.benchmark import find_benchmark
from arena.config.floor import FloorConfig
from arena.config.model import AnyCase, Strict, explain
from arena.config.roster import MAX_SEATS, Word
from arena.errors import InputError
from arena.model_apis import CHAT
from arena.plan.floor import FloorPlan, draft_floor
from arena.records.encoding import to_json
from arena.records.events import Json
from arena.training.regrets import Judge, judge_for
from arena.world.base import Setup, World
from arena.world.names import Names, draw_aliases
from arena.world.options import check_options
from arena.world.registry import load_world
from arena.world.settings import check_setup

_MOST_TRIED = 16


class EnvConfig(Strict):
    """The arguments of `make_env`. docs/training.md describes them."""

    world: Word
    game: Word | None = None
    seats: Annotated[int, Field(ge=1, le=MAX_SEATS)] | list[Word] | None = None
    hands: int | None = Field(None, ge=1)
    options: dict[str, Any] = {}
    opponents: list[Word] = []
    reward: Annotated[Literal["chips", "skill", "regret"], AnyCase] = "chips"
    bankroll: float | None = None
    names: Annotated[Literal["shown", "hidden"], AnyCase] = "shown"
    style: Annotated[Literal["full", "brief"], AnyCase] = "full"
    protocol: Annotated[Literal["text", "json"], AnyCase] = "text"
    memory_tokens: int | None = Field(None, ge=0)
    illegal_cost: float | None = Field(None, ge=0, allow_inf_nan=False)
    max_steps: int = Field(100_000, ge=1)
    max_actions: int = Field(512, ge=1, le=1 << 20)


@dataclass(frozen=True)
class EnvPlan:
    config: EnvConfig
    floor: FloorPlan
    """With a bot in every seat, the agents' first."""
    world: type[World]
    agents: list[str]
    opponents: dict[str, str]
    """Each bot's policy, by its seat."""
    illegal_cost: float
    judge: Judge | None
    """For regrets that the world cannot know, since they depend on the opponent."""

    @cached_property
    def setup(self) -> Setup:
        return self.floor.setup

    @property
    def starting_score(self) -> float:
        return self.setup.bankroll if self.world.starting_score is None else self.world.starting_score

    def names(self, seats: Sequence[str], seed: str) -> Names:
        return Names(draw_aliases(seats, seed) if self.config.names == "hidden" else None)

    def conversation(self, alias: str) -> Conversation:
        """As that of an `llm` seat with this `protocol`, `style` and `memory_tokens`."""
        settings, rules = self._llm, self._rules(alias)
        memory, brief = Memory(alias, rules, settings.memory_tokens), self.world.brief_prompt
        return Conversation(Requests(CHAT, "", None, rules, settings), memory, brief if settings.is_brief else None)

    def as_reply(self, action: Json) -> str:
        """What a model would have written for this move, which later prompts show."""
        move = {key: action[key] for key in ("verb", "args") if action.get(key)}
        return to_json({"action": move}) if self.config.protocol == "json" else f"Final answer: {to_json(move)}"

    @cached_property
    def _rules(self) -> Callable[[str], str]:
        return cache(partial(self.floor.shared.words, self.floor.shared.prompts.model))

    @cached_property
    def _llm(self) -> LlmSettings:
        config = self.config
        if config.style == "brief":
            return LlmSettings().brief()
        memory = (self.world.memory_tokens or MEMORY_TOKENS) if config.memory_tokens is None else config.memory_tokens
        return LlmSettings(protocol=config.protocol, memory_tokens=memory)


def plan_env(given: dict[str, Any], single: bool = False) -> EnvPlan:
    """With `single`, all seats but one are bots."""
    try:
        config = EnvConfig.model_validate(given)
        return _plan(config, single)
    except ValidationError as error:
        raise InputError("\n".join(text for _, text in explain(error))) from None


def _plan(config: EnvConfig, single: bool) -> EnvPlan:
    if (benchmark := find_benchmark(config.world)).tasks:
        raise InputError(f"{config.world} is a set of tasks, which need a sandbox; play them with run_job")
    if config.style == "brief" and (stray := sorted({"protocol", "memory_tokens"} & config.model_fields_set)):
        raise InputError(f"style='brief' has no past, and asks in plain words; leave {stray[0]} out")
    world, game = load_world(benchmark.world), config.game or next(iter(benchmark.games), None)
    hands = config.hands or world.default_hands or benchmark.hands or benchmark.bot_hands
    count = len(config.seats) if isinstance(config.seats, list) else config.seats
    count = count or _fewest_seats(world, config, game, hands)
    policies = [policy.lower() for policy in config.opponents]
    policies += ["random"] * (count - 1 - len(policies)) if single else []
    if (learners := count - len(policies)) < 1:
        raise InputError(f"opponents: {len(policies)} bots leave none of the {count} seats to play; give more seats")
    names = config.seats if isinstance(config.seats, list) else _names(learners, policies)
    models = [*[next(iter(world.policies))] * learners, *policies]
    roster = [{"agent": "bot", "name": name, "model": model} for name, model in zip(names, models, strict=True)]
    settings = config.model_dump(include={"options", "bankroll", "names"}, exclude_none=True)
    floor = FloorConfig(benchmark=config.world, roster={"agents": roster}, game=game, hands=hands, **settings)
    plan = draft_floor(floor).briefed()
    assert plan.world
    if config.reward != "chips" and not world.measures_skill:
        raise InputError(
            f"reward='{config.reward}': {world.name} does not take the luck out of its scores; use 'chips'"
        )
    judge = judge_for(plan.world, game, policies, learners) if config.reward == "regret" else None
    cost = world.terms(game).stake if config.illegal_cost is None else config.illegal_cost
    seats = [seat.id for seat in plan.seats]
    return EnvPlan(
        config, plan, plan.world, seats[:learners], dict(zip(seats[learners:], policies, strict=True)), cost, judge
    )


def _names(learners: int, policies: Sequence[str]) -> list[str]:
    bots = [f"bot-{p}" + f"-{policies[:at].count(p)}" * (policies.count(p) > 1) for at, p in enumerate(policies)]
    return [*(f"player_{number}" for number in range(learners)), *bots]


def _fewest_seats(world: type[World], config: EnvConfig, game: str | None, hands: int | None) -> int:
    """A world that says nothing of its seats is taken to need company."""
    alone = (world.measures_skill and game) or (world.max_seats or world.terms(game).seats) == 1
    least, options = (
        max(world.min_seats, len(config.opponents) + 1, 1 if alone else 2),
        check_options(world, config.options),
    )
    for count in range(least, least + _MOST_TRIED):
        try:
            check_setup(world, Setup(tuple(map(str, range(count))), config.bankroll or 1000, game, hands, options))
        except InputError:
            continue
        return count
    return least
