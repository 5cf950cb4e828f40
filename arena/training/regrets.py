"""Where a move's regret is known."""

from collections.abc import Callable, Sequence

from arena.errors import InputError
from arena.records.events import Json
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.house_bot.world import CasinoHouse
from arena.services.worlds.casino.poker.small import SmallPoker
from arena.services.worlds.casino.world import Casino
from arena.training.small_poker import BestReply, bot_strategy
from arena.world.base import World

Judge = Callable[[Json, str], float]
"""From a turn and the verb that was played to its regret, in chips."""


def judge_for(world: type[World], game: str | None, opponents: Sequence[str], learners: int) -> Judge | None:
    """None where the world reports regrets itself. Raises `InputError` where nobody can."""
    if not issubclass(world, Casino):
        return None
    played = (HOUSE_GAMES if issubclass(world, CasinoHouse) else GAMES).get(str(game))
    if played and played.seats == 1 and played.has_exact_skill:
        return None
    if not (isinstance(played, SmallPoker) and len(opponents) == learners == 1):
        raise InputError(
            "reward='regret' needs a game against the house, or Kuhn or Leduc poker against the house or one of the "
            "opponents; use reward='skill' here"
        )
    reply = BestReply(played, bot_strategy(played, opponents[0]))

    def judge(turn: Json, verb: str) -> float:
        view, cards = turn["observation"]["public"]["round"], turn["observation"]["private"]["cards"]
        history = tuple(view["betting"])
        if verb == "leave":
            verb = "fold" if view["to_call"] else "check"
        return 0 if verb == "say" else reply.regret((*cards, *view["board"]), history, verb)

    return judge
