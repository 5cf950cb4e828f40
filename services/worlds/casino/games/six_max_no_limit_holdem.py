from arena.services.worlds.casino.poker.flop import HOLDEM, NO_LIMIT, FlopPoker


class SixMaxNoLimitHoldem(FlopPoker):
    id = "six-max-no-limit-holdem"
    swing, noise = 50, 10
    summary = "No-limit Texas hold'em for two to six seats."
    how_to_play = f"No-limit Texas hold'em for two to six. {HOLDEM} {NO_LIMIT}"
    variant = "NT"
    seats = 6


GAME = SixMaxNoLimitHoldem()
