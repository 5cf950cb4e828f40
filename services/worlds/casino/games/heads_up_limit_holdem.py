from arena.services.worlds.casino.poker.flop import HOLDEM, FlopPoker


class HeadsUpLimitHoldem(FlopPoker):
    id = "heads-up-limit-holdem"
    swing, noise = 10, 2.2
    summary = "Texas hold'em with bets of a fixed size, against one other seat."
    how_to_play = (
        f"Limit Texas hold'em for two. {HOLDEM} Bets and raises go up by one big blind before and on the flop, and by "
        "two on the turn and the river, at most four times a street."
    )
    variant = "FT"
    seats = 2


GAME = HeadsUpLimitHoldem()
