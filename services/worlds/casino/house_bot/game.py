"""A heads-up poker game as a game for one seat: the house's moves are made inside the round, like its cards."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from arena.records.events import Json
from arena.services.worlds.casino.game import Game, Prompt, Result, Round, Script
from arena.services.worlds.casino.poker.base import HOUSE, Poker
from arena.world.actions import Action

_OPPONENT = (
    f"Your opponent, {HOUSE}, is a fixed bot. It sees only its own cards and the table, may mix its moves at random, "
    "remembers nothing of earlier hands, and does not adapt to you."
)


class HouseHand(ABC):
    """The house's play in one hand, and the seat's luck in it. Each `view` is what the whole table sees."""

    @abstractmethod
    def mix(self, view: Json, actions: Sequence[Action], cards: Sequence[str]) -> tuple[list[Action], list[int]]:
        """The moves that the house makes with these cards, and the weight of each."""

    @abstractmethod
    def follow(self, view: Json, actions: Sequence[Action], action: Action) -> None:
        """Take note of either player's move, before it is played."""

    @abstractmethod
    def luck(self, cards: Sequence[str], net: int) -> float:
        """In hundredths, for a seat that held these cards and won that much."""


class AgainstHouse(Game):
    seats = min_seats = 1

    def __init__(self, poker: Poker, bot: str, swing: float, noise: float) -> None:
        self.poker = poker
        self.bot = bot
        """The strategy's name and version. Any change to its play needs a new one."""
        self.swing, self.noise = swing, noise
        self.id, self.summary, self.unit = poker.id, poker.summary, poker.unit
        self.stake, self.min_bankroll = poker.stake, poker.min_bankroll

    @abstractmethod
    def new_hand(self, round: Round) -> HouseHand: ...

    def luck_of_position(self, on_button: bool) -> float:
        """In hundredths: the part of a round's luck that is the seat's position. The two add up to zero."""
        return 0.0

    @property
    def full_stack(self) -> int:
        return self.poker.full_stack

    def forfeit(self, players: int) -> int:
        return self.poker.forfeit(2)

    @property
    def rules(self) -> str:
        return f"{self.poker.fixed_rules.replace(', and the house takes nothing', '')}\n{_OPPONENT}"

    @property
    def fixed_rules(self) -> str:
        return self.rules

    def play(self, round: Round) -> Script:
        [seat] = round.bankrolls
        stacks = dict.fromkeys((HOUSE, seat) if round.on_button else (seat, HOUSE), self.full_stack)
        table = replace(round, bankrolls=stacks, appraising=False, tell=partial(_tell, round))
        script, hand, moves = self.poker.play(table), self.new_hand(round), Counter[int]()
        step: Prompt | Result = next(script)
        while isinstance(step, Prompt):
            round.view = view = table.view
            if step.seat == HOUSE:
                # Named by street and turn, so that seats who play a deal differently still meet the same dice.
                moves[street := len(view["board"])] += 1
                mix = hand.mix(view, step.actions, round.hole_cards[HOUSE])
                action = round.dealer.roll_weighted(*mix, f"house/{street}/{moves[street]}")
                round.tell("house_moved", action=action.to_json(), **self.announce(view, HOUSE, action))
            else:
                action = yield step
            hand.follow(view, step.actions, action)
            try:
                step = script.send(action)
            except StopIteration as end:
                step = end.value
        net, luck = step.net[seat], {}
        if round.appraising:
            luck[seat] = hand.luck(round.hole_cards[seat], net) + self.luck_of_position(round.on_button)
        # An exact skill is at most the best reply's value, which is zero, so luck is at least the net result.
        exposure = self.full_stack if self.has_exact_skill else None
        return step._replace(staked={seat: step.staked[seat]}, net={seat: net}, luck=luck, exposure=exposure)

    def announce(self, view: Json, seat: str, action: Action) -> Json:
        return self.poker.announce(view, seat, action)

    def advise(self, view: Json, actions: Sequence[Json], rng: random.Random, daring: float) -> Json:
        return self.poker.advise(view, actions, rng, daring)


def _tell(round: Round, type: str, text: str, **fields: Any) -> None:
    """What the house alone is told is logged for those who watch, and reaches no seat."""
    round.tell(type, text, **(fields | {"to": []} if fields.get("to") == [HOUSE] else fields))
