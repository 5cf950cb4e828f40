"""The luck of a hand of hold'em or Omaha.

Each way to finish the board is given a worth for each seat: its share of the pots, and a guess at what it would win
or lose in the betting still to come. A deal's luck is how much it changes the average worth of the ways that are left.
The worths are fixed before the cards fall, so every deal's luck averages zero however anybody plays.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.services.worlds.casino.poker.equity import (
    Cards,
    bits,
    choices,
    complete,
    sample,
    shares,
    showdown,
    strength,
    unseen,
)

_SAMPLED_BOARDS = 600
"""Before the flop there are too many boards to count. A sample adds a little noise and no bias."""
_ALL_IN_SAMPLED_BOARDS = 6000

# The guesses decide how much noise goes, and cannot bias the result. They are about three quarters of a least-squares
# fit to the bots' play, since too much would add noise for players who bet less.
_BLINDS_ON_HOLE_CARDS = 4
_BLINDS_TO_COME = {0: 100, 3: 85, 4: 45, 5: 22}
"""By the size of the board after the deal: the big blinds that two unbeatable hands would add to a pot of one."""
_LIMIT_BLINDS_TO_COME = {0: 15, 3: 22, 4: 17, 5: 5}
_OMAHA_HEAT = 0.06

_SHUFFLED_DECK = (
    "Ad 4d Jd 7h 2h Jh 6s 4s Ts 3d 9d As Qs 5s 7s Kh Ks 7d Qc Js 5c Ah Tc 7c 8d 8h "
    "Th 4h Td 2s 6h 5h 6d Kc 2c 8s Qh 2d Kd 3h 5d 8c Qd 9h 9c 9s 3s 6c 3c Ac Jc 4c"
)
_YARDSTICKS = bits(_SHUFFLED_DECK.split()).reshape(-1, 2).sum(axis=1)
"""A spread of hold'em hands, to tell how good a hand looks to its holder."""
_HEAT = (np.arange(len(_YARDSTICKS) + 1) / len(_YARDSTICKS)) ** 4
"""By the number of yardsticks that a hand beats."""


class _RunOuts(NamedTuple):
    """By player and board."""

    strengths: Cards
    heat: NDArray[np.float64]
    """From 0 to 1: how willing the hand is to put chips in."""

    def winnings(self, players: list[int]) -> NDArray[np.float64]:
        """From -1/2 to 1/2, on average against each rival. Big pots need a loser that likes its hand."""
        strengths, heat = self.strengths[players], self.heat[players]
        duels = np.sign(strengths[:, None] - strengths) * np.minimum(heat[:, None], heat)
        return np.asarray(duels.sum(axis=1).mean(axis=1) / (2 * (len(players) - 1)))


class LuckMeter:
    def __init__(self, holes: Sequence[list[str]], stacks: Sequence[int], blind: int, limit: bool, seed: int) -> None:
        self._holes = np.array([bits(cards) for cards in holes])[:, None, :]
        self._dealt = [card for cards in holes for card in cards]
        self._stacks = np.array(stacks)
        self._blind = blind
        self._blinds_to_come = _LIMIT_BLINDS_TO_COME if limit else _BLINDS_TO_COME
        self._rng = np.random.default_rng(seed)
        self._board: list[str] = []
        everybody, room = list(range(len(holes))), sorted(stacks)[-2]
        self._run_outs = dealt = self._run_out(everybody, _SAMPLED_BOARDS)
        # Before the deal all seats are alike, so both terms start from zero.
        self._luck = min(_BLINDS_ON_HOLE_CARDS * blind, room) * (shares(dealt.strengths) - 1 / len(holes))
        self._luck += self._to_come(blind, room) * dealt.winnings(everybody)

    @property
    def luck(self) -> list[float]:
        """By position, in hundredths."""
        return [float(luck) for luck in self._luck]

    def turn_up(self, cards: Sequence[str], behind: Sequence[int], folded: Collection[int]) -> None:
        live = [at for at in range(len(behind)) if at not in folded]
        put_in, room = self._stacks - behind, sorted(behind[at] for at in live)[-2]
        before = self._run_outs if self._board or room else self._run_out(live, _ALL_IN_SAMPLED_BOARDS)
        self._board += cards
        self._run_outs = after = self._run_out(live)
        level = 0
        for height in sorted(set(put_in[live])):  # the main pot, then each side pot
            chips, rivals = (np.clip(put_in, level, height) - level).sum(), [at for at in live if put_in[at] >= height]
            self._luck[rivals] += chips * (shares(after.strengths[rivals]) - shares(before.strengths[rivals]))
            level = height
        if room:
            betting = [at for at in live if behind[at]]
            self._luck[betting] += self._to_come(put_in.sum(), room) * (
                after.winnings(betting) - before.winnings(betting)
            )

    def _to_come(self, pot: int, room: int) -> float:
        return float(min(self._blinds_to_come[len(self._board)] * (pot * self._blind) ** 0.5, 4 * room))

    def _run_out(self, live: list[int], samples: int = 0) -> _RunOuts:
        """On a sample of the ways to finish the board, or on all of them. Those who folded get 0."""
        deck, missing = unseen([*self._dealt, *self._board]), 5 - len(self._board)
        rest = sample(deck, missing, samples, self._rng) if samples else deck[choices(len(deck), missing)]
        boards = complete(self._board, rest)
        strengths = np.zeros((len(self._holes), len(boards)), dtype=np.int64)
        strengths[live] = showdown(self._holes[live], boards)
        if self._holes.shape[-1] > 2:  # Omaha's yardsticks would cost 60 times as much
            return _RunOuts(strengths, np.full(strengths.shape, _OMAHA_HEAT))
        yardsticks = strength(_YARDSTICKS[:, None] | boards.sum(axis=1))
        beaten = (yardsticks < strengths[:, None]).view(np.uint8).sum(axis=1, dtype=np.uint8)
        return _RunOuts(strengths, _HEAT.take(beaten))
