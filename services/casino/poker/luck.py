"""The luck of a hand of hold'em or Omaha: at each deal, the change in each seat's equity times the chips it moves.

Equity does not drift, and the chips are fixed before the cards fall, so every term averages zero however anybody plays.
"""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from arena.services.casino.poker.equity import Cards, bits, complete, sample, shares, showdown, unseen

_SAMPLED_BOARDS = 600
"""Before the flop there are too many boards to count. A sample adds a little noise and no bias."""
_ALL_IN_SAMPLED_BOARDS = 6000

# Guesses at the betting still to come: they decide how much noise goes, and cannot bias the result. They are about
# three quarters of a least-squares fit to the bots' play, since too much would add noise for players who bet less.
_BLINDS_ON_HOLE_CARDS = 10.0
_POTS_TO_COME = {3: 2.4, 4: 1.7, 5: 1.1}
"""By the size of the board after the deal."""
_LIMIT_BLINDS_TO_COME = {0: 5.0, 3: 4.0, 4: 4.4, 5: 2.4}


class LuckMeter:
    def __init__(self, holes: Sequence[list[str]], stacks: Sequence[int], blind: int, limit: bool, seed: int) -> None:
        self._holes = np.array([bits(cards) for cards in holes])[:, None, :]
        self._dealt = [card for cards in holes for card in cards]
        self._stacks = np.array(stacks)
        self._blind = blind
        self._limit = limit
        self._rng = np.random.default_rng(seed)
        self._board: list[str] = []
        everybody = list(range(len(holes)))
        self._strengths = self._run_out(everybody, _SAMPLED_BOARDS)
        at_stake = min((_LIMIT_BLINDS_TO_COME[0] if limit else _BLINDS_ON_HOLE_CARDS) * blind, *stacks)
        self._luck = at_stake * (shares(self._strengths) - 1 / len(holes))  # before the deal all seats are alike

    @property
    def luck(self) -> list[float]:
        """By position, in hundredths."""
        return [float(luck) for luck in self._luck]

    def turn_up(self, cards: Sequence[str], behind: Sequence[int], folded: Collection[int]) -> None:
        live = [at for at in range(len(behind)) if at not in folded]
        put_in = self._stacks - behind
        room = sorted(behind[at] for at in live)[-2]
        before = self._strengths if self._board or room else self._run_out(live, _ALL_IN_SAMPLED_BOARDS)
        self._board += cards
        self._strengths = after = self._run_out(live)
        pots, level = [], 0
        for height in sorted(set(put_in[live])):
            chips = (np.clip(put_in, level, height) - level).sum()
            pots.append((chips, [at for at in live if put_in[at] >= height]))
            level = height
        if room:
            size = len(self._board)
            guess = _LIMIT_BLINDS_TO_COME[size] * self._blind if self._limit else _POTS_TO_COME[size] * put_in.sum()
            pots.append((min(guess, 2 * room), [at for at in live if behind[at]]))
        for chips, rivals in pots:
            self._luck[rivals] += chips * (shares(after[rivals]) - shares(before[rivals]))

    def _run_out(self, live: list[int], samples: int = 0) -> Cards:
        """Strengths on a sample of the ways to finish the board, or on all of them. Those who folded get 0."""
        deck, missing = unseen([*self._dealt, *self._board]), 5 - len(self._board)
        if samples:
            rest = sample(deck, missing, samples, self._rng)
        else:
            rest = np.array(list(combinations(deck.tolist(), missing)), dtype=np.int64)
        strengths = np.zeros((len(self._holes), len(rest)), dtype=np.int64)
        strengths[live] = showdown(self._holes[live], complete(self._board, rest))
        return strengths
