"""Blackjack, from any shoe."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from arena.records.events import Json
from arena.services.worlds.casino.cards import DECK, FACE_DOWN, spell
from arena.services.worlds.casino.game import Prompt
from arena.services.worlds.casino.house.base import Bet, Deal, Hand, HouseGame, Odds, Outcome
from arena.services.worlds.casino.house.blackjack_points import (
    DEALER_STANDS,
    MAX_HANDS,
    POINT,
    compare,
    is_natural,
    points,
    total,
)
from arena.world.actions import Action

if TYPE_CHECKING:
    from arena.services.worlds.casino.house.blackjack_odds import BlackjackOdds

HIT, STAND, DOUBLE, SPLIT = map(Action, ("hit", "stand", "double", "split"))

PLAY = (
    "Get closer to 21 than the dealer without going over. Face cards count 10, an ace 1 or 11. A win pays 1 to 1, a "
    "tie pushes, and a blackjack (21 on your first two cards) pays 3 to 2. The dealer checks for blackjack before you "
    "play, draws to 16 and stands on every 17. Moves: hit takes a card; stand ends the hand; double, on any two cards, "
    "doubles the stake and takes exactly one card; split turns two cards of equal value into two hands with a stake "
    "each, up to four hands. You may double after a split. Aces split once and get one card each, and 21 after a split "
    "is no blackjack. A hand of 21 stands by itself. There is no surrender or insurance."
)


@dataclass
class _Box:
    """One of the player's hands."""

    cards: list[str]
    stake: int = 1


class Blackjack(HouseGame):
    decks: int | None
    """None draws with replacement."""

    def most_staked(self, bet: Bet) -> int:
        return 8  # four hands, each doubled

    @cached_property
    def shoe(self) -> tuple[str, ...]:
        return DECK * (self.decks or 1)

    @cached_property
    def odds(self) -> "BlackjackOdds":
        from arena.services.worlds.casino.house.blackjack_odds import BlackjackOdds

        return BlackjackOdds(self.decks)

    def preload(self) -> None:
        for up in set(POINT.values()):
            self.odds.worth(up, (2, 2), 1, 0)

    def deal(self, hand: Hand) -> Deal:
        return _Round(self, hand).play()

    def values(self, view: Json, actions: Sequence[Json]) -> list[float]:
        hands, playing = len(view["hands"]), view["playing"]
        values = self.odds.moves(POINT[view["dealer"][0]], points(view["hands"][playing]), hands, hands - playing - 1)
        return [values[action["verb"]] for action in actions]


class _Round:
    """Split hands have no exact value that is quick to find, so luck is taken out card by card."""

    def __init__(self, game: Blackjack, hand: Hand) -> None:
        self.game = game
        self.hand = hand
        self.draw = hand.dealer.draw if game.decks else hand.dealer.roll
        self.boxes = [_Box([self.draw(game.shoe, f"player/{number}") for number in (1, 2)])]
        self.dealer = [self.draw(game.shoe, f"dealer/{number}") for number in (1, 2)]
        self.up = POINT[self.dealer[0]]
        self.luck = 0.0

    @property
    def cards(self) -> list[str]:
        return [card for box in self.boxes for card in box.cards]

    @property
    def staked(self) -> int:
        return sum(box.stake for box in self.boxes)

    def play(self) -> Deal:
        first = points(self.cards)
        ours, theirs = is_natural(first), is_natural(points(self.dealer))
        if ours or theirs:
            return self._outcome(-1 if not ours else 0 if theirs else Fraction(3, 2))
        self._show(f"{self.hand.seat} has {spell(self.cards)}; the dealer shows {self.dealer[0]}")
        for playing, box in enumerate(self.boxes):  # a split lengthens the list
            yield from self._play_box(playing, box)
        totals = [(total(points(box.cards)), box.stake) for box in self.boxes]
        if self.hand.appraising:
            odds = self.game.odds
            self.luck += odds.worth(self.up, first, 1, 0) + float(self.hand.bet.edge)
            self.hand.expected = odds.showdown(self.up, points(self.cards), totals) - self.luck
        while min(totals)[0] <= 21 and total(points(self.dealer)) < DEALER_STANDS:
            self.dealer.append(self.draw(self.game.shoe, f"dealer/{len(self.dealer) + 1}"))
        return self._outcome(sum(stake * compare(count, total(points(self.dealer))) for count, stake in totals))

    def _play_box(self, playing: int, box: _Box) -> Generator[Prompt, Action, None]:
        while True:
            if len(box.cards) == 1:
                split_ace = POINT[box.cards[0]] == 1
                self._hit(playing, box, last=split_ace)
                if split_ace:
                    return
            if (count := total(points(box.cards))) >= 21:
                return
            hands = [list(other.cards) for other in self.boxes]
            view = {"dealer": [self.dealer[0], FACE_DOWN], "hands": hands, "playing": playing, "total": count}
            action = yield from self.hand.choose(view, self._moves(box), STAND)
            if action == STAND:
                return
            if action == SPLIT:
                self.boxes.insert(playing + 1, _Box([box.cards.pop()]))
                continue
            box.stake += action == DOUBLE
            self._hit(playing, box, last=action == DOUBLE)
            if action == DOUBLE:
                return

    def _moves(self, box: _Box) -> list[Action]:
        if len(box.cards) > 2 or self.staked >= self.hand.affordable:
            return [HIT, STAND]
        may_split = POINT[box.cards[0]] == POINT[box.cards[1]] and len(self.boxes) < MAX_HANDS
        return [HIT, STAND, DOUBLE, SPLIT] if may_split else [HIT, STAND, DOUBLE]

    def _hit(self, playing: int, box: _Box, last: bool) -> None:
        card = self.draw(self.game.shoe, f"player/{len(self.cards) + 1}")
        if self.hand.appraising:
            hands, waiting = len(self.boxes), len(self.boxes) - playing - 1
            held, seen = points(box.cards), points(self.cards)
            self.luck += box.stake * self.game.odds.luck(self.up, held, POINT[card], seen, hands, waiting, last)
        box.cards.append(card)
        self._show(f"{self.hand.seat} draws {card} for {total(points(box.cards))}")

    def _show(self, text: str) -> None:
        self.hand.show(text, {self.hand.seat: self._spread(), "dealer": [self.dealer[0], FACE_DOWN]}, self.staked)

    def _spread(self) -> list[str]:
        """The player's cards, with a token between split hands."""
        return [card for box in self.boxes for card in ("|", *box.cards)][1:]

    def _outcome(self, odds: Odds) -> Outcome:
        ours = " and ".join(_describe(box.cards, len(self.boxes) == 1) for box in self.boxes)
        text = f"{ours} against the dealer's {_describe(self.dealer, True)}"
        return Outcome(odds, text, {self.hand.seat: self._spread(), "dealer": self.dealer}, self.staked)


def _describe(cards: list[str], unsplit: bool) -> str:
    count = total(points(cards))
    name = "blackjack" if unsplit and is_natural(points(cards)) else f"{count}, bust" if count > 21 else count
    return f"{spell(cards)} ({name})"
