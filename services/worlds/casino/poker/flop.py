"""Hold'em and Omaha. PokerKit rules on the betting and the pots; the cards come from our own dealer."""

import random
import warnings
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, cast

from arena.records.events import Json
from arena.services.worlds.casino.cards import DECK, FACE_DOWN
from arena.services.worlds.casino.chips import CHIP, to_cents, to_chips
from arena.services.worlds.casino.game import Round, Script
from arena.services.worlds.casino.poker.base import FOLD, MOVES, Poker, PokerHand

if TYPE_CHECKING:
    import pokerkit

_STREETS = {0: ("flop", 3), 3: ("turn", 1), 4: ("river", 1)}
"""What is dealt next, by the size of the board."""

HOLDEM = (
    "You get two cards of your own. Five shared cards follow (three, one, one), with betting before and after each "
    "deal. The best five of your seven cards make your hand."
)
NO_LIMIT = "A bet or raise is at least the big blind and the last raise, and at most your stack."


class FlopPoker(Poker):
    variant: Literal["FT", "NT", "PO"]
    """As PHH names it: limit or no-limit hold'em, or pot-limit Omaha."""
    how_to_play: str
    small_blind = CHIP
    stake = min_bankroll = 2 * CHIP
    buy_in = 200 * CHIP
    antes: Sequence[int] = ()
    """By position."""
    unit = "big blinds"

    @property
    def full_stack(self) -> int:
        return self.buy_in

    def forfeit(self, players: int) -> int:
        return (self.small_blind + self.stake) // players

    @cached_property
    def rules(self) -> str:
        return (
            f"{self.how_to_play} Hands rank: straight flush, four of a kind, full house, flush, straight, three of a "
            f"kind, two pair, pair, high card. The blinds are {to_chips(self.small_blind)} and {to_chips(self.stake)}; "
            "with two players the button posts the small one, and acts first before the flop and last after it. You "
            f"start every hand with {to_chips(self.buy_in)} of your chips, or all of them if you have fewer. A player "
            "who is all in can win only as much from each other as it put in, and equal hands split a pot. An all-in "
            f"of less than a full raise does not reopen the betting.\n{MOVES}"
        )

    def preload(self) -> None:
        from arena.services.worlds.casino.poker.equity import equity_against_any

        self._engine([self.buy_in] * 2, 2)
        equity_against_any(DECK[: 4 if self.variant == "PO" else 2], [], 1, 1, 0)

    def play(self, round: Round) -> Script:
        stacks = [min(cents, self.buy_in) for cents in round.bankrolls.values()]
        state, hand = self._engine(stacks, len(stacks)), PokerHand(self, round, stacks)
        holes = [round.dealer.deal(DECK, f"hole/{at}", 4 if self.variant == "PO" else 2) for at in range(len(stacks))]
        stakes = {
            "blinds": [to_chips(self.small_blind), to_chips(self.stake)],
            "antes": list(map(to_chips, self.antes)),
        }
        hand.start(holes, state.bets, state.total_pot_amount - sum(state.bets), **stakes)
        staked = [start - now for start, now in zip(stacks, state.stacks, strict=True)]
        for cards in holes:
            state.deal_hole(_next_in_deck(state, cards))
        meter = None
        if round.appraising:
            from arena.services.worlds.casino.poker.luck import LuckMeter

            meter = LuckMeter(holes, stacks, self.stake, self.variant == "FT", round.dealer.side_seed())
        while state.status:
            if (at := state.actor_index) is None:
                street, count = _STREETS[len(hand.board)]
                cards = round.dealer.deal(DECK, street, count)
                hand.turn_up(street, cards, state.total_pot_amount)
                if meter:
                    meter.turn_up(cards, state.stacks, hand.folded)
                state.burn_card(_next_in_deck(state, [FACE_DOWN]))
                state.deal_board(_next_in_deck(state, cards))
                continue
            action = yield hand.prompt(at, state.stacks, state.bets, _raises(state))
            hand.note(at, action)
            if action == FOLD:
                _fold(state)
            elif action.args:
                staked[at] += to_cents(action.args["amount"]) - state.bets[at]
                state.complete_bet_or_raise_to(to_cents(action.args["amount"]))
            else:
                staked[at] += state.check_or_call().amount
        live = [at for at in range(len(stacks)) if at not in hand.folded]
        names = {at: _name(state, holes[at], hand.board) for at in live} if len(live) > 1 else {}
        return hand.result(staked, state.payoffs, names, meter.luck if meter else ())

    def advise(self, view: Json, actions: Sequence[Json], rng: random.Random, daring: float) -> Json:
        from arena.services.worlds.casino.poker.strategy import advise

        return advise(view, actions, rng, daring, to_chips(self.stake))

    @cached_property
    def _engine(self) -> "pokerkit.Poker":
        import pokerkit

        steps = pokerkit.Automation
        by_hand = {steps.CARD_BURNING, steps.HOLE_DEALING, steps.BOARD_DEALING}
        table = (
            tuple(step for step in steps if step not in by_hand),
            False,
            self.antes or 0,
            (self.small_blind, self.stake),
        )
        game: pokerkit.Poker
        if self.variant == "FT":
            game = pokerkit.FixedLimitTexasHoldem(*table, self.stake, 2 * self.stake)
        elif self.variant == "PO":
            game = pokerkit.PotLimitOmahaHoldem(*table, self.stake)
        else:
            game = pokerkit.NoLimitTexasHoldem(*table, self.stake)
        vars(game)["hand_types"] = tuple(map(_remembering, game.hand_types))
        return game


@cache
def _remembering(kind: "type[pokerkit.Hand]") -> "type[pokerkit.Hand]":
    """At a showdown PokerKit ranks each hand again for every other, and looks a rank up anew for each comparison."""
    ranked = type(kind.__name__, (kind,), {"entry": cached_property(lambda hand: hand.lookup.get_entry(hand.cards))})
    best = lru_cache(maxsize=64)(cast("type[pokerkit.Hand]", ranked).from_game)
    return type(kind.__name__, (kind,), {"from_game": staticmethod(lambda hole, board: best((*hole,), (*board,)))})


def _next_in_deck(state: "pokerkit.State", cards: Sequence[str]) -> "tuple[pokerkit.Card, ...]":
    """PokerKit searches its deck several times for each card that it is given, so that holds no others."""
    state.deck_cards.clear()
    state.deck_cards.extend(map(_card, cards))
    return tuple(state.deck_cards)


@cache
def _card(name: str) -> "pokerkit.Card":
    import pokerkit

    return next(pokerkit.Card.parse(name))


def _fold(state: "pokerkit.State") -> None:
    """A tournament folds for a silent seat even when it could check, which PokerKit allows in cash games only."""
    if state.can_fold():
        state.fold()
        return
    mode, state.mode = state.mode, type(state.mode).CASH_GAME
    with warnings.catch_warnings(action="ignore"):
        state.fold()
    state.mode = mode


def _raises(state: "pokerkit.State") -> tuple[int, int] | None:
    least, most = state.min_completion_betting_or_raising_to_amount, state.max_completion_betting_or_raising_to_amount
    return None if least is None or most is None else (least, most)


def _name(state: "pokerkit.State", hole: list[str], board: list[str]) -> str:
    return str(state.hand_types[0].from_game(map(_card, hole), map(_card, board)).entry.label.value).lower()
