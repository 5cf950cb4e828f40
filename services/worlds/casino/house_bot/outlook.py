"""How the seat's hand stands against a range of the house's, on a board and on those that could have come instead."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from arena.services.worlds.casino.house_bot.holdings import HOLDINGS, KIND, Whole, preflop_equities, strengths, without
from arena.services.worlds.casino.poker.equity import sample

Reals = NDArray[np.float64]

_FLOPS, _RUN_OUTS = 40, 30
"""There are too many flops to count. A sample of them, each with a sample of run-outs, adds noise and no bias."""
_ALL_IN_BOARDS = 4000
_YARDSTICK_STEP, _STRONG_YARDSTICKS = 17, 13
"""Every 17th holding stands for all of them on a board."""
_STRONG_BEFORE_FLOP = 585


class Standing(NamedTuple):
    """By case. An edge is the chance to win less the chance to lose, if nobody folds."""

    weight: Reals
    """In proportion to the chance of the case."""
    edge: Reals
    spread: Reals
    """The standard deviation of the edge over the run-outs, which is large for a draw."""
    plain_edge: Reals
    """Against any two cards."""
    plain_spread: Reals
    threat: Reals
    """The share of the range that ends among the best fifth of all hands."""


class RunOuts(NamedTuple):
    boards: Whole
    wins: NDArray[np.float32]
    """By board and holding: 1 if the seat wins, and -1 if it loses."""
    possible: NDArray[np.float32]
    strong: NDArray[np.float32]

    @classmethod
    def on(cls, boards: Whole, own: int) -> Self:
        found = strengths(boards)
        possible = (found > 0) & (without(HOLDINGS[own]) > 0)
        strong = found > np.sort(found[:, ::_YARDSTICK_STEP], axis=1)[:, -_STRONG_YARDSTICKS, None]
        tables = np.sign(found[:, own, None] - found) * possible, possible, strong & possible
        return cls(boards, *(table.astype(np.float32) for table in tables))

    @classmethod
    def after(cls, board: Sequence[int], own: int) -> Self:
        rest = np.array(list(combinations(_unseen(own, board).tolist(), 5 - len(board))), dtype=np.int64)
        return cls.on(np.hstack([np.tile(board, (len(rest), 1)), rest]), own)

    def having(self, card: int) -> Self:
        rows = (self.boards == card).any(axis=1)
        return type(self)(self.boards[rows], self.wins[rows], self.possible[rows], self.strong[rows])

    def by_range(self, ranges: Reals) -> Standing:
        return self._standing(ranges, np.arange(len(self.boards))[None])

    def by_next_card(self, range_: Reals, board: Sequence[int]) -> tuple[list[int], Standing]:
        cards = np.setdiff1d(self.boards, board)
        rows = np.nonzero((cards[:, None, None] == self.boards[:, 3:]).any(axis=2))[1]
        return cards.tolist(), self._standing(range_[None], rows.reshape(len(cards), -1))

    def _standing(self, ranges: Reals, groups: NDArray[np.intp]) -> Standing:
        """For each range on one group of the boards, or for one range on each group."""
        columns = np.vstack([ranges, np.ones(len(KIND))]).astype(np.float32)
        won, weights, strong = ((table @ columns.T).T.astype(float)[:, groups] for table in self[1:])
        weight = weights.sum(axis=2)
        edge = _share(won.sum(axis=2), weight)
        spread = np.sqrt(np.maximum(_share(_share(won**2, weights).sum(axis=2), weight) - edge**2, 0))
        threat = _share(strong.sum(axis=2), weight)
        figures = np.broadcast_arrays(weight[:-1], edge[:-1], spread[:-1], edge[-1:], spread[-1:], threat[:-1])
        return Standing(*(figure.ravel() for figure in figures))


def before_flop(kinds: Whole, ranges: Reals) -> Standing:
    """For each kind of the seat's against one range, or for one kind against each range."""
    equities, counts = preflop_equities(), np.bincount(KIND) / len(KIND)
    by_kind = np.array([np.bincount(KIND, range_) for range_ in ranges])
    edges, weight, none = equities[kinds] / 500 - 1, ranges.sum(axis=1), np.zeros(1)
    edge = _share((edges @ by_kind.T).ravel(), weight)
    threat = _share(by_kind @ (equities @ counts > _STRONG_BEFORE_FLOP), weight)
    return Standing(*np.broadcast_arrays(weight, edge, none, edges @ counts, none, threat))


def by_flop(flop: Sequence[int], own: int, range_: Reals, rng: np.random.Generator) -> Standing:
    """On this flop, and then on others that are drawn as the seat would expect them. All are measured alike."""
    deck, held = _unseen(own), HOLDINGS[rng.choice(len(range_), _FLOPS, p=range_ / range_.sum())]
    flops = np.array([flop, *(rng.choice(deck[(deck != a) & (deck != b)], 3, replace=False) for a, b in held)])
    boards = [np.hstack([np.tile(f, (_RUN_OUTS, 1)), sample(_unseen(own, f), 2, _RUN_OUTS, rng)]) for f in flops]
    groups = np.arange(len(flops) * _RUN_OUTS).reshape(len(flops), -1)
    return RunOuts.on(np.vstack(boards), own)._standing(range_[None], groups)


def all_in_edge(own: int, range_: Reals, rng: np.random.Generator) -> float:
    """Before the flop, from a sample of boards."""
    run_outs = RunOuts.on(sample(_unseen(own), 5, _ALL_IN_BOARDS, rng), own)
    return float(np.average(_share(run_outs.wins.sum(axis=0), run_outs.possible.sum(axis=0)), weights=range_))


def _unseen(own: int, board: Sequence[int] | Whole = ()) -> Whole:
    return np.delete(np.arange(52), [*HOLDINGS[own], *board])


def _share(part: Reals, whole: Reals) -> Reals:
    return part / np.where(whole > 0, whole, 1)
