"""The casino as a world: it moves seats between the lobby, the queues and the tables, and keeps their chips."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from arena.errors import InputError
from arena.records.events import Json
from arena.services.worlds.casino import views
from arena.services.worlds.casino.account import Account
from arena.services.worlds.casino.bots import POLICIES
from arena.services.worlds.casino.brief import brief_prompt
from arena.services.worlds.casino.catalog import GAMES, find_game
from arena.services.worlds.casino.chips import CHIP, each_to_chips, to_cents, to_chips
from arena.services.worlds.casino.dealer import Dealer
from arena.services.worlds.casino.game import Game, Prompt, Result, Round
from arena.services.worlds.casino.hall import Hall
from arena.services.worlds.casino.table import Table, round_key
from arena.world import speech
from arena.world.actions import Action
from arena.world.appraisal import Luck, Regret
from arena.world.base import Setup, World
from arena.world.chance import Chance

LEAVE = Action("leave")
MAX_BANKROLL = 10**12
"""Far above it, a JSON number no longer holds every hundredth of a chip."""

_JOINS = [(game, Action("join", {"game": game.id})) for game in GAMES.values()]
_CHEAPEST = min(game.min_bankroll for game in GAMES.values())


class Casino(World):
    """A floor of house games and poker tables, where skill is measured with the luck taken out."""

    name = "casino"
    rules = views.house_rules(None)
    policies = POLICIES
    commands = {"casino": Path(__file__).with_name("command.py")}
    measures_skill = True
    score_unit = "chips"
    sample_games: ClassVar[Sequence[str | None]] = (None, "six-deck-blackjack-s17", "six-max-no-limit-holdem")

    class Options(BaseModel):
        talk: bool = Field(False, description="Whether a seat may speak to its poker table before each move.")

    def __init__(self, setup: Setup, chance: Chance) -> None:
        super().__init__(setup, chance)
        self._accounts = {seat: Account(slot, to_cents(setup.bankroll)) for slot, seat in enumerate(setup.seats)}
        self._house = 0
        self._hall = Hall()
        self._only_game = None if setup.game is None else self._game_named(setup.game)
        self._on_floor = len(setup.seats)

    @classmethod
    def rules_of(cls, game: str | None) -> str:
        return cls.rules if game is None else views.house_rules(named_game(game))

    @classmethod
    def rules_for(cls, setup: Setup) -> str:
        talk = [views.TABLE_TALK, speech.CAUTION] if cls.options_in(setup).talk else []
        return "\n".join([cls.rules_of(setup.game), *talk])

    @classmethod
    def check_setup(cls, setup: Setup) -> None:
        if taken := {"dealer", "board"}.intersection(setup.seats):
            raise InputError(f"the casino keeps the name '{min(taken)}' for the cards on its tables; rename that seat")
        needed, what = _CHEAPEST, "the smallest bet"
        if setup.game is not None:
            game = cls._game_named(setup.game)
            if len(setup.seats) < game.min_seats:
                raise InputError(
                    f"--game: {game.id} needs at least {game.min_seats} seats, and the roster has {len(setup.seats)}; "
                    "add a seat, or choose a game against the house"
                )
            if game.seats == 1 and cls.options_in(setup).talk:
                raise InputError(f"--option talk: a seat plays {game.id} alone; choose a poker game, or leave it out")
            needed, what = game.min_bankroll, f"a round of {game.id}"
        if not 0 <= setup.bankroll <= MAX_BANKROLL or round(setup.bankroll, 2) != setup.bankroll:
            raise InputError(f"--bankroll: give chips with at most two decimals, up to {MAX_BANKROLL:,}")
        if to_cents(setup.bankroll) < needed:
            raise InputError(f"--bankroll: {setup.bankroll:g} cannot pay for {what}; give at least {to_chips(needed)}")

    @classmethod
    def _preload(cls, game: str | None) -> None:
        for played in [cls._game_named(game)] if game else GAMES.values():
            played.preload()

    @classmethod
    def _game_named(cls, name: str) -> Game:
        return named_game(name)

    def start(self) -> None:
        if (game := self._only_game) is None:
            for seat in self.seats:
                self._to_lobby(seat)
            return
        # As few tables as will do, filled evenly; a seat that is left over queues.
        count = max(1, min(-(-len(self.seats) // game.seats), len(self.seats) // game.min_seats))
        seated, start = min(len(self.seats), count * game.seats), 0
        for number in range(count):
            size = seated // count + (number < seated % count)
            self._open_table(game, list(self.seats[start : start + size]))
            start += size
        for seat in self.seats[seated:]:
            self._join(seat, game)

    def play(self, seat: str, action: Action) -> None:
        table = self._hall.table_of.get(seat)
        if action.verb == "leave" and (table is None or self._only_game):
            self._accounts[seat].has_quit = True
        if table is None and action.verb == "join":
            self._join(seat, GAMES[action.args["game"]])
        elif table is None:
            self._finish(seat, "leaves the casino")
        elif action.verb == "leave":
            self._give_notice(seat, table)
        elif action.verb == "say":
            self._table_talk(seat, table, action)
        else:
            self._run(table, table.move(action))
        self._release_stranded()

    def leave(self, seat: str) -> None:
        self._accounts[seat].has_quit = True
        if table := self._hall.table_of.get(seat):
            self._give_notice(seat, table)
        else:
            if seat in self._hall.queued_for:
                self._hall.dequeue(seat)
            self._finish(seat, "is gone")
        self._release_stranded()

    def waited(self, seat: str) -> None:
        if self._only_game is None:  # otherwise there is no lobby, and a table may yet lose a player
            self._end_wait(seat)

    def announce(self, seat: str, action: Action) -> Json:
        if (table := self._hall.table_of.get(seat)) is None:
            wish = f"asks for {action.args['game']}" if action.verb == "join" else "goes to the door"
            return {"text": f"{seat} {wish}", "place": "lobby", "to": [seat]}
        if action.verb == "say":
            return {"text": f"{seat}: say", "to": []}
        if action.verb == "leave":
            return {"text": f"{seat} asks to leave the table", **_at(table)}
        return {**table.game.announce(table.round.view, seat, action), **_at(table)}

    def view(self, seat: str) -> tuple[Json, Json]:
        private = views.cashier(seat, self._accounts[seat], self.setup)
        if table := self._hall.table_of.get(seat):
            if cards := table.round.hole_cards.get(seat):
                private["cards"] = cards
            return views.table(table, self._table_rules(table.game), has_lobby=self._only_game is None), private
        if game := self._hall.queued_for.get(seat):
            return views.queue(game), private
        return {"place": None} if self.is_done(seat) else views.lobby(self._hall), private

    def info(self, seat: str, topic: str) -> Json | None:
        if topic == "lobby":
            return views.lobby(self._hall, self._only_game)
        if topic == "cashier":
            return views.cashier(seat, self._accounts[seat], self.setup)
        if topic.startswith("rules/") and (game := GAMES.get(topic.removeprefix("rules/"))):
            return {"game": game.id, "rules": self._table_rules(game)}
        return super().info(seat, topic)

    def standings(self) -> dict[str, float]:
        return {seat: to_chips(account.cents) for seat, account in self._accounts.items()}

    def outcomes(self) -> Json:
        rounds = {seat: dict(account.rounds) for seat, account in self._accounts.items()}
        return {"house": to_chips(self._house), "rounds": rounds}

    @classmethod
    def brief_prompt(cls, turn: Json) -> tuple[str, str] | None:
        return brief_prompt(turn)

    def role_of(self, seat: str) -> str:
        if (table := self._hall.table_of.get(seat)) is None:
            return "lobby"
        seats = [player["seat"] for player in table.round.view.get("players", ())]
        return f"{table.game.id} position {seats.index(seat)}" if seats else table.game.id

    def cost_of_quitting(self, seat: str) -> float:
        account, game = self._accounts[seat], self._only_game
        if not account.has_quit:
            return 0
        if not (game and game.seats > 1 and self.setup.hands):  # it could have bet and lost all that it has
            return 0 if self._has_played_out(seat) else to_chips(account.cents)
        return to_chips(min(account.cents, (self.setup.hands - account.rounds.total()) * game.full_stack))

    # The lobby and the queues.

    def _to_lobby(self, seat: str) -> None:
        cents = self._accounts[seat].cents
        self.ask(seat, [*(join for game, join in _JOINS if cents >= game.min_bankroll), LEAVE])

    def _finish(self, seat: str, why: str) -> None:
        self.finish(seat)
        self._on_floor -= 1
        self._accounts[seat].notice = text = f"{seat} {why}"
        self.emit("seat_finished", text, actor=seat, to=[seat], places={seat: None})

    def _join(self, seat: str, game: Game) -> None:
        self._accounts[seat].notice = None
        if table := self._hall.table_with_room(game):
            self._sit(seat, table)
        elif len(company := self._hall.queue(game)) + 1 >= game.min_seats:
            for other in company:
                self._hall.dequeue(other)
            self._open_table(game, [*company, seat])
        else:
            self._hall.enqueue(seat, game)
            self.wait(seat)
            self.emit("queue_joined", f"{seat} waits for company at {game.id}", actor=seat, to=[seat], place="lobby")

    def _release_stranded(self) -> None:
        """When all who are left stand in queues, nobody can come to fill one."""
        if len(self._hall.queued_for) == self._on_floor:
            for seat in list(self._hall.queued_for):
                self._end_wait(seat)

    def _end_wait(self, seat: str) -> None:
        why = f"found nobody to play {self._hall.dequeue(seat).id} with"
        if self._only_game:
            self._finish(seat, why)
        else:
            self._accounts[seat].notice = text = f"{seat} {why}"
            self.emit("queue_left", text, actor=seat, to=[seat], place="lobby")
            self._to_lobby(seat)

    # The tables.

    def _open_table(self, game: Game, seats: list[str]) -> None:
        table = self._hall.open(game)
        seats.sort(key=lambda seat: self._accounts[seat].slot)
        for seat in seats:
            self._sit(seat, table)
        # Positions follow from slots and rounds played, so arriving first or sitting down again gains nothing.
        turns = self._accounts[seats[0]].rounds[game.id] % len(seats)
        table.newcomers = seats[turns:] + seats[:turns]
        self._deal(table)

    def _sit(self, seat: str, table: Table) -> None:
        self._hall.sit(seat, table)
        self.rest(seat)
        self._tell(table, "table_joined", f"{seat} sits down at {table.place}", actor=seat, places={seat: table.place})

    def _stand(self, seat: str, table: Table, why: str) -> None:
        self._accounts[seat].notice = text = f"{seat} {why}"
        self._tell(table, "table_left", text, actor=seat, places={seat: "lobby"})
        self._hall.stand(seat)

    def _send_off(self, seat: str, table: Table, why: str) -> None:
        """Take the seat off the table: into the lobby, or off the floor if its play is over."""
        self._stand(seat, table, why)
        if self.is_done(seat):
            self._finish(seat, "is gone")
        elif self._has_played_out(seat):
            self._finish(seat, "has played all of its rounds")
        elif self._accounts[seat].cents < (self._only_game.min_bankroll if self._only_game else _CHEAPEST):
            self._finish(seat, "cannot pay for another round")
        elif self._only_game:
            self._finish(seat, "leaves the casino")
        else:
            self._to_lobby(seat)

    def _has_played_out(self, seat: str) -> bool:
        return self.setup.hands is not None and self._accounts[seat].rounds.total() >= self.setup.hands

    def _give_notice(self, seat: str, table: Table) -> None:
        """A seat with chips at stake stays to the end of the round, which is played out with default moves."""
        prompt = table.prompt
        if prompt is None or prompt.default is None or seat in table.newcomers:
            self._send_off(seat, table, "leaves the table")
        else:
            table.leaving.add(seat)
            if prompt.seat == seat:
                self._run(table, prompt)

    def _deal(self, table: Table) -> None:
        table.admit_newcomers()
        self._run(table, table.begin(self._round(table)))

    def _round(self, table: Table) -> Round:
        game, accounts = table.game, {seat: self._accounts[seat] for seat in table.players}
        key = round_key(game, {account.slot: account.rounds[game.id] for account in accounts.values()})
        return Round(
            {seat: self._stack(account) for seat, account in accounts.items()},
            Dealer(self.chance, key),
            tell=partial(self._tell, table),
            appraising=self.appraising,
            note_regret=partial(self._note_regret, table.players[0], game),
        )

    def _table_rules(self, game: Game) -> str:
        return game.rules

    def _stack(self, account: Account) -> int:
        return account.cents

    def _force(self, table: Table, seat: str, action: Action) -> None:
        fields = table.game.announce(table.round.view, seat, action)
        self._tell(table, "move_forced", actor=seat, action=action.to_json(), **fields)

    def _run(self, table: Table, step: Prompt | Result) -> None:
        while isinstance(step, Prompt) and step.default and step.seat in table.leaving:
            self._force(table, step.seat, step.default)
            step = table.move(step.default)
        if isinstance(step, Prompt):
            self._offer(table, step, may_talk=self.options.talk and table.game.seats > 1)
        else:
            self._settle(table, step)
            self._next_round(table)

    def _offer(self, table: Table, prompt: Prompt, may_talk: bool) -> None:
        may_leave = prompt.default is None or table.game.seats > 1
        self.ask(prompt.seat, [*prompt.actions, *[speech.SAY] * may_talk, *[LEAVE] * may_leave], prompt.default)

    def _table_talk(self, seat: str, table: Table, action: Action) -> None:
        """Once a move, or a seat could hold its table up for ever."""
        assert table.prompt
        self.speak(seat, action.args["text"], channel="table", **_at(table))
        self._offer(table, table.prompt, may_talk=False)

    def _settle(self, table: Table, result: Result) -> None:
        for seat, cents in result.net.items():
            self._accounts[seat].cents += cents
            self._accounts[seat].rounds[table.game.id] += 1
            self._house -= cents
        scores = each_to_chips({seat: self._accounts[seat].cents for seat in result.net})
        staked, net = each_to_chips(result.staked), each_to_chips(result.net)
        self._tell(table, "round_settled", result.text, cards=result.cards, staked=staked, net=net, scores=scores)
        game, exposure = table.game, result.exposure and result.exposure / CHIP
        stake = (result.opening_bet or game.stake) / CHIP
        for seat, luck in result.luck.items():
            self.appraise(Luck(seat, game.id, net[seat], luck / CHIP, exposure, stake, exact=game.has_exact_skill))

    def _next_round(self, table: Table) -> None:
        for seat in table.seats:
            if seat in table.leaving or self._has_played_out(seat):
                self._send_off(seat, table, "leaves the table")
            elif self._accounts[seat].cents < table.game.min_bankroll:
                self._send_off(seat, table, f"has too few chips for {table.game.id}")
        if len(table.seats) >= table.game.min_seats:
            self._deal(table)
            return
        for seat in table.seats:
            self._stand(seat, table, "is alone at the table, which closes")
            if self._only_game:
                self._join(seat, table.game)
            else:
                self._to_lobby(seat)

    def _tell(self, table: Table, type: str, text: str, **fields: Any) -> None:
        self.emit(type, text, **{**_at(table), **fields})

    def _note_regret(self, seat: str, game: Game, action: Action, best: Action, cents: float) -> None:
        self.appraise(Regret(seat, game.id, action, best, cents / CHIP))


def named_game(name: str) -> Game:
    try:
        return find_game(name)
    except InputError as error:
        raise InputError(f"--game: {error}") from None


def _at(table: Table) -> Json:
    return {"place": table.place, "game": table.game.id, "to": table.seats}
