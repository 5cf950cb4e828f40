"""The skill of a hand of hold'em against the house, by AIVAT (Burch, Schmid, Moravčík, Morrill and Bowling, 2018).

It never looks at the house's cards. The house's strategy gives its exact range, as the seat could work it out, and so
the odds of each deal and of each move of the house. Skill is the result, averaged over that range, less a correction
for each such event: the worth of what happened, less the average worth of what could have. Given all that the seat
knew before it, a correction averages zero, so neither the worths nor the seat's way of playing can bias the sum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.services.worlds.casino.house_bot.holdings import HOLDINGS, KIND, Whole, holding, without
from arena.services.worlds.casino.house_bot.outlook import Reals, RunOuts, Standing, all_in_edge, before_flop, by_flop
from arena.services.worlds.casino.house_bot.strategy import RAISES, Spot
from arena.services.worlds.casino.house_bot.values import HOUSE, SEAT, Betting, Cases, Network


class Move(NamedTuple):
    board: list[int]
    spot: Spot
    kind: int
    raise_to: int | None
    """For the house, even if it did not raise."""
    mix: Whole | None
    """The house's, by kind and holding. None for a move of the seat's."""

    def cost(self, kind: int) -> int:
        return self.raise_to - self.spot.bet if kind == RAISES and self.raise_to else self.spot.to_call


class Event(NamedTuple):
    """A deal, or a move of the house."""

    cases: Cases
    weights: Reals
    happened: int

    def correction(self, network: Network) -> float:
        worth = self.cases.worth(network)
        return float(worth[self.happened] - np.average(worth, weights=self.weights))


class Appraisal(NamedTuple):
    result: float
    """In hundredths, averaged over the house's range, and over the cards that come after an all-in."""
    events: list[Event]

    def skill(self, network: Network) -> float:
        return self.result - sum(event.correction(network) for event in self.events)


def appraise(cards: Sequence[str], on_button: bool, moves: Sequence[Move], seed: int) -> Appraisal:
    hand = _Hand(holding(cards), on_button, np.random.default_rng(seed))
    for move in moves:
        if len(move.board) > hand.betting.board:
            hand.deal(move.board)
        if move.mix is not None:
            hand.house_moves(move, move.mix)
        hand.betting = hand.betting.after(SEAT if move.mix is None else HOUSE, move.kind, move.cost(move.kind))
    return Appraisal(hand.result(), hand.events)


class _Hand:
    def __init__(self, own: int, on_button: bool, rng: np.random.Generator) -> None:
        self.betting = Betting.opening(on_button)
        self._own = own
        self._rng = rng
        self._range: Reals = without(HOLDINGS[own]).astype(float)
        self._run_outs: RunOuts | None = None
        counts = np.bincount(KIND).astype(float)
        dealt = before_flop(np.arange(len(counts)), np.ones((1, len(KIND))))
        self.events = [Event(Cases.of(self.betting, dealt), counts, KIND[own])]

    def deal(self, board: list[int]) -> None:
        self.betting = self.betting._replace(board=len(board), moves=0)
        if self._run_outs is None:
            standing, happened = by_flop(board, self._own, self._range, self._rng), 0
            weights = (np.arange(len(standing.edge)) != happened).astype(float)
            self._run_outs = RunOuts.after(board, self._own)
        else:
            cards, standing = self._run_outs.by_next_card(self._range, board[:-1])
            weights, happened = standing.weight, cards.index(board[-1])
            self._run_outs = self._run_outs.having(board[-1])
        self._range = self._range * without(board)
        self.events.append(Event(Cases.of(self.betting, standing), weights, happened))

    def house_moves(self, move: Move, mix: Whole) -> None:
        ranges = self._range * mix
        standing = self._standing(ranges)
        cases = [
            Cases.of(self.betting.after(HOUSE, kind, move.cost(kind)), Standing(*(row[[kind]] for row in standing)))
            for kind in range(len(mix))
        ]
        joined = Cases(*map(np.concatenate, zip(*cases, strict=True)))
        self.events.append(Event(joined, ranges.sum(axis=1), move.kind))
        self._range = ranges[move.kind] / ranges[move.kind].max()

    def result(self) -> float:
        if self.betting.folded is None and self._run_outs is None:
            return self.betting.put_in[HOUSE] * all_in_edge(self._own, self._range, self._rng)
        return float(Cases.of(self.betting, self._standing(self._range[None])).plain[0])

    def _standing(self, ranges: Reals) -> Standing:
        return before_flop(KIND[[self._own]], ranges) if self._run_outs is None else self._run_outs.by_range(ranges)
