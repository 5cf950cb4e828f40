from arena.services.worlds.casino.cards import JACK
from arena.services.worlds.casino.hands import FIVE_CARDS, Ranks, spell_pay_table
from arena.services.worlds.casino.house.base import Bet
from arena.services.worlds.casino.house.video_poker import PLAY, VideoPoker


class JacksOrBetter(VideoPoker):
    id = "jacks-or-better-video-poker"
    swing, noise = 10, 0.45
    summary = "Hold and draw once to make a poker hand; a pair of jacks or better pays."
    pay_table = {
        "royal flush": 800,
        "straight flush": 50,
        "four of a kind": 25,
        "full house": 9,
        "flush": 6,
        "straight": 4,
        "three of a kind": 3,
        "two pair": 2,
        "pair of jacks or better": 1,
    }
    how_to_play = f"{PLAY} {spell_pay_table(pay_table)}."
    bets = (Bet("main", 0.004560956304878),)

    def name(self, ranks: Ranks, flush: bool) -> str:
        name = FIVE_CARDS.name(FIVE_CARDS.score(ranks, flush))
        return "pair of jacks or better" if name == "pair" and max(ranks, key=ranks.count) >= JACK else name


GAME = JacksOrBetter()
