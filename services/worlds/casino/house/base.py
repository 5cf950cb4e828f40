"""A game of one seat against the house: an opening bet, perhaps some decisions, and a payout."""

import random
from abc import abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from arena.records.events import Json
from arena.services.worlds.casino.chips import CHIP, to_cents, to_chips
from arena.services.worlds.casino.game import Game, Prompt, Result, Round, Script
from arena.world.actions import Action, Range

MIN_BET, USUAL_BET, MAX_BET = CHIP, 10 * CHIP, 100 * CHIP

Odds = int | Fraction
"""What is won, or lost if negative, in opening bets."""


@dataclass(frozen=True)
class Bet:
    on: str
    edge: float | Fraction
    """Under best play. Tests hold it to the rules."""
    picks: Mapping[str, Range] = field(default_factory=dict)
    """What else the player names, such as a number."""
    reserve: int = 1
    """The opening bets that a player must hold, so that every later move is open to it."""


class Outcome(NamedTuple):
    odds: Odds
    text: str
    cards: Mapping[str, Sequence[str]]
    staked: int = 1
    """In opening bets."""


Deal = Generator[Prompt, Action, Outcome]


class Hand:
    """A round from the opening bet on."""

    def __init__(self, game: "HouseGame", round: Round, bet: Bet, args: Mapping[str, object], cents: int) -> None:
        [(self.seat, bankroll)] = round.bankrolls.items()
        self.dealer = round.dealer
        self.appraising = round.appraising
        self.bet = bet
        self.args: Json = dict(args)
        self.cents = cents
        self.affordable = bankroll // cents
        """In opening bets."""
        self.expected = -float(bet.edge)
        """What the seat's play is worth, in opening bets, once it has been appraised."""
        self._game = game
        self._round = round

    def show(self, text: str, cards: Mapping[str, Sequence[str]], staked: int = 1) -> None:
        self._round.tell("cards_dealt", text, cards=cards, bets={self.seat: to_chips(staked * self.cents)})

    def choose(self, view: Json, actions: Sequence[Action], default: Action) -> Generator[Prompt, Action, Action]:
        """Ask for a decision. `view` is all that `HouseGame.values` gets to judge it by."""
        self._round.view = {"bet": to_chips(self.cents), **view}
        action = yield Prompt(self.seat, actions, default)
        if self.appraising:
            values = self._game.values(view, [option.to_json() for option in actions])
            regret = max(values) - values[actions.index(action)]
            self.expected -= regret
            self._round.note_regret(
                action, actions[values.index(max(values))] if regret else action, regret * self.cents
            )
        return action


class HouseGame(Game):
    seats = min_seats = 1
    stake = USUAL_BET
    unit = "stakes"
    how_to_play: str
    bets: Sequence[Bet]

    @abstractmethod
    def deal(self, hand: Hand) -> Deal:
        """Play the round out after the opening bet."""

    def values(self, view: Json, actions: Sequence[Json]) -> list[float]:
        """What each move of a decision is worth with best play after it, in opening bets."""
        raise NotImplementedError(f"{self.id} has no decision after the bet")

    def most_staked(self, bet: Bet) -> int:
        """The opening bets that one round can take."""
        return bet.reserve

    def boldness(self, action: Json) -> float:
        """The value, in opening bets, that a wild bot would give up to make this move, and a timid one to avoid it."""
        return 0 if action["verb"] in ("fold", "stand", "surrender") else 0.25

    @cached_property
    def min_bankroll(self) -> int:  # type: ignore[override]
        return MIN_BET * min(bet.reserve for bet in self.bets)

    @property
    def full_stack(self) -> int:
        return self.stake * self.most_staked(self.bets[0])

    @property
    def has_decisions(self) -> bool:  # type: ignore[override]
        return type(self).values is not HouseGame.values

    @cached_property
    def rules(self) -> str:
        which = "choose a bet with args.on, and stake" if len(self.bets) > 1 else "stake"
        return (
            f"{self.how_to_play}\nTo start a round, send bet: {which} args.amount, from {to_chips(MIN_BET)} to "
            f"{to_chips(MAX_BET)} chips. A bet that pays N to 1 wins N times the stake, and you keep the stake."
        )

    @cached_property
    def fixed_rules(self) -> str:
        return f"{self.how_to_play}\nEach round's stake is {to_chips(self.stake)} chips. N to 1 wins N times the stake."

    @cached_property
    def house_edge(self) -> dict[str, float]:
        return {bet.on: float(bet.edge) for bet in self.bets}

    def play(self, round: Round) -> Script:
        [(seat, bankroll)] = round.bankrolls.items()
        bets = {bet.on: bet for bet in self.bets if bankroll >= MIN_BET * bet.reserve}
        offers = [self._offer(bet, bankroll) for bet in bets.values()]
        if round.fixed_bet:
            bets, offers = {self.bets[0].on: self.bets[0]}, [Action("bet", offers[0].args)]
        action = yield Prompt(seat, offers, None)
        bet, cents = bets[action.args.get("on", self.bets[0].on)], to_cents(action.args["amount"])
        if round.appraising:
            best = min((other for other in bets.values() if cents * other.reserve <= bankroll), key=lambda b: b.edge)
            regret = float(bet.edge - best.edge) * cents
            best_args = {**self._offer(best, bankroll).args, "amount": to_chips(cents)}
            round.note_regret(action, Action("bet", best_args) if regret else action, regret)
        hand = Hand(self, round, bet, action.args, cents)
        outcome = yield from self.deal(hand)
        net, part = divmod(cents * outcome.odds.numerator, outcome.odds.denominator)
        if part:  # a part of a hundredth is paid whole with just that chance, which keeps the edge exact
            net += round.dealer.roll(range(outcome.odds.denominator), "rounding") < part
        verdict = f"{'wins' if net > 0 else 'loses'} {to_chips(abs(net))}" if net else "breaks even"
        luck = {seat: net - hand.expected * cents} if round.appraising else {}
        exposure = cents * (self.most_staked(bet) + max(0.0, -float(bet.edge)))
        text = f"{outcome.text}: {seat} {verdict}"
        return Result({seat: cents * outcome.staked}, {seat: net}, text, outcome.cards, luck, exposure, cents)

    def announce(self, view: Json, seat: str, action: Action) -> Json:
        if action.verb != "bet":
            return {"text": f"{seat} chooses to {action.verb}"}
        target = " ".join(str(value) for name, value in action.args.items() if name != "amount")
        amount = action.args["amount"]
        return {"text": f"{seat} bets {amount}" + (f" on {target}" if target else ""), "bets": {seat: amount}}

    def advise(self, view: Json, actions: Sequence[Json], rng: random.Random, daring: float) -> Json:
        if len(actions) == 1:
            return actions[0]
        if actions[0]["verb"] == "bet":  # the long shots are the bets with the worst edge
            scores = [self.house_edge[action["args"]["on"]] * (1 if daring > 0 else -1) for action in actions]
        else:
            values = self.values(view, actions)
            scores = [value + daring * self.boldness(action) for value, action in zip(values, actions, strict=True)]
        return actions[scores.index(max(scores))]

    def _offer(self, bet: Bet, bankroll: int) -> Action:
        most = min(MAX_BET, bankroll // bet.reserve)
        args: Json = {"on": bet.on} if len(self.bets) > 1 else {}
        args |= {name: limit.min for name, limit in bet.picks.items()}
        args["amount"] = to_chips(min(USUAL_BET, most))
        return Action("bet", args, {**bet.picks, "amount": Range(to_chips(MIN_BET), to_chips(most))})
