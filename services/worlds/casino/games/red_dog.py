from collections.abc import Sequence

from arena.records.events import Json
from arena.services.worlds.casino.cards import DECK, SUITS, rank, ranks, spell
from arena.services.worlds.casino.house.base import Bet, Deal, Hand, HouseGame, Outcome
from arena.services.worlds.casino.house.one_shot import pays
from arena.world.actions import Action

DECKS = 6
SHOE = DECK * DECKS
RAISE, STAND = Action("raise"), Action("stand")


def _odds(spread: int) -> int:
    return {1: 5, 2: 4, 3: 2}.get(spread, 1)


class RedDog(HouseGame):
    id = "red-dog"
    swing, noise = 1, 0.09
    summary = "Will the third card fall between the first two? Raise when the gap is wide."
    how_to_play = (
        "Two cards are dealt from six decks; aces are high and suits do not count. Cards of neighbouring ranks push. "
        "A pair gets a third card, and pays 11 to 1 for three of a kind or else pushes. Otherwise the spread is the "
        "number of ranks between the two: choose stand, or raise to double the stake. You win if the third card falls "
        "strictly between them: a spread of 1 pays 5 to 1, 2 pays 4 to 1, 3 pays 2 to 1, and more pays 1 to 1."
    )
    bets = (Bet("main", 0.027978265899643, reserve=2),)

    def deal(self, hand: Hand) -> Deal:
        cards = hand.dealer.deal(SHOE, "board", 2)
        high, low = ranks(cards)
        spread, staked = high - low - 1, 1
        if spread == 0:
            return Outcome(0, f"{spell(cards)} are neighbours", {"board": cards})
        if spread > 0:
            hand.show(f"{spell(cards)}: a spread of {spread}", {"board": cards})
            staked += (yield from hand.choose({"cards": cards, "spread": spread}, (STAND, RAISE), STAND)) == RAISE
        third = hand.dealer.draw(SHOE, "board/3")
        odds = pays(_odds(spread), low < rank(third) < high) if spread > 0 else 11 if rank(third) == low else 0
        return Outcome(staked * odds, f"{spell(cards)}, then {third}", {"board": [*cards, third]}, staked)

    def values(self, view: Json, actions: Sequence[Json]) -> list[float]:
        inside = view["spread"] * len(SUITS) * DECKS / (len(SHOE) - 2)
        standing = inside * (_odds(view["spread"]) + 1) - 1
        return [standing * (2 if action["verb"] == RAISE.verb else 1) for action in actions]


GAME = RedDog()
