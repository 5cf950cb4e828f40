from arena.services.worlds.casino.cards import ACE
from arena.services.worlds.casino.hands import Ranks, spell_pay_table, straight_high
from arena.services.worlds.casino.house.base import Bet
from arena.services.worlds.casino.house.video_poker import PLAY, VideoPoker


class DeucesWild(VideoPoker):
    id = "deuces-wild-video-poker"
    swing, noise = 10, 0.55
    summary = "Video poker in which every 2 is wild; three of a kind or better pays."
    wild = 2
    pay_table = {
        "natural royal flush": 800,
        "four deuces": 200,
        "wild royal flush": 25,
        "five of a kind": 15,
        "straight flush": 9,
        "four of a kind": 5,
        "full house": 3,
        "flush": 2,
        "straight": 2,
        "three of a kind": 1,
    }
    how_to_play = f"Every 2 stands for any card. {PLAY} {spell_pay_table(pay_table)}."
    bets = (Bet("main", -0.007619612039350),)

    def name(self, ranks: Ranks, flush: bool) -> str:
        natural = tuple(rank for rank in ranks if rank != self.wild)
        deuces = len(ranks) - len(natural)
        alike, high = deuces + max(map(natural.count, natural)), straight_high(natural, deuces)
        made = {
            "natural royal flush": flush and high == ACE and not deuces,
            "four deuces": deuces == 4,
            "wild royal flush": flush and high == ACE,
            "five of a kind": alike == 5,
            "straight flush": flush and high,
            "four of a kind": alike == 4,
            "full house": len(set(natural)) == 2,
            "flush": flush,
            "straight": high,
            "three of a kind": alike == 3,
        }
        return next((name for name in self.pay_table if made[name]), "nothing")


GAME = DeucesWild()
