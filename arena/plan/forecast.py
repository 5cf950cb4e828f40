"""What a tournament will take and tell, before it is paid for: model calls, their cost, and the gap that it detects."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from arena.agents.llm.conversation import leaves_no_choice
from arena.agents.llm.memory import CHARACTERS_A_TOKEN, Memory
from arena.agents.llm.settings import MEMORY_TOKENS
from arena.model_apis.base import Usage
from arena.plan.duplicates import usual_share
from arena.plan.floor import FloorPlan
from arena.plan.job import JobPlan
from arena.plan.seats import SeatPlan
from arena.ranking.interval import Estimate, detectable, unseen_variance
from arena.ranking.standings import pair_alpha
from arena.records.events import Json
from arena.records.job import Cell, GameRecord
from arena.world.base import USUAL_HANDS, random_policy
from arena.world.chance import new_seed
from arena.world.local import LocalFloor

THINKING_TOKENS = 1000
_REPLY_TOKENS, _TOOL_TOKENS = 30, 150
_HARNESS_TOKENS = 15_000
"""A guess at a coding agent's own prompt and tools."""
_LEAST_CACHED = 1024
"""Tokens. Providers cache no shorter prompt."""
_MOST_HANDS, _MOST_TURNS, _LEAST_TURNS = 100, 3000, 100


@dataclass
class Bill:
    """One agent's, over the whole job."""

    calls: float = 0
    dollars: list[float] | None = field(default_factory=lambda: [0.0, 0.0])
    """With short replies, and with `THINKING_TOKENS` more in each. None if its model has no known price."""
    is_rough: bool = False


class _Trial(NamedTuple):
    """Floors of bots, as each of their seats saw them."""

    turns: list[list[Json]]
    share: float
    """Of all these turns, how much one seat has on one real floor."""


def bills(plan: JobPlan) -> dict[str, Bill] | None:
    """For each agent that calls a model; None if bots cannot try the games."""
    found: dict[str, Bill] = {}
    floors = Counter((cell.game, seat.id) for cell, floor in plan.floors for seat in floor.seats)
    trials: dict[str | None, _Trial | None] = {}
    for cell, floor in plan.floors:
        for seat in floor.seats:
            if not (seat.api or seat.login) or not (count := floors.pop((cell.game, seat.id), 0)):
                continue
            if not (trial := trials.get(cell.game) or trials.setdefault(cell.game, _try(floor))):
                return None
            bill, calls = found.setdefault(seat.entry, Bill(is_rough=not seat.llm)), _calls(trial, floor, seat)
            bill.calls += count * trial.share * len(calls)
            price = seat.id in floor.providers and floor.providers[seat.id].price
            bill.dollars = bill.dollars if price else None
            for at, more in enumerate((0, THINKING_TOKENS)):
                if price and bill.dollars:
                    spent = sum(price.cost(replace(call, output=call.output + more)) for call in calls)
                    bill.dollars[at] += count * trial.share * spent
    return found


def detectable_gap(plan: JobPlan) -> float | None:
    """Between two ordinary players, four times in five. None if a game has no `spread`, or there is no interval."""
    cells = [*(plan.extends.jobs[0].record.floors if plan.extends else ()), *(cell for cell, _ in plan.floors)]
    agents = len({*plan.agents, *(plan.extends.agents if plan.extends else ())})
    parts = []
    for game in plan.games:
        gap = _gap(game, [cell for cell in cells if cell.game == game.name])
        if not (gap and game.spread) or agents < 2:
            return None
        parts.append(gap.times(1 / len(plan.games) / (game.spread if plan.config.suite else 1)))
    return float(detectable(parts, pair_alpha(agents), any_time=True))


def _gap(game: GameRecord, cells: list[Cell]) -> Estimate | None:
    floors, sets = usual_share(cells)
    if sets < 2 or not game.spread:
        return None
    seats = len({seat for cell in cells for seat in cell.seats})
    usual = 1 if cells[0].unit == "reward" else USUAL_HANDS
    opposed = 1 if game.alone else seats / (seats - 1)  # what one wins, its rivals lose
    variance = 2 * opposed * game.spread**2 * usual / (game.hands or 1) / floors
    return Estimate(0, variance, sets, 2 * unseen_variance(game.swing or 0, floors * game.units_a_floor))


def _try(plan: FloorPlan) -> _Trial | None:
    if not (world := plan.world):
        return None
    hands, rng = plan.config.hands, random.Random(0)
    setup = replace(plan.setup, hands=hands and min(hands, _MOST_HANDS))
    make = world.policies.get("optimal") or world.policies.get("random", random_policy)
    seen: list[list[Json]] = []
    try:
        while sum(map(len, seen)) < _LEAST_TURNS and len(seen) < _LEAST_TURNS:
            floor = LocalFloor(world, setup, new_seed(len(seen)))
            policies, turns = {seat: make(rng) for seat in setup.seats}, {seat: list[Json]() for seat in setup.seats}
            heard: dict[str, int | None] = {}
            floor.record(floor.referee.start())
            while due := floor.having("your_turn"):
                if len(own := turns[seat := rng.choice(due)]) > _MOST_TURNS:
                    return None
                own.append(turn := floor.observe(seat, heard.get(seat)))
                heard[seat] = turn["events"][-1]["seq"] if turn["events"] else heard.get(seat)
                floor.record(floor.referee.act(seat, turn["request_id"], policies[seat](turn)))
            seen += turns.values()
    except Exception:  # a user's world may fail in any way under a bot, and `arena worlds check` is what says how
        return None
    return _Trial(seen, (hands or 1) / (setup.hands or 1) / len(seen))


def _calls(trial: _Trial, plan: FloorPlan, seat: SeatPlan) -> list[Usage]:
    """The prompts are those that `llm` would write. Any other agent is taken to add its own, and to be asked always."""
    system = plan.shared.words((seat.llm and seat.llm.system) or plan.shared.prompts.model, seat.id)
    fixed = len(system + (seat.instructions or "")) // CHARACTERS_A_TOKEN
    fixed += _TOOL_TOKENS if seat.llm else _HARNESS_TOKENS
    calls = []
    for turns in trial.turns:
        memory, size = Memory(seat.id, system, seat.llm.memory_tokens if seat.llm else MEMORY_TOKENS), 0
        for turn in turns:
            memory.hear(turn["events"])
            if seat.llm and leaves_no_choice(turn["legal_actions"]):
                continue
            text = size and memory.next_message(turn, "", "", "")
            known = size if text else 0
            size = (known + _REPLY_TOKENS if text else fixed) + len(
                text or memory.opening(turn, "", "")
            ) // CHARACTERS_A_TOKEN
            cached = max(known, fixed) if max(known, fixed) >= _LEAST_CACHED else 0
            calls.append(Usage(input=size, output=_REPLY_TOKENS, cache_read=cached))
            memory.moved()
    return calls
