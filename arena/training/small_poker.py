"""Exact values at Kuhn and Leduc poker, in antes, for any two strategies."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import permutations
from statistics import fmean

from arena.services.worlds.casino.bots import STYLES
from arena.services.worlds.casino.poker.small import BOARD, Cards, History, SmallPoker, situation

Strategy = Callable[[Cards, History], Mapping[str, float]]
"""From what a player has seen, its card and then any shared one, to the chance of each verb."""


def bot_strategy(game: SmallPoker, policy: str) -> Strategy:
    daring = STYLES[policy].daring

    @cache
    def strategy(seen: Cards, history: History) -> Mapping[str, float]:
        verbs = game.node(history).moves
        if daring is None:
            return dict.fromkeys(verbs, 1 / len(verbs))
        return game.chances(situation(seen[0], seen[1:], history), daring)

    return strategy


def value(game: SmallPoker, hero: Strategy, rival: Strategy) -> float:
    """The hero's, over both positions."""

    def walk(players: tuple[Strategy, Strategy], cards: Cards, history: History) -> float:
        node = game.node(history)
        if not node.moves:
            return game.payoff(history, cards)
        if node.moves == (BOARD,):
            return fmean(walk(players, (*cards, card), (*history, BOARD)) for card in game.deck if card not in cards)
        mix = players[node.actor]((cards[node.actor], *cards[2:]), history)
        return sum(chance * walk(players, cards, (*history, verb)) for verb, chance in mix.items() if chance)

    deals = list(permutations(game.deck, 2))
    return fmean(walk((hero, rival), cards, ()) - walk((rival, hero), cards, ()) for cards in deals) / 2


class BestReply:
    """To one strategy. It knows the rival's range, and never its card."""

    def __init__(self, game: SmallPoker, rival: Strategy) -> None:
        self._game, self._rival = game, rival
        self._total, self._range = cache(self._find_total), cache(self._find_range)

    @property
    def value(self) -> float:
        deck = self._game.deck
        return fmean(self._total(own, (card,), ()) for own in (0, 1) for card in deck) / (len(deck) - 1)

    def regret(self, seen: Cards, history: History, verb: str) -> float:
        node = self._game.node(history)
        lost = self._total(node.actor, seen, history) - self._total(node.actor, seen, (*history, verb))
        return lost / sum(self._range(node.actor, seen, history).values())

    def _find_range(self, own: int, seen: Cards, history: History) -> dict[str, float]:
        """For each card that the rival may hold, the chance that it would have played so."""
        if not history:
            return {card: 1.0 for card in self._game.deck if card not in seen}
        before, verb = history[:-1], history[-1]
        if verb == BOARD:
            return {card: chance for card, chance in self._range(own, seen[:1], before).items() if card != seen[1]}
        held = self._range(own, seen, before)
        if self._game.node(before).actor == own:
            return held
        return {
            card: chance and chance * self._rival((card, *seen[1:]), before).get(verb, 0)
            for card, chance in held.items()
        }

    def _find_total(self, own: int, seen: Cards, history: History) -> float:
        """Its winnings, summed over the rival's range."""
        game, node = self._game, self._game.node(history)
        if not node.moves:
            deals = (
                (chance, (card, *seen) if own else (seen[0], card, *seen[1:]))
                for card, chance in self._range(own, seen, history).items()
            )
            return (-1 if own else 1) * sum(chance * game.payoff(history, cards) for chance, cards in deals)
        if node.moves == (BOARD,):
            boards = [(*seen, card) for card in game.deck if card not in seen]
            return sum(self._total(own, cards, (*history, BOARD)) for cards in boards) / (len(boards) - 1)
        totals = [self._total(own, seen, (*history, verb)) for verb in node.moves]
        return max(totals) if node.actor == own else sum(totals)
