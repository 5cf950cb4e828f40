"""The casino under a tournament's rules, in which nothing can be gained by betting little or by not playing."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from arena.errors import InputError
from arena.records.events import Json
from arena.services.worlds.casino import views
from arena.services.worlds.casino.account import Account
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.chips import to_cents, to_chips
from arena.services.worlds.casino.game import Game, Prompt, Result, Round
from arena.services.worlds.casino.poker.base import FOLD
from arena.services.worlds.casino.table import Table
from arena.services.worlds.casino.world import Casino, named_game
from arena.world.actions import Action
from arena.world.base import USUAL_HANDS, Setup, Terms
from arena.world.speech import SAY

FORFEIT = Action("forfeit")
MAX_HANDS = 100_000
"""The rounds that a seat leaves unplayed are settled in one step, which others wait for."""


class CasinoTournament(Casino):
    """One casino game at fixed stakes, as `arena tournament casino` plays it."""

    name = "casino-tournament"
    sample_games: ClassVar[Sequence[str | None]] = ("six-deck-blackjack-s17", "kuhn-poker", "heads-up-no-limit-holdem")
    rules = views.tournament_rules(None)

    @classmethod
    def rules_of(cls, game: str | None) -> str:
        return views.tournament_rules(cls._game_named(game))

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        ranked = cls._game_named(game)
        stack, rivals = ranked.full_stack / ranked.stake, ranked.seats - 1
        return Terms(
            ranked.seats if rivals else None,
            to_chips(ranked.stake),
            ranked.unit,
            alone=not rivals,
            pays=(-stack, _best_mean(ranked) if ranked.house_edge else stack * max(1, rivals)),
            swing=ranked.swing,
            spread=ranked.noise / USUAL_HANDS**0.5,
        )

    @classmethod
    def check_setup(cls, setup: Setup) -> None:
        game = cls._game_named(setup.game)
        super().check_setup(setup)
        if not 1 <= (setup.hands or 0) <= MAX_HANDS:
            raise InputError(f"--hands: a tournament's rounds are fixed; give from 1 to {MAX_HANDS:,}")
        if len(setup.seats) > game.seats and len(setup.seats) % game.seats:
            raise InputError(f"--game: {len(setup.seats)} seats do not fill tables of {game.seats} at {game.id}")
        if to_cents(setup.bankroll) < game.full_stack:
            raise InputError(
                f"--bankroll: every round of {game.id} starts with it, so give at least {to_chips(game.full_stack)}"
            )

    def play(self, seat: str, action: Action) -> None:
        table = self._hall.table_of[seat]
        if action.verb == "say":
            self._table_talk(seat, table, action)
        else:
            self._run(table, self._move(table, action))

    def leave(self, seat: str) -> None:
        """It keeps its chair and folds, so that the others get the deals that they would have had."""
        table = self._hall.table_of[seat]
        table.leaving.add(seat)
        if table.prompt and table.prompt.seat == seat:
            self._run(table, table.prompt)

    def view(self, seat: str) -> tuple[Json, Json]:
        public, private = super().view(seat)
        if seat in self._hall.table_of:
            public["leave_ends_play"] = None
        return public, private

    def _table_rules(self, game: Game) -> str:
        return views.tournament_table_rules(game)

    def _stack(self, account: Account) -> int:
        return to_cents(self.setup.bankroll)

    def _round(self, table: Table) -> Round:
        return replace(super()._round(table), fixed_bet=True)

    def _offer(self, table: Table, prompt: Prompt, may_talk: bool) -> None:
        self.ask(prompt.seat, [*prompt.actions, *[SAY] * may_talk], self._giving_up(table))

    def _run(self, table: Table, step: Prompt | Result) -> None:
        giving_up = self._giving_up(table)
        while isinstance(step, Prompt) and step.seat in table.leaving:
            self._force(table, step.seat, giving_up)
            step = self._move(table, giving_up)
        if isinstance(step, Prompt):
            self._offer(table, step, may_talk=self.options.talk)
            return
        self._settle(table, step)
        while table.leaving.issuperset(table.seats) and not self._has_played_out(table.seats[0]):
            self._settle(table, self._unplayed(table))
        if self._has_played_out(table.seats[0]):
            for seat in table.seats:
                self._send_off(seat, table, "leaves the table")
        else:
            self._deal(table)

    @classmethod
    def _game_named(cls, name: str | None) -> Game:
        if name is None:
            raise InputError("--game: a tournament's game is fixed; name one, such as six-deck-blackjack-s17")
        if not (game := named_game(name)).has_decisions:
            ranked = ", ".join(other.id for other in GAMES.values() if other.has_decisions)
            raise InputError(
                f"--game: {game.id} has no decision after the bet, so it ranks nobody; choose from: {ranked}"
            )
        return game

    def _giving_up(self, table: Table) -> Action:
        return FORFEIT if table.game.seats == 1 else FOLD

    def _move(self, table: Table, action: Action) -> Prompt | Result:
        return table.call_off(self._unplayed(table)) if action == FORFEIT else table.move(action)

    def _unplayed(self, table: Table) -> Result:
        cost = table.game.forfeit(len(table.seats))
        text = "; ".join(f"{seat} forfeits {to_chips(cost)}" for seat in table.seats)
        staked, net = dict.fromkeys(table.seats, cost), dict.fromkeys(table.seats, -cost)
        return Result(staked, net, text, {}, dict.fromkeys(table.seats, 0.0))


def _best_mean(game: Game) -> float:
    """In stakes, rounded up: what best play wins against the house."""
    return math.ceil(-100 * next(iter(game.house_edge.values()))) / 100
