"""The house's hold'em strategy: the chance of each move for every holding, from what the whole table has seen.

It tracks its own range, and a range for its rival, whom it takes to play much as it does. It bets the holdings that
are ahead of those that would call, adds bluffs in proportion, and calls by the pot odds, but never so seldom that a
bluff with any cards would pay. It is no equilibrium. Every number here is frozen with the bot's version.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from arena.records.events import Json
from arena.services.worlds.casino.chips import CHIP, to_cents
from arena.services.worlds.casino.house_bot.holdings import Whole, without
from arena.services.worlds.casino.house_bot.street import ALL, Postflop, Preflop, totals
from arena.world.actions import Action, Range

FOLDS, CALLS, RAISES = range(3)
"""The rows of a mix. A check counts as a call, and a bet as a raise."""


class _Style(NamedTuple):
    """In thousandths."""

    size: int
    """Of a bet or raise at no-limit, as a share of the pot."""
    value: tuple[int, int]
    """The equity that a bet for value needs, if it is tiny and if it is huge."""
    bluffs: int
    """For each bluff that the same bet would have on the river."""
    margin: int
    """The equity that a call needs beyond the pot odds, while more bets can follow."""


_FIRST_IN = _Style(750, (200, 660), 0, 120)
_STYLES = {
    0: _Style(1000, (470, 660), 700, 60),
    3: _Style(600, (500, 850), 2000, 50),
    4: _Style(750, (520, 920), 1500, 30),
    5: _Style(750, (550, 980), 1000, 0),
}
"""By the size of the board."""
_SLOW_PLAY = 200
_MOST_BLUFFS = 600
_RAMP = 40
"""The width in equity over which one move gives way to the next."""
_SURPRISE = 30
"""The chance that it gives to its rival's making any move with any cards."""
_DOUBT = 130
"""The weight that it gives to any two cards beside its rival's range, however strong that has come to look."""
_FULL_WEIGHT = 1 << 20


class Spot(NamedTuple):
    """A decision, as the whole table sees it. Money is in hundredths, and is that of the player to act."""

    board: int
    pot: int
    to_call: int
    bet: int
    stack: int
    on_button: bool
    raises: tuple[int, int] | None
    """The least and the most that it may raise to."""

    @classmethod
    def of(cls, view: Json, actions: Sequence[Action]) -> Self:
        player = next(player for player in view["players"] if player["seat"] == view["to_act"])
        money = map(to_cents, (view["pot"], view["to_call"], player["bet"], player["stack"]))
        pot, to_call, bet, stack = money
        raises = None
        if raising := next((action for action in actions if action.args), None):
            least, limit = raising.args["amount"], raising.limits.get("amount")
            raises = to_cents(least), to_cents(limit.max if isinstance(limit, Range) else least)
        return cls(len(view["board"]), pot, to_call, bet, stack, view["to_act"] == view["button"], raises)

    @property
    def style(self) -> _Style:
        return _FIRST_IN if self.pot == 3 * CHIP else _STYLES[self.board]

    @property
    def usual_raise(self) -> int | None:
        """What the house raises to: whole chips, or all of them if that would leave less than a third of the pot."""
        if not self.raises:
            return None
        (least, most), called = self.raises, self.pot + self.to_call
        extra = called * self.style.size // ALL
        wish = (self.bet + self.to_call + extra + CHIP // 2) // CHIP * CHIP
        return most if 3 * (most - wish) < called + 2 * extra else max(wish, least)


@dataclass(frozen=True)
class Ranges:
    """What the house makes of a hand so far. It holds nobody's cards."""

    house: Whole = field(default_factory=lambda: _FULL_WEIGHT * without([]))
    rival: Whole = field(default_factory=lambda: _FULL_WEIGHT * without([]))
    street: Preflop | Postflop = field(default_factory=Preflop)

    def on_board(self, board: Sequence[int]) -> Self:
        possible = without(board)
        return replace(self, house=self.house * possible, rival=self.rival * possible, street=Postflop(board))

    def house_mix(self, spot: Spot) -> Whole:
        """By move and holding, in thousandths."""
        anything = int(self.rival.sum()) * _DOUBT // ALL // len(self.rival)
        return self._mix(spot, spot.usual_raise, self.house, self.rival + anything)

    def after_house(self, chances: Whole) -> Self:
        return replace(self, house=_narrowed(self.house, chances))

    def after_rival(self, spot: Spot, raise_to: int | None) -> Self:
        """It has raised to that, or else checked or called."""
        mix = self._mix(spot, raise_to or spot.usual_raise, self.rival, self.house)
        return replace(self, rival=_narrowed(self.rival, mix[RAISES if raise_to else CALLS] + _SURPRISE))

    def _mix(self, spot: Spot, raise_to: int | None, own: Whole, other: Whole) -> Whole:
        equities = self.street.equities(other)
        raises = self._raises(spot, raise_to, own, equities) if raise_to else np.zeros_like(own)
        calls = (ALL - raises) * _stays(spot, own, equities) // ALL
        return np.array([ALL - raises - calls, calls, raises])

    def _raises(self, spot: Spot, raise_to: int, own: Whole, equities: Whole) -> Whole:
        style, extra = spot.style, raise_to - spot.bet - spot.to_call
        risk = ALL * extra // (spot.pot + spot.to_call + extra)
        tiny, huge = style.value
        strong = _above(equities, tiny + (huge - tiny) * risk // ALL)
        last_chance = spot.board == 5 and (spot.on_button or spot.to_call)
        for_value = strong if last_chance else strong * (ALL - _SLOW_PLAY) // ALL
        bluffs = min(style.bluffs, ALL) if raise_to == spot.bet + spot.stack or spot.to_call else style.bluffs
        wanted = int(own @ for_value) // ALL * risk // ALL * bluffs // ALL
        spare = (ALL - strong) * _MOST_BLUFFS // ALL
        return for_value + spare * _best(self.street.bluffs(equities), own * spare // ALL, wanted) // ALL


def _stays(spot: Spot, own: Whole, equities: Whole) -> Whole:
    if not spot.to_call:
        return np.full_like(own, ALL)
    odds = ALL * spot.to_call // (spot.pot + spot.to_call)
    margin = spot.style.margin if spot.to_call < spot.stack else 0
    risked = spot.to_call + spot.bet // 2  # by the rival, roughly
    defended = int(own.sum()) * (spot.pot - risked) // spot.pot
    not_hopeless = _above(equities, odds // 2)
    return np.maximum(_above(equities, odds + margin), np.minimum(_best(equities, own, defended), not_hopeless))


def _above(equities: Whole, needed: int) -> Whole:
    return np.clip(ALL // 2 + (equities - needed) * ALL // _RAMP, 0, ALL)


def _best(scores: Whole, weights: Whole, wanted: int) -> Whole:
    """How much of each holding to take, from the highest score down, to get that much weight. Ties share alike."""
    tied = totals(scores, weights, ALL + 1)
    higher = tied.sum() - np.cumsum(tied)
    return np.asarray(np.clip(ALL * (wanted - higher) // np.maximum(tied, 1), 0, ALL)[scores])


def _narrowed(weights: Whole, chances: Whole) -> Whole:
    """Rounded up, so that no possible holding drops out."""
    weights = weights * chances
    return np.asarray(-(-weights * _FULL_WEIGHT // weights.max()))
