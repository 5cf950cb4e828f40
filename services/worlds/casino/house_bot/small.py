"""The house at Kuhn and Leduc poker: an equilibrium from a table, against which every move has an exact value."""

import json
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean

from arena.records.events import Json
from arena.services.worlds.casino.chips import CHIP
from arena.services.worlds.casino.game import Round
from arena.services.worlds.casino.house_bot.game import AgainstHouse, HouseHand
from arena.services.worlds.casino.poker.base import HOUSE
from arena.services.worlds.casino.poker.small import BOARD, Cards, History, SmallPoker, situation
from arena.world.actions import Action

_ROUNDING = 1e-5
"""In antes. Moves between which an equilibrium is indifferent differ by less, as its weights are whole numbers."""


class SmallAgainstHouse(AgainstHouse):
    """Values are the seat's, in antes. `seen` is its card, and then the shared one if that has been dealt."""

    poker: SmallPoker
    has_exact_skill = True

    @cached_property
    def strategy(self) -> dict[str, dict[str, int]]:
        """The weight of each move, by `situation`."""
        return dict(json.loads(Path(__file__).with_name(f"{self.id}.json").read_text()))

    def new_hand(self, round: Round) -> HouseHand:
        return _Hand(self, round)

    def luck_of_position(self, on_button: bool) -> float:
        return CHIP * (self.best_value(on_button) - self.best_value(not on_button)) / 2

    def best_value(self, on_button: bool) -> float:
        """What the best reply to the house wins in a hand."""
        deck = self.poker.deck
        return fmean(self._total(on_button, (card,), ()) for card in deck) / (len(deck) - 1)

    def value(self, on_button: bool, seen: Cards, history: History) -> float:
        """What the seat can expect from here, on all that it knows, if it goes on with the best reply."""
        return self._total(on_button, seen, history) / sum(self._range(on_button, seen, history).values())

    def _range(self, on_button: bool, seen: Cards, history: History) -> dict[str, float]:
        """For each card that the house may hold, the chance that it would have played as it did."""
        chances = {card: 1.0 for card in self.poker.deck if card not in seen}
        for at, verb in enumerate(history):
            if verb != BOARD and self.poker.node(before := history[:at]).actor != on_button:
                for card in chances:
                    mix = self.strategy[situation(card, seen[1:] if BOARD in before else (), before)]
                    chances[card] *= mix[verb] / sum(mix.values())
        return chances

    @cached_property
    def _total(self) -> Callable[[bool, Cards, History], float]:
        return cache(self._find_total)

    def _find_total(self, on_button: bool, seen: Cards, history: History) -> float:
        """The best reply's winnings, summed over the house's range."""
        poker, node = self.poker, self.poker.node(history)
        if not node.moves:
            own, board, chances = seen[0], seen[1:], self._range(on_button, seen, history).items()
            if on_button:
                return -sum(chance * poker.payoff(history, (card, own, *board)) for card, chance in chances)
            return sum(chance * poker.payoff(history, (own, card, *board)) for card, chance in chances)
        if node.moves == (BOARD,):
            boards = [(*seen, card) for card in poker.deck if card not in seen]
            return sum(self._total(on_button, cards, (*history, BOARD)) for cards in boards) / (len(boards) - 1)
        totals = [self._total(on_button, seen, (*history, verb)) for verb in node.moves]
        return max(totals) if node.actor == on_button else sum(totals)


class _Hand(HouseHand):
    def __init__(self, game: SmallAgainstHouse, round: Round) -> None:
        self._game = game
        self._round = round
        self._regrets = 0.0

    def mix(self, view: Json, actions: Sequence[Action], cards: Sequence[str]) -> tuple[list[Action], list[int]]:
        weights = self._game.strategy[situation(cards[0], view["board"], view["betting"])]
        return list(actions), [weights[action.verb] for action in actions]

    def follow(self, view: Json, actions: Sequence[Action], action: Action) -> None:
        if view["to_act"] == HOUSE or not self._round.appraising:
            return
        history, seen = tuple(view["betting"]), (*self._round.hole_cards[view["to_act"]], *view["board"])
        node = self._game.poker.node(history)
        verbs = (*node.moves, action.verb)  # a seat that is out of time folds even where it could check
        values = {verb: self._game.value(self._round.on_button, seen, (*history, verb)) for verb in verbs}
        verb = max(values, key=values.__getitem__)
        self._regrets += (regret := values[verb] - values[action.verb])
        if regret < _ROUNDING:
            self._round.note_regret(action, action, 0)
        else:
            best = Action(verb, {"amount": node.raise_to} if verb in ("bet", "raise") else {})
            self._round.note_regret(action, best, CHIP * regret)

    def luck(self, cards: Sequence[str], net: int) -> float:
        return net - CHIP * (self._game.best_value(self._round.on_button) - self._regrets)
