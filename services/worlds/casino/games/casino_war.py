from collections.abc import Sequence
from fractions import Fraction

from arena.records.events import Json
from arena.services.worlds.casino.cards import ACE, DECK, rank
from arena.services.worlds.casino.house.base import Bet, Deal, Hand, HouseGame, Outcome
from arena.services.worlds.casino.house.one_shot import pays
from arena.world.actions import Action

SHOE = DECK * 6
WAR, SURRENDER = Action("war"), Action("surrender")

_OF_A_RANK, _RANKS = len(SHOE) // (ACE - 1), ACE - 1
_TIE = Fraction(_OF_A_RANK - 1, len(SHOE) - 1)
_SECOND_TIE = Fraction(
    (_OF_A_RANK - 2) * (_OF_A_RANK - 3) + (_RANKS - 1) * _OF_A_RANK * (_OF_A_RANK - 1),
    (len(SHOE) - 2) * (len(SHOE) - 3),
)
_VALUES = {"war": _SECOND_TIE - (1 - _SECOND_TIE) / 2, "surrender": Fraction(-1, 2)}


class CasinoWar(HouseGame):
    id = "casino-war"
    swing, noise = 0.1, 0.01
    summary = "One card each, and the higher wins; on a tie, go to war or surrender."
    how_to_play = (
        "You and the dealer get one card each from six decks; aces are high and suits do not count. With the bet war, "
        "the higher card wins 1 to 1. On a tie choose surrender, which loses half the stake, or war, which puts up a "
        "second stake and deals one more card each: if yours is as high or higher you win one stake, and otherwise you "
        "lose both. The bet tie pays 10 to 1 if the first two cards tie."
    )
    bets = (Bet("war", -_TIE * _VALUES["war"], reserve=2), Bet("tie", 1 - 11 * _TIE))

    def deal(self, hand: Hand) -> Deal:
        ours, theirs = [hand.dealer.draw(SHOE, "player/1")], [hand.dealer.draw(SHOE, "dealer/1")]
        cards, text = {hand.seat: ours, "dealer": theirs}, f"{ours[0]} against the dealer's {theirs[0]}"
        lead = rank(ours[0]) - rank(theirs[0])
        if hand.bet.on == "tie":
            return Outcome(pays(10, not lead), text, cards)
        if lead:
            return Outcome(pays(1, lead > 0), text, cards)
        hand.show(f"{text}: a tie", cards)
        view = {"cards": list(ours), "dealer": list(theirs)}
        if (yield from hand.choose(view, (WAR, SURRENDER), SURRENDER)) == SURRENDER:
            return Outcome(_VALUES["surrender"], f"{text}, surrendered", cards)
        ours.append(hand.dealer.draw(SHOE, "player/2"))
        theirs.append(hand.dealer.draw(SHOE, "dealer/2"))
        odds = 1 if rank(ours[1]) >= rank(theirs[1]) else -2
        return Outcome(odds, f"At war, {ours[1]} against the dealer's {theirs[1]}", cards, 2)

    def values(self, view: Json, actions: Sequence[Json]) -> list[float]:
        return [float(_VALUES[action["verb"]]) for action in actions]


GAME = CasinoWar()
