"""A policy's value at blackjack. It is asked once for each set of card values, split hands too."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import count

from arena.records.events import Json
from arena.services.worlds.casino.cards import FACE_DOWN
from arena.services.worlds.casino.house.blackjack import DOUBLE, HIT, SPLIT, STAND
from arena.services.worlds.casino.house.blackjack_odds import BlackjackOdds
from arena.services.worlds.casino.house.blackjack_points import Points, total
from arena.training.episode import Episode, shown
from arena.training.settings import EnvPlan
from arena.world.chance import new_seed


class PlayedOdds(BlackjackOdds):
    """The values of moves when the policy, and not the best one, plays on."""

    def __init__(self, decks: int | None, policy: Callable[[int, Points, bool], Mapping[str, float]]) -> None:
        super().__init__(decks)
        self._policy, self._worth = cache(policy), cache(self._find_worth)

    def worth(self, up: int, hand: Points, hands: int, waiting: int) -> float:
        return self._worth(up, hand, hands, waiting) if total(hand) < 21 else self._stand(up, hand)

    def _find_worth(self, up: int, hand: Points, hands: int, waiting: int) -> float:
        values = self.moves(up, hand, hands, waiting)
        return sum(chance * values[verb] for verb, chance in self._policy(up, hand, "split" in values).items())

    def _find_hit(self, up: int, hand: Points) -> float:
        draws = enumerate(self._next_card(up, hand), 1)
        return sum(chance * self.worth(up, tuple(sorted((*hand, card))), 1, 0) for card, chance in draws)


class Rounds:
    """There are too many hands to play up to each, so a real turn is shown with other cards, and with no past."""

    def __init__(self, plan: EnvPlan) -> None:
        self._plan = plan
        self._sample = next(info for seed in count() if (info := Episode(plan, new_seed(seed)).info))["observation"]

    def info(self, up: int, hand: Points, may_split: bool) -> Json:
        cards = [_card(value, at) for at, value in enumerate(hand, 1)]
        view = {"dealer": [_card(up, 0), FACE_DOWN], "hands": [cards], "total": total(hand)}
        public = self._sample["public"] | {"round": self._sample["public"]["round"] | view}
        moves = [HIT, STAND, *[DOUBLE] * (len(hand) == 2), *[SPLIT] * may_split]
        observation = self._sample | {"public": public}
        turn = {"request_id": "r2", "observation": observation, "legal_actions": [move.to_json() for move in moves]}
        (talk := self._plan.conversation(self._plan.agents[0])).add_turn(turn)
        return shown(talk, turn, None)


def _card(value: int, place: int) -> str:
    return "A23456789T"[value - 1] + "shdc"[place % 4]
