"""The games that the house bot plays. As in the casino, nothing heavy is imported until one is played."""

from typing import TYPE_CHECKING

from arena.services.worlds.casino.game import Round
from arena.services.worlds.casino.games import heads_up_limit_holdem, heads_up_no_limit_holdem, kuhn_poker, leduc_poker
from arena.services.worlds.casino.house_bot.game import AgainstHouse
from arena.services.worlds.casino.house_bot.small import SmallAgainstHouse

if TYPE_CHECKING:
    from arena.services.worlds.casino.house_bot.holdem import HoldemHand


class HoldemAgainstHouse(AgainstHouse):
    has_exact_skill = False

    def new_hand(self, round: Round) -> "HoldemHand":
        from arena.services.worlds.casino.house_bot.holdem import HoldemHand

        return HoldemHand(self.id, round)


_GAMES: list[AgainstHouse] = [
    SmallAgainstHouse(kuhn_poker.GAME, "equilibrium-v1", swing=1, noise=0.22),
    SmallAgainstHouse(leduc_poker.GAME, "equilibrium-v1", swing=8, noise=0.74),
    HoldemAgainstHouse(heads_up_limit_holdem.GAME, "ranges-v1", swing=10, noise=0.95),
    HoldemAgainstHouse(heads_up_no_limit_holdem.GAME, "ranges-v1", swing=50, noise=4),
]
HOUSE_GAMES = {game.id: game for game in _GAMES}
