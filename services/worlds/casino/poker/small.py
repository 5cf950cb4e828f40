"""Kuhn and Leduc poker: one card each, and a betting tree small enough to solve."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate, permutations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from arena.records.events import Json
from arena.services.worlds.casino.cards import rank
from arena.services.worlds.casino.chips import CHIP
from arena.services.worlds.casino.game import Round, Script
from arena.services.worlds.casino.poker.base import Poker, PokerHand

History = tuple[str, ...]
"""The verbs so far, with `BOARD` where the shared card was dealt."""
Cards = tuple[str, ...]
"""The first player's, the second's, and the shared one once it is dealt."""

BOARD = "/"
_SURE = 0.9


class Node(NamedTuple):
    """Money is in antes."""

    put_in: tuple[int, int]
    bets: tuple[int, int]
    actor: int
    moves: tuple[str, ...]
    """The verbs that the actor has; `BOARD` alone when a card is due, and nothing at the end."""
    raise_to: int


class SmallPoker(Poker):
    seats = 2
    stake = CHIP
    unit = "antes"
    deck: tuple[str, ...]
    bet_sizes: tuple[int, ...]
    """In antes, for each street."""
    bets_a_street: int
    equilibrium_file: Path

    @cached_property
    def equilibrium(self) -> dict[str, dict[str, float]]:
        """The chance of each move, by `situation`."""
        return dict(json.loads(self.equilibrium_file.read_text()))

    @cached_property
    def node(self) -> Callable[[History], Node]:
        return cache(self._find_node)

    def _find_node(self, history: History) -> Node:
        collected, bets, street, moves, raises = 1, [0, 0], 0, 0, 0
        for verb in history:
            if verb == BOARD:
                collected, bets, street, moves, raises = collected + bets[0], [0, 0], street + 1, 0, 0
                continue
            if verb in ("bet", "raise"):
                bets[moves % 2], raises = max(bets) + self.bet_sizes[street], raises + 1
            elif verb == "call":
                bets[moves % 2] = max(bets)
            moves += 1
        verbs: tuple[str, ...]
        if history[-1:] == ("fold",):
            verbs = ()
        elif bets[0] != bets[1]:
            verbs = ("call", "raise", "fold") if raises < self.bets_a_street else ("call", "fold")
        elif moves < 2:
            verbs = ("check", "bet")
        else:
            verbs = (BOARD,) if street + 1 < len(self.bet_sizes) else ()
        put_in = collected + bets[0], collected + bets[1]
        return Node(put_in, (bets[0], bets[1]), moves % 2, verbs, max(bets) + self.bet_sizes[street])

    def payoff(self, history: History, cards: Cards) -> int:
        """The first player's, in antes, at the end of a hand."""
        node = self.node(history)
        if history[-1] == "fold":  # the actor is by now the one who did not fold
            return node.put_in[1] if node.actor == 0 else -node.put_in[0]
        first, second = ((_is_pair(card, cards[2:]), rank(card)) for card in cards[:2])
        return node.put_in[0] * ((first > second) - (first < second))

    def play(self, round: Round) -> Script:
        stack = self.min_bankroll
        hand = PokerHand(self, round, [stack, stack])
        history: History = ()
        cards: Cards = tuple(round.dealer.draw(self.deck, f"hole/{at}/1") for at in (0, 1))
        hand.start([[card] for card in cards], [0, 0], 2 * CHIP, blinds=[], antes=[1, 1])
        luck = self._value((), cards) - self._value((), ()) if round.appraising else 0
        while (node := self.node(history)).moves:
            if node.moves == (BOARD,):
                before, cards = cards, (*cards, round.dealer.draw(self.deck, "board/1"))
                luck += self._value((*history, BOARD), cards) - self._value(history, before) if round.appraising else 0
                hand.turn_up("board", cards[2:], CHIP * sum(node.put_in))
                history += (BOARD,)
                continue
            raises = (CHIP * node.raise_to,) * 2 if {"bet", "raise"} & {*node.moves} else None
            stacks, bets = [stack - CHIP * antes for antes in node.put_in], [CHIP * antes for antes in node.bets]
            prompt = hand.prompt(node.actor, stacks, bets, raises)
            round.view = {**round.view, "betting": list(history)}
            action = yield prompt
            hand.note(node.actor, action)
            history += (action.verb,)
        won = CHIP * self.payoff(history, cards)
        names = {at: "pair" if _is_pair(cards[at], cards[2:]) else "high card" for at in (0, 1) if not hand.folded}
        return hand.result([CHIP * antes for antes in node.put_in], [won, -won], names, [CHIP * luck, -CHIP * luck])

    def advise(self, view: Json, actions: Sequence[Json], rng: random.Random, daring: float) -> Json:
        mix = self.equilibrium[situation(view["cards"][0], view["board"], view["betting"])]
        options = {action["verb"]: action for action in actions}
        if rng.random() < daring / 2:
            return options[_boldest_first(mix)[0]]
        if rng.random() < -daring:
            return options[_timid(mix)]
        return options[rng.choices(list(mix), list(mix.values()))[0]]

    def chances(self, situation: str, daring: float) -> dict[str, float]:
        """Of each move that `advise` may make."""
        mix = self.equilibrium[situation]
        share, other = (daring / 2, _boldest_first(mix)[0]) if daring > 0 else (-daring, _timid(mix))
        return {verb: (1 - share) * chance + share * (verb == other) for verb, chance in mix.items()}

    @cached_property
    def _value(self) -> Callable[[History, Cards], float]:
        return cache(self._find_value)

    def _find_value(self, history: History, cards: Cards) -> float:
        """The first player's, in antes, if both play the equilibrium from here."""
        if not cards:
            return fmean(self._value((), dealt) for dealt in permutations(self.deck, 2))
        node = self.node(history)
        if not node.moves:
            return self.payoff(history, cards)
        if node.moves == (BOARD,):
            return fmean(self._value((*history, BOARD), (*cards, card)) for card in self.deck if card not in cards)
        mix = self.equilibrium[situation(cards[node.actor], cards[2:], history)]
        return sum(chance * self._value((*history, verb), cards) for verb, chance in mix.items())


def situation(card: str, board: Sequence[str], history: Sequence[str]) -> str:
    """All that a player knows, as in `KQ check check / bet`. Suits never matter."""
    return " ".join(["".join(seen[0] for seen in (card, *board)), *history])


def _boldest_first(mix: Mapping[str, float]) -> list[str]:
    return [verb for verb in ("bet", "raise", "call", "check", "fold") if verb in mix]


def _timid(mix: Mapping[str, float]) -> str:
    """Only as bold as the equilibrium nearly always is."""
    verbs = _boldest_first(mix)
    return next(
        verb for verb, chance in zip(verbs, accumulate(map(mix.__getitem__, verbs)), strict=True) if chance > _SURE
    )


def _is_pair(card: str, board: Sequence[str]) -> bool:
    return any(rank(card) == rank(shared) for shared in board)
