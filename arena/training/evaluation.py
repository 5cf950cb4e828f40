"""A policy's exact value at Kuhn poker, Leduc poker or blackjack."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from arena.errors import InputError, suggest
from arena.records.events import Json
from arena.services.worlds.casino.bots import STYLES
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.house.blackjack import Blackjack
from arena.services.worlds.casino.poker.small import BOARD, Cards, History, SmallPoker
from arena.training.blackjack import PlayedOdds, Rounds
from arena.training.episode import Episode
from arena.training.settings import EnvPlan, plan_env
from arena.training.small_poker import BestReply, bot_strategy, value
from arena.world.chance import Chance

MovePolicy = Callable[[Json], Mapping[str, float] | Sequence[float]]
"""From the `info` of a turn to the chance of each move: by verb, or in the order of `legal_actions`."""


@dataclass(frozen=True)
class Evaluation:
    """In antes or opening bets, for one hand. At poker it is the mean over both positions."""

    value: float
    best_value: float
    """What the best reply to the same opponent wins."""
    exploitability: float | None
    """What the best reply to the policy wins from it; None at blackjack."""


def evaluate(policy: MovePolicy, game: str, opponent: str | None = None, **prompts: Any) -> Evaluation:
    """`opponent` is a poker bot, by default `optimal`. `prompts` are `make_env`'s `style` and `protocol`."""
    known = {name: one for name, one in GAMES.items() if isinstance(one, SmallPoker | Blackjack)}
    if (played := known.get(game)) is None:
        raise InputError(f"{game!r} is too large to evaluate exactly; {suggest(game, known)}")
    if stray := sorted(prompts.keys() - {"style", "protocol"}):
        raise InputError(f"evaluate takes no {stray[0]}; it takes opponent, style and protocol")
    plan = plan_env({"world": "casino-tournament", "game": game, "hands": 1, **prompts})
    if isinstance(played, Blackjack):
        if opponent:
            raise InputError("blackjack is played against the dealer; leave opponent out")
        rounds = Rounds(plan)
        odds = PlayedOdds(played.decks, lambda *situation: _chances(policy, rounds.info(*situation)))
        return Evaluation(odds.opening(), -float(played.bets[0].edge), None)
    if (opponent := (opponent or "optimal").lower()) not in STYLES:
        raise InputError(f"opponent: there is no bot '{opponent}'; {suggest(opponent, STYLES)}")
    hero = cache(lambda seen, history: _chances(policy, _poker_info(plan, played, seen, history)))
    rival = bot_strategy(played, opponent)
    return Evaluation(value(played, hero, rival), BestReply(played, rival).value, BestReply(played, hero).value)


def _chances(policy: MovePolicy, info: Json) -> dict[str, float]:
    verbs, given = [action["verb"] for action in info["legal_actions"]], policy(info)
    try:
        chances = given if isinstance(given, Mapping) else dict(zip(verbs, given, strict=True))
        mix = {verb: float(chance) for verb, chance in chances.items() if chance or verb in verbs}
    except (TypeError, ValueError):
        mix = {}
    total = sum(mix.values())
    if not (math.isclose(total, 1, abs_tol=1e-3) and mix.keys() <= set(verbs) and min(mix.values()) >= 0):
        raise InputError(
            f"the policy gave {given!r:.200} where the legal verbs are {', '.join(verbs)}; give their chances, by verb "
            "or in that order, adding up to 1"
        )
    return {verb: chance / total for verb, chance in mix.items()}


class _StackedDeck(Chance):
    def __init__(self, places: Mapping[str, int]) -> None:
        super().__init__("")
        self._places = places

    def below(self, count: int, *key: str | int) -> int:
        return self._places[str(key[1])]


def _poker_info(plan: EnvPlan, game: SmallPoker, seen: Cards, history: History) -> Json:
    """By playing up to that turn, so that it is just what `make_env` would show."""
    own, other = game.node(history).actor, next(card for card in game.deck if card not in seen)
    cards = {f"hole/{own}/1": seen[0], f"hole/{1 - own}/1": other, "board/1": seen[-1]}
    episode = Episode(plan, "", _StackedDeck({role: game.deck.index(card) for role, card in cards.items()}))
    for verb in (verb for verb in history if verb != BOARD):
        episode.step(next(action for action in episode.info["legal_actions"] if action["verb"] == verb))
    return episode.info
