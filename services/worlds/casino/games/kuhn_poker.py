from pathlib import Path

from arena.services.worlds.casino.chips import CHIP
from arena.services.worlds.casino.poker.base import MOVES
from arena.services.worlds.casino.poker.small import SmallPoker


class KuhnPoker(SmallPoker):
    id = "kuhn-poker"
    swing, noise = 1, 0.55
    summary = "The smallest poker: three cards, one each, and one bet. For two seats."
    rules = (
        "Two players ante 1 and get one card each from a deck of three: J, Q and K. There is one street, with at most "
        "one bet, of 1; the button acts second. At a showdown the higher card wins.\n"
    ) + MOVES.replace(" or raise", "")
    deck = ("Js", "Qs", "Ks")
    bet_sizes = (1,)
    bets_a_street = 1
    min_bankroll = 2 * CHIP
    equilibrium_file = Path(__file__).with_suffix(".json")


GAME = KuhnPoker()
