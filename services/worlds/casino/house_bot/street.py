"""How the house rates every holding on a board. It counts in whole numbers, so every machine gets the same."""

from collections.abc import Sequence

import numpy as np

from arena.services.worlds.casino.house_bot.holdings import KIND, STRENGTHS, Whole, preflop_equities, strengths

ALL = 1000
"""Shares and chances are in thousandths."""

_STRIDES = (10, 23)
"""On the flop it looks at 98 run-outs: each unseen card, with the cards that lie this far on in the deck."""
_STRONG = 850


class Preflop:
    def equities(self, rival: Whole) -> Whole:
        """Each holding's share of the pot against a range. That two holdings cannot share a card is ignored."""
        weights = totals(KIND, rival, len(preflop_equities()))
        return np.asarray((preflop_equities() @ weights // weights.sum())[KIND])

    def bluffs(self, equities: Whole) -> Whole:
        """From 0 to `ALL`: the higher, the sooner a holding is used as a bluff."""
        return equities


class Postflop:
    def __init__(self, board: Sequence[int]) -> None:
        deck = np.setdiff1d(np.arange(52), board)
        if len(board) == 3:
            rest = np.concatenate([np.column_stack([deck, np.roll(deck, stride)]) for stride in _STRIDES])
        else:
            rest = deck[:, None] if len(board) == 4 else np.empty((1, 0), dtype=np.int64)
        found = strengths(np.hstack([np.tile(board, (len(rest), 1)), rest]))
        # A level is a strength that occurs on one run-out. They are in order, so one running sum ranks them all.
        keys = found + STRENGTHS * np.arange(len(rest))[:, None]
        occurs = np.zeros(len(rest) * STRENGTHS, dtype=bool)
        occurs[keys] = True
        levels = np.flatnonzero(occurs)
        numbers = np.empty(len(occurs), dtype=np.intp)
        numbers[levels] = np.arange(len(levels))
        self._level = numbers[keys]
        self._run_out, heights = np.divmod(levels, STRENGTHS)
        self._impossible = np.flatnonzero(heights == 0)
        self._run_outs = np.maximum((found > 0).sum(axis=0), 1)
        strong = self._beaten(np.ones(len(KIND), dtype=np.int64)) > _STRONG
        self._promise = ALL * strong[self._level].sum(axis=0) // self._run_outs

    def equities(self, rival: Whole) -> Whole:
        return np.asarray(self._beaten(rival)[self._level].sum(axis=0) // self._run_outs)

    def bluffs(self, equities: Whole) -> Whole:
        """Draws come first, and then the hands that have least to lose."""
        return np.asarray((3 * self._promise + ALL - equities) // 4)

    def _beaten(self, rival: Whole) -> Whole:
        """By level: the share of the range that it beats, with ties as halves."""
        weights = totals(self._level.ravel(), np.tile(rival, len(self._level)), len(self._run_out))
        weights[self._impossible] = 0
        running = np.cumsum(weights)
        starts = running[self._impossible]
        sums = np.diff(starts, append=running[-1])
        below = running - starts[self._run_out]
        return np.asarray(ALL * (2 * below - weights) // np.maximum(2 * sums, 1)[self._run_out])


def totals(groups: Whole, weights: Whole, count: int) -> Whole:
    """As `np.bincount`, which would add them as floats."""
    sums = np.zeros(count, dtype=np.int64)
    np.add.at(sums, groups, weights)
    return sums
