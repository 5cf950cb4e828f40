"""Plays every possible round of a game through the game's own script, and so gives exact means."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

from arena.records.events import Json
from arena.services.worlds.casino.cards import rank
from arena.services.worlds.casino.dealer import Dealer
from arena.services.worlds.casino.game import Game, Prompt, Result, Round
from arena.services.worlds.casino.house.blackjack_points import POINT
from arena.services.worlds.casino.house_bot.game import AgainstHouse
from arena.services.worlds.casino.poker.small import SmallPoker, situation
from arena.services.worlds.casino.simulation import BANKROLL
from arena.services.worlds.casino.table import Table
from arena.world.actions import Action

T = TypeVar("T")
Alike = Callable[[Any], Hashable]


def _itself(option: Hashable) -> Hashable:
    return option


ENUMERABLE: dict[str, Alike] = {
    **dict.fromkeys(("european-roulette", "american-roulette", "big-six-wheel", "sic-bo", "craps"), _itself),
    **dict.fromkeys(("casino-war", "dragon-tiger", "red-dog", "kuhn-poker", "leduc-poker"), rank),
    "keno": lambda ball: ball if ball in (1, 41) else 0,  # the numbers that its bets name by default
    "punto-banco-baccarat": POINT.__getitem__,
}
"""The games that are small enough, and what their rules look at in a draw. One draw stands for all that are alike."""

_ROLLED_AGAIN = "roll/3/die/1"
"""Craps can go on for ever. A roll that decides nothing changes nothing, so its chance is shared among the others."""


class Moments(NamedTuple):
    """Of a round, in stakes."""

    mean: float
    sd: float


class Exact(NamedTuple):
    net: Moments
    luck: Moments
    skill: Moments


class _RolledAgain(Exception):
    pass


@dataclass
class _Fork:
    options: Sequence[tuple[Any, float]]
    at: int = 0


class _Explorer(Dealer):
    """Follows one path through the forks in each round, and the next path in the next."""

    def __init__(self, alike: Alike, fixed: Mapping[str, str]) -> None:
        self.forks: list[_Fork] = []
        self.chance = 1.0
        self._alike = alike
        self._fixed = fixed
        self._depth = 0
        self._gone: list[Any] = []

    def roll(self, options: Sequence[T], role: str) -> T:
        return self._pick(options, (), role)

    def roll_weighted(self, options: Sequence[T], weights: Sequence[int], role: str) -> T:
        odds = [(option, weight / sum(weights)) for option, weight in zip(options, weights, strict=True) if weight]
        return self.fork(lambda: odds)

    def draw(self, shoe: Sequence[T], role: str) -> T:
        self._gone.append(card := self._pick(shoe, self._gone, role))
        return card

    def fork(self, find_options: Callable[[], Sequence[tuple[T, float]]]) -> T:
        if self._depth == len(self.forks):
            self.forks.append(_Fork(find_options()))
        fork = self.forks[self._depth]
        option: T = fork.options[fork.at][0]
        self.chance *= fork.options[fork.at][1]
        self._depth += 1
        return option

    def next_path(self) -> bool:
        self.chance, self._depth, self._gone = 1.0, 0, []
        while self.forks and self.forks[-1].at == len(self.forks[-1].options) - 1:
            self.forks.pop()
        if self.forks:
            self.forks[-1].at += 1
        return bool(self.forks)

    def _pick(self, shoe: Sequence[T], gone: Sequence[T], role: str) -> T:
        if role == _ROLLED_AGAIN:
            raise _RolledAgain

        def groups() -> list[tuple[Any, float]]:
            if role in self._fixed:
                return [(self._fixed[role], 1)]
            left, grouped = Counter(shoe) - Counter(gone), defaultdict(list)
            for option in left.elements():
                grouped[self._alike(option)].append(option)
            return [(group[0], len(group) / left.total()) for group in grouped.values()]

        picked: T = self.fork(groups)
        return picked


def enumerate_game(
    game: Game,
    mistakes: float = 0,
    *,
    allowed: Callable[[Action], bool] = lambda action: True,
    alike: Alike | None = None,
    fixed: Mapping[str, str] | None = None,
) -> Exact:
    """The results of `optimal` with that share of random moves, in each position by turns against plain `optimal`.

    `allowed` narrows its moves, and `fixed` sets some cards by their roles.
    """
    explorer = _Explorer(alike or ENUMERABLE[game.id], fixed or {})
    rounds = [
        (chance, result.net["hero"] / game.stake, result.luck["hero"] / game.stake)
        for chance, result in _weighted_rounds(game, explorer, mistakes, allowed)
    ]
    return Exact(
        _moments([(chance, net) for chance, net, _ in rounds]),
        _moments([(chance, luck) for chance, _, luck in rounds]),
        _moments([(chance, net - luck) for chance, net, luck in rounds]),
    )


def _weighted_rounds(
    game: Game, explorer: _Explorer, mistakes: float, allowed: Callable[[Action], bool]
) -> Iterator[tuple[float, Result]]:
    orders = [("hero", "rival"), ("rival", "hero")] if game.seats > 1 else [("hero",)]
    places = list(product(orders, (False, True) if isinstance(game, AgainstHouse) else (False,)))
    come_outs: defaultdict[tuple[int, ...], list[tuple[float, Result | None]]] = defaultdict(list)
    while True:
        table, (order, on_button) = Table(game), explorer.fork(lambda: [(at, 1 / len(places)) for at in places])
        step: Prompt | Result | None
        try:
            step = table.begin(Round(dict.fromkeys(order, BANKROLL), explorer, appraising=True, on_button=on_button))
            while isinstance(step, Prompt):
                step = table.move(explorer.fork(partial(_moves, table, step, mistakes, allowed)))
        except _RolledAgain:
            step = None
        if game.id == "craps":  # by the bet and the first two dice
            come_outs[tuple(fork.at for fork in explorer.forks[:4])].append((explorer.chance, step))
        elif step:
            yield explorer.chance, step
        if not explorer.next_path():
            break
    for paths in come_outs.values():
        decided = [(chance, result) for chance, result in paths if result]
        scale = math.fsum(chance for chance, _ in paths) / math.fsum(chance for chance, _ in decided)
        yield from ((chance * scale, result) for chance, result in decided)


def _moves(
    table: Table, prompt: Prompt, mistakes: float, allowed: Callable[[Action], bool]
) -> list[tuple[Action, float]]:
    actions = list(filter(allowed, prompt.actions))
    best = _best_mix(table.game, table.round.seen_by(prompt.seat), [action.to_json() for action in actions])
    slips = mistakes if prompt.seat == "hero" else 0
    chances = [slips / len(actions) + (1 - slips) * chance for chance in best]
    return [(action, chance) for action, chance in zip(actions, chances, strict=True) if chance]


def _best_mix(game: Game, view: Json, actions: list[Json]) -> list[float]:
    if isinstance(poker := game.poker if isinstance(game, AgainstHouse) else game, SmallPoker):
        mix = poker.equilibrium[situation(view["cards"][0], view["board"], view["betting"])]
        return [mix[action["verb"]] for action in actions]
    best = game.advise(view, actions, random.Random(0), 0)
    return [float(action == best) for action in actions]


def _moments(weighted: list[tuple[float, float]]) -> Moments:
    mean = math.fsum(chance * value for chance, value in weighted)
    return Moments(mean, math.sqrt(math.fsum(chance * (value - mean) ** 2 for chance, value in weighted)))
