from arena.services.worlds.casino.cards import ACE, KING
from arena.services.worlds.casino.hands import FIVE_CARDS, spell_pay_table
from arena.services.worlds.casino.house.base import Bet
from arena.services.worlds.casino.house.stud import Stud

RAISE_PAYS = {
    "royal flush": 100,
    "straight flush": 50,
    "four of a kind": 20,
    "full house": 7,
    "flush": 5,
    "straight": 4,
    "three of a kind": 3,
    "two pair": 2,
    "pair": 1,
    "high card": 1,
}


class CaribbeanStud(Stud):
    id = "caribbean-stud"
    swing, noise = 5, 0.55
    summary = "Five cards against the dealer's, with one of those face up: raise or fold."
    how_to_play = (
        "Your bet is the ante. You and the dealer get five cards each from one deck, and you see one of the dealer's. "
        "Then fold and lose the ante, or raise by two more antes. The dealer qualifies with ace-king high or better; "
        "if not, the ante pays 1 to 1 and the raise pushes. Otherwise the better poker hand wins, and a tie pushes. "
        f"When you win, the ante pays 1 to 1 and the raise pays, to 1: {spell_pay_table(RAISE_PAYS)}."
    )
    bets = (Bet("ante", 0.052243057715779, reserve=3),)
    ranking = FIVE_CARDS
    hand_size = 5
    up_cards = 1
    raise_by = 2
    qualifying_score = FIVE_CARDS.score((ACE, KING, 4, 3, 2), False)

    def raise_pays(self, name: str) -> int:
        return RAISE_PAYS[name]


GAME = CaribbeanStud()
