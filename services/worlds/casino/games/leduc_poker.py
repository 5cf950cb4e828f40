from pathlib import Path

from arena.services.worlds.casino.chips import CHIP
from arena.services.worlds.casino.poker.base import MOVES
from arena.services.worlds.casino.poker.small import SmallPoker


class LeducPoker(SmallPoker):
    id = "leduc-poker"
    swing, noise = 8, 1.9
    summary = "A small poker: six cards, one each and one shared, and two streets. For two seats."
    rules = (
        "Two players ante 1 and get one card each from a deck of six: two each of J, Q and K. They bet, one shared "
        "card is dealt, and they bet again. A street allows one bet and one raise, each by 2 on the first street and "
        "by 4 on the second; the button acts second on both. At a showdown a card that pairs the shared one wins, "
        f"otherwise the higher card; equal cards split the pot.\n{MOVES}"
    )
    deck = ("Jh", "Js", "Qh", "Qs", "Kh", "Ks")
    bet_sizes = (2, 4)
    bets_a_street = 2
    min_bankroll = 13 * CHIP
    equilibrium_file = Path(__file__).with_suffix(".json")


GAME = LeducPoker()
