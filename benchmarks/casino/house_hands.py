"""Hands against the house bot with no floor and no log, and the players that its benchmark seats."""

import random
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from arena.records.events import Json
from arena.services.worlds.casino.chips import to_cents, to_chips
from arena.services.worlds.casino.dealer import Dealer
from arena.services.worlds.casino.game import Game, Prompt, Result, Round
from arena.services.worlds.casino.house_bot.catalog import HoldemAgainstHouse
from arena.services.worlds.casino.house_bot.game import AgainstHouse
from arena.services.worlds.casino.house_bot.holdem import HoldemHand
from arena.services.worlds.casino.house_bot.holdings import HOLDINGS, KIND, holding, numbered, without
from arena.services.worlds.casino.house_bot.outlook import RunOuts, before_flop
from arena.services.worlds.casino.house_bot.strategy import FOLDS, Spot
from arena.services.worlds.casino.simulation import Player
from arena.services.worlds.casino.table import Table
from arena.world.actions import Action, match_action
from arena.world.chance import Chance

HERO = "hero"
_POT_SHARES = (0.25, 0.5, 1, 2, 100)


class Watched(HoldemAgainstHouse):
    """Keeps the hand in play, so that a player can read the house's range, which follows from public facts."""

    hand: HoldemHand

    def __init__(self, game: AgainstHouse) -> None:
        super().__init__(game.poker, game.bot, game.swing, game.noise)

    def new_hand(self, round: Round) -> HoldemHand:
        self.hand = super().new_hand(round)
        return self.hand


def hands(game: AgainstHouse, hero: Player, seed: str, appraising: bool = True) -> Iterator[tuple[Round, Result]]:
    """Without end, and on the button in every other one."""
    chance, table = Chance(seed), Table(game)
    rng = random.Random(chance.sub_seed("players"))
    for number in count():
        dealer = Dealer(chance, f"{game.id} {number}")
        round = Round({HERO: game.full_stack}, dealer, appraising=appraising, on_button=number % 2 == 1)
        step = table.begin(round)
        while isinstance(step, Prompt):
            move = hero(game, round.seen_by(HERO), [action.to_json() for action in step.actions], rng)
            step = table.move(match_action(move, step.actions))
        yield round, step


def always(*verbs: str, size: str = "min") -> Player:
    """It makes the first of these moves that is legal, and otherwise checks or calls."""

    def move(game: Game, view: Json, actions: Sequence[Json], rng: random.Random) -> Json:
        action = next((action for action in actions if action["verb"] in verbs), actions[0])
        if limit := action.get("limits", {}).get("amount"):
            pot = view["pot"] + view["to_call"] + max(player["bet"] for player in view["players"])
            return {**action, "args": {"amount": limit.get(size, min(max(pot, limit["min"]), limit["max"]))}}
        return action

    return move


def local_best_response(from_board: int) -> Player:
    """Lisý and Bowling (2017): it knows the house's range, and takes the move that is best if no more bets follow.

    Until the board has `from_board` cards it checks and calls. What it wins is a lower bound on exploitability.
    """

    def move(game: Game, view: Json, actions: Sequence[Json], rng: random.Random) -> Json:
        assert isinstance(game, Watched)
        if len(board := numbered(view["board"])) < from_board:
            return actions[0]
        own, ranges = holding(view["cards"]), game.hand.ranges(view)
        spot = Spot.of(view, [Action(action["verb"]) for action in actions])
        sizes = _raises(spot, actions)
        staying = [ranges.house * without(HOLDINGS[own])]
        for size in sizes:
            raised = spot._replace(raises=(size, size))
            folds = ranges.after_rival(raised, size).house_mix(_answer(spot, size))[FOLDS]
            staying.append(staying[0] * (1000 - folds) // 1000)
        weights = np.array(staying, dtype=float)
        edges = (RunOuts.after(board, own).by_range(weights) if board else before_flop(KIND[[own]], weights)).edge
        called, theirs = weights.sum(axis=1) / weights[0].sum(), (spot.pot + spot.to_call) / 2
        extras = np.array([0, *(size - spot.bet - spot.to_call for size in sizes)])
        values = (1 - called) * theirs + called * edges * (theirs + extras)
        if spot.to_call and values.max() < spot.to_call - theirs:
            return actions[-1]
        best = int(values.argmax())
        return {**actions[1], "args": {"amount": to_chips(sizes[best - 1])}} if best else actions[0]

    return move


def _raises(spot: Spot, actions: Sequence[Json]) -> list[int]:
    if len(actions) < 2 or not actions[1]["args"]:
        return []
    least = to_cents(actions[1]["args"]["amount"])
    most = to_cents(actions[1]["limits"]["amount"]["max"]) if "limits" in actions[1] else least
    wishes = (spot.bet + spot.to_call + round(share * (spot.pot + spot.to_call)) for share in _POT_SHARES)
    return sorted({min(max(wish, least), most) for wish in wishes})


def _answer(spot: Spot, raise_to: int) -> Spot:
    """What the house would face. Its own raises are left out, as only its folds are wanted."""
    level = spot.bet + spot.to_call
    pot = spot.pot + raise_to - spot.bet
    return Spot(spot.board, pot, raise_to - level, level, spot.stack - spot.to_call, not spot.on_button, None)
