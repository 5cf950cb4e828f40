"""OpenSpiel as a world: what agents are told, what the user is warned of, and who sits at a table."""

import math
from dataclasses import replace
from typing import Any

from arena.services.worlds.adapters.base import Adapter, Match, library
from arena.services.worlds.adapters.open_spiel.catalog import load
from arena.services.worlds.adapters.open_spiel.guides import GUIDES, guide_for
from arena.services.worlds.adapters.open_spiel.match import SpielMatch
from arena.world.base import Setup, Terms
from arena.world.chance import Chance

_GUIDED = (
    "`private.observation` shows the game as you may see it. If there is a `private.information_state`, it holds "
    "nothing more, in the library's own notation, and you can ignore it."
)
_RAW = (
    "This game is raw: you are not given its rules, and its observations and the names of its moves are the library's "
    "own, with no explanation. Play by its standard rules, as far as you know them."
)


class OpenSpiel(Adapter):
    """Board, card and bargaining games of the OpenSpiel library, played from a list of legal moves."""

    name = "openspiel"
    rules = (
        "You play a game from the OpenSpiel library. `public.game` names it, and `private.player` is your number in "
        "this round; `public.players` lists the seats by that number, from 0. Your score changes by your return in "
        "each round. A late move is made for you at random, and leaving costs the game's worst return for every round "
        "that is left."
    )
    sample_games = ("tic_tac_toe", "kuhn_poker", "liars_dice", "goofspiel(num_cards=4)")

    @classmethod
    def rules_of(cls, game: str | None) -> str:
        return cls.rules if game is None else cls._rules(load(game, None))

    @classmethod
    def rules_for(cls, setup: Setup) -> str:
        return cls._rules(load(setup.game, len(setup.seats)))

    @classmethod
    def cautions(cls, setup: Setup) -> list[str]:
        if guide_for(game := load(setup.game, len(setup.seats))):
            return []
        known = game.get_type().short_name in GUIDES
        return [
            f"--game {setup.game} is raw{' with these parameters' if known else ''}: agents get no rules, and "
            "OpenSpiel's own observations, which a model may not be able to read; give the rules in your own "
            "--prompt, or " + ("leave the parameters out" if known else f"choose from: {', '.join(sorted(GUIDES))}")
        ]

    @classmethod
    def table_size(cls, game: str | None, seats: int | None) -> int:
        return int(load(game, seats).num_players())

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        loaded = load(game, None)
        pays = loaded.min_utility(), loaded.max_utility()
        win_or_lose = pays == (-1, 1) and loaded.get_type().utility.name == "ZERO_SUM"
        return replace(super().terms(game), pays=pays if math.isfinite(sum(pays)) else None, win_or_lose=win_or_lose)

    def new_match(self, players: int, chance: Chance) -> Match:
        game = load(self.setup.game, players)
        if "rng_seed" in (parameters := game.get_parameters()):  # such a game draws for itself, and keeps the state
            seeded = parameters | {"rng_seed": chance.below(2**31 - 1, "rng_seed")}
            game = library("pyspiel").load_game(game.get_type().short_name, seeded)
        return SpielMatch(game, chance)

    @classmethod
    def _rules(cls, game: Any) -> str:
        guide = guide_for(game)
        return f"{cls.rules} {_GUIDED}\n\n{guide.rules()}" if guide else f"{cls.rules}\n\n{_RAW}"
