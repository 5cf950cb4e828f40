from arena.services.worlds.casino.poker.flop import HOLDEM, NO_LIMIT, FlopPoker


class HeadsUpNoLimitHoldem(FlopPoker):
    id = "heads-up-no-limit-holdem"
    swing, noise = 50, 7.5
    summary = "No-limit Texas hold'em against one other seat."
    how_to_play = f"No-limit Texas hold'em for two. {HOLDEM} {NO_LIMIT}"
    variant = "NT"
    seats = 2


GAME = HeadsUpNoLimitHoldem()
