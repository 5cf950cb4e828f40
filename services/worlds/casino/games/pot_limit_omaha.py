from arena.services.worlds.casino.poker.flop import FlopPoker


class PotLimitOmaha(FlopPoker):
    id = "pot-limit-omaha"
    swing, noise = 50, 8.5
    summary = "Poker with four cards of your own and bets up to the pot, for two to six seats."
    how_to_play = (
        "Pot-limit Omaha for two to six. You get four cards of your own. Five shared cards follow (three, one, one), "
        "with betting before and after each deal. Your hand is exactly two of your cards and exactly three shared "
        "ones. A bet or raise is at least the big blind and the last raise, and at most the pot after your call."
    )
    variant = "PO"
    seats = 6


GAME = PotLimitOmaha()
