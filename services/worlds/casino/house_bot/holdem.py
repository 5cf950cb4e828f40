"""The house at heads-up hold'em."""

from collections.abc import Sequence

from arena.records.events import Json
from arena.services.worlds.casino.chips import to_cents, to_chips
from arena.services.worlds.casino.game import Round
from arena.services.worlds.casino.house_bot.aivat import Appraisal, Move, appraise
from arena.services.worlds.casino.house_bot.game import HouseHand
from arena.services.worlds.casino.house_bot.holdings import Whole, holding, numbered
from arena.services.worlds.casino.house_bot.strategy import CALLS, FOLDS, RAISES, Ranges, Spot
from arena.services.worlds.casino.house_bot.values import Network
from arena.services.worlds.casino.poker.base import FOLD, HOUSE
from arena.world.actions import Action


class HoldemHand(HouseHand):
    def __init__(self, game: str, round: Round) -> None:
        self._game = game
        self._round = round
        self._ranges = Ranges()
        self._board: list[int] = []
        self._moves: list[Move] = []
        self._mix: Whole | None = None

    def ranges(self, view: Json) -> Ranges:
        if len(view["board"]) > len(self._board):
            self._board = numbered(view["board"])
            self._ranges = self._ranges.on_board(self._board)
        return self._ranges

    def mix(self, view: Json, actions: Sequence[Action], cards: Sequence[str]) -> tuple[list[Action], list[int]]:
        spot = Spot.of(view, actions)
        self._mix = self.ranges(view).house_mix(spot)
        moves = [FOLD, actions[0]]
        if raise_to := spot.usual_raise:
            moves.append(Action(actions[1].verb, {"amount": to_chips(raise_to)}))
        return moves, self._mix[: len(moves), holding(cards)].tolist()

    def follow(self, view: Json, actions: Sequence[Action], action: Action) -> None:
        spot, ranges = Spot.of(view, actions), self.ranges(view)
        kind = FOLDS if action == FOLD else RAISES if action.args else CALLS
        raise_to = to_cents(action.args["amount"]) if action.args else None
        if view["to_act"] == HOUSE:
            assert self._mix is not None
            self._moves.append(Move(self._board, spot, kind, spot.usual_raise, self._mix))
            self._ranges = ranges.after_house(self._mix[kind])
        else:
            self._moves.append(Move(self._board, spot, kind, raise_to, None))
            self._ranges = ranges if kind == FOLDS else ranges.after_rival(spot, raise_to)

    def appraisal(self, cards: Sequence[str]) -> Appraisal:
        return appraise(cards, self._round.on_button, self._moves, self._round.dealer.side_seed())

    def luck(self, cards: Sequence[str], net: int) -> float:
        return net - self.appraisal(cards).skill(Network.of(self._game))
