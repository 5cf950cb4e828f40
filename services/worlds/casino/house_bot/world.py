"""The tournament's rules, with each seat alone at a table against the house bot."""

from dataclasses import replace
from typing import ClassVar

from pydantic import BaseModel

from arena.errors import InputError
from arena.services.worlds.casino import views
from arena.services.worlds.casino.game import Result, Round
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.house_bot.game import AgainstHouse
from arena.services.worlds.casino.poker.base import FOLD, HOUSE
from arena.services.worlds.casino.table import Table
from arena.services.worlds.casino.tournament import CasinoTournament
from arena.world.actions import Action
from arena.world.base import Setup, Terms

_EXPLOITABLE = 1e-5
"""In antes: more than any player can win from an equilibrium whose weights are whole numbers."""


class CasinoHouse(CasinoTournament):
    """Heads-up poker against a fixed bot, as `arena tournament --against house` plays it."""

    name = "casino-house"
    sample_games = ("leduc-poker", "heads-up-no-limit-holdem")
    rules = views.tournament_rules(None, folds=True)

    class Options(BaseModel):
        talk: ClassVar[bool] = False

    @classmethod
    def rules_of(cls, game: str | None) -> str:
        return views.tournament_rules(cls._game_named(game), folds=True)

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        played, terms = cls._game_named(game), super().terms(game)
        pays = (terms.pays[0], _EXPLOITABLE) if terms.pays and played.has_exact_skill else terms.pays
        return replace(terms, seats=1, house=played.bot, pays=pays)

    @classmethod
    def check_setup(cls, setup: Setup) -> None:
        if HOUSE in setup.seats:
            raise InputError(f"{cls.name} keeps the name '{HOUSE}' for its bot; rename that seat")
        super().check_setup(setup)

    @classmethod
    def _game_named(cls, name: str | None) -> AgainstHouse:
        if name not in HOUSE_GAMES:
            problem = "name the game to play" if name is None else f"the house bot does not play {name!r}"
            raise InputError(f"--game: {problem}; choose from: {', '.join(HOUSE_GAMES)}")
        return HOUSE_GAMES[name]

    def _round(self, table: Table) -> Round:
        return replace(super()._round(table), on_button=self._on_button(table))

    def _giving_up(self, table: Table) -> Action:
        return FOLD

    def _unplayed(self, table: Table) -> Result:
        """Its position counts as luck here too, so that no moment to quit tilts the luck of a floor."""
        luck = HOUSE_GAMES[table.game.id].luck_of_position(self._on_button(table))
        return super()._unplayed(table)._replace(luck=dict.fromkeys(table.seats, luck))

    def _on_button(self, table: Table) -> bool:
        """Chance gives the first button, so that position is fair over an odd number of rounds too."""
        account = self._accounts[table.seats[0]]
        return (self.chance.below(2, "button", account.slot) + account.rounds.total()) % 2 == 1
