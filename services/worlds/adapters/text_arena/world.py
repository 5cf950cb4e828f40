"""TextArena as a world: what agents are told, what the user is warned of, and who sits at a table."""

import random
import re
from contextlib import suppress
from functools import cache

from arena.errors import InputError
from arena.records.events import Json
from arena.services.worlds.adapters.base import Adapter, Match
from arena.services.worlds.adapters.text_arena.catalog import SEALED, SIZES, WITH_TALKS, Game, find
from arena.services.worlds.adapters.text_arena.faults import FLAWED
from arena.services.worlds.adapters.text_arena.match import MAX_STALLS, MAX_STEPS, TextMatch
from arena.services.worlds.adapters.text_arena.mended_match import MendedMatch
from arena.world.base import Policy, Setup, Terms
from arena.world.chance import Chance
from arena.world.speech import CAUTION

_USUAL_SIZES = (2, 1, *range(3, 16))
_OVERHEARD = "The other players read all of your text, so leave out what they must not know."


def _quoting_policy(rng: random.Random) -> Policy:
    """TextArena lists no legal moves, but most games show some in square brackets."""

    def move(turn: Json) -> Json:
        messages = re.split(r"^\[[\w ]+\] ", turn["observation"]["private"]["observation"], flags=re.M)
        offers = (re.findall(r"\[[^\[\]\n]{1,60}\]", message) for message in reversed(messages))
        return {"verb": "say", "args": {"text": rng.choice(next(filter(None, offers), [""]))}}

    return move


class TextArena(Adapter):
    """Board, card and negotiation games of the TextArena library, played in free text."""

    name = "textarena"
    version = 2
    rules = (
        "You play a game from the TextArena library. `private.observation` gives its rules and what has happened. "
        'Write your move as it asks, in the text of `say`: {"verb": "say", "args": {"text": "[4]"}}. The game itself '
        "judges that text, and may punish a wrong one. Your score changes by the reward that the game gives at the end "
        f"of a round, and not by points within it. {MAX_STALLS} invalid moves in a row lose the round, and after "
        f"{MAX_STEPS} moves it ends with 0 for all. A late move is an empty text, and leaving loses every round "
        "that is left."
    )
    sample_games = ("TicTacToe-v0", "Nim-v0", "IteratedRockPaperScissors-v0", "SimpleNegotiation-v0-short")
    policies = {"random": _quoting_policy}

    @classmethod
    def rules_of(cls, game: str | None) -> str:
        if game is None:
            return cls.rules
        found, parts = find(game), [cls.rules]
        if flaws := found.listed_in(FLAWED):
            parts.append(f"This holds for {found.id}, whatever its own text says: {'; '.join(flaws)}.")
        if found.family not in SEALED and cls.table_size(game, None) > 1:
            parts.append(CAUTION if found.family in WITH_TALKS else f"{_OVERHEARD} {CAUTION}")
        return "\n\n".join(parts)

    @classmethod
    def cautions(cls, setup: Setup) -> list[str]:
        game = find(setup.game)
        return [f"--game {game.id}: {flaw}" for flaw in game.listed_in(FLAWED)]

    @classmethod
    def table_size(cls, game: str | None, seats: int | None) -> int:
        found = find(game)
        if sizes := SIZES.get(found.family):
            return seats if seats is not None and seats in sizes else sizes[0]
        return size_by_trial(found, seats)

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        seats = cls.table_size(game, None)
        return Terms(seats, pays=(-1, 1), win_or_lose=seats == 2)

    def new_match(self, players: int, chance: Chance) -> Match:
        try:
            return MendedMatch(find(self.setup.game), players, chance)
        except ZeroDivisionError:  # LightsOut now and then deals a board that is already solved, and fails on it
            return MendedMatch(find(self.setup.game), players, Chance(chance.sub_seed("again")))


@cache
def size_by_trial(game: Game, seats: int | None) -> int:
    """A game tells how many players it takes only by refusing other numbers."""
    for size in [seats, *_USUAL_SIZES] if seats else _USUAL_SIZES:
        with suppress(Exception):
            TextMatch(game, size, Chance("a trial"))
            return size
    raise InputError(f"--game: TextArena cannot set {game.id} up for any number of players")
