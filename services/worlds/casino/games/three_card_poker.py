from arena.services.worlds.casino.cards import DECK, QUEEN
from arena.services.worlds.casino.hands import THREE_CARDS, spell_pay_table
from arena.services.worlds.casino.house.base import Bet, Deal, Hand, Outcome
from arena.services.worlds.casino.house.stud import Stud

ANTE_BONUS = {"straight": 1, "three of a kind": 4, "straight flush": 5}
PAIR_PLUS = {"pair": 1, "flush": 4, "straight": 6, "three of a kind": 30, "straight flush": 40}


class ThreeCardPoker(Stud):
    id = "three-card-poker"
    swing, noise = 3, 0.45
    summary = "Three cards against the dealer's: raise or fold. Or bet on a pair or better."
    how_to_play = (
        "You and the dealer get three cards each from one deck. Hands rank: straight flush, three of a kind, straight "
        "(A-2-3 is the lowest), flush, pair, high card. With the bet ante you see your cards, and then fold and lose "
        "it, or raise by one more ante. The dealer qualifies with queen high or better; if not, the ante pays 1 to 1 "
        "and the raise pushes. Otherwise the better hand wins both at 1 to 1, and a tie pushes. If you raise, you also "
        f"get a bonus in antes, win or lose: {spell_pay_table(ANTE_BONUS)}. The bet pair-plus is on your cards alone, "
        f"with no decision; it pays, to 1: {spell_pay_table(PAIR_PLUS)}."
    )
    bets = (Bet("ante", 0.033729809436049, reserve=2), Bet("pair-plus", 128 / 5525))
    ranking = THREE_CARDS
    hand_size = 3
    up_cards = 0
    raise_by = 1
    qualifying_score = THREE_CARDS.score((QUEEN, 3, 2), False)

    def deal(self, hand: Hand) -> Deal:
        if hand.bet.on == "ante":
            return (yield from super().deal(hand))
        cards = hand.dealer.deal(DECK, "player", 3)
        odds = PAIR_PLUS.get(THREE_CARDS.name(THREE_CARDS.of(cards)), -1)
        return Outcome(odds, self.describe(cards), {hand.seat: cards})

    def raise_pays(self, name: str) -> int:
        return 1

    def bonus(self, name: str) -> int:
        return ANTE_BONUS.get(name, 0)


GAME = ThreeCardPoker()
