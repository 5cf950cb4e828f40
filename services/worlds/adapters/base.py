"""What the adapters share: seats at tables, rounds with rotating roles, and what leaving costs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from arena.errors import InputError
from arena.records.events import Json
from arena.world.actions import Action
from arena.world.base import Setup, Terms, World
from arena.world.chance import Chance


def library(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"this world needs the package {module}: pip install 'arena-floor[games]'") from None


class Picture(NamedTuple):
    """A match as the viewers draw it."""

    shared: Json = {}
    """Neutral fields that every player knows."""
    views: Sequence[str] = ()
    """The game as each player sees it, where they see different things."""
    sides: Sequence[str] = ()
    """What each player is called on the board."""


class Match(ABC):
    """One game, from its first move to its returns. Players are numbered from 0."""

    worst: float
    """The return of a player who leaves."""

    @abstractmethod
    def movers(self) -> list[int]:
        """Who must move now; nobody, when the game is over."""

    @abstractmethod
    def actions(self, player: int) -> Sequence[Action]: ...

    @abstractmethod
    def stand_in(self, player: int) -> Action:
        """The move of a player who is out of time or gone."""

    @abstractmethod
    def apply(self, moves: dict[int, Action]) -> None:
        """A move for each of `movers`."""

    @abstractmethod
    def observation(self, player: int) -> Json: ...

    @abstractmethod
    def returns(self) -> list[float]: ...

    @abstractmethod
    def record(self) -> Json:
        """All that happened, secrets too. It goes into the log, where `arena verify` holds a replay to it."""

    def shown(self, player: int, action: Action) -> str | None:
        """A move as the other players may see it, if they may."""
        return None

    def picture(self) -> Picture:
        return Picture()

    def ending(self) -> str:
        """What every player is told at the end, besides the returns."""
        return ""


@dataclass
class MatchTable:
    place: str
    players: list[str]
    round: int = 0
    match: Match = field(init=False)
    movers: list[int] = field(default_factory=list)
    moves: dict[int, Action] = field(default_factory=dict)


class Adapter(World):
    @classmethod
    @abstractmethod
    def table_size(cls, game: str | None, seats: int | None) -> int:
        """`seats`, if the game takes so many, else its usual number. Raises `InputError` for a game it cannot play."""

    @abstractmethod
    def new_match(self, players: int, chance: Chance) -> Match: ...

    @classmethod
    def check_setup(cls, setup: Setup) -> None:
        if (seats := len(setup.seats)) % (size := cls.table_size(setup.game, seats)):
            raise InputError(
                f"--game {setup.game} is for {size} players, and the roster has {seats}; "
                f"seat {size}, or a multiple of {size} for several tables"
            )

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        return Terms(seats=cls.table_size(game, None))

    def start(self) -> None:
        size = self.table_size(self.setup.game, len(self.seats))
        self._rounds = self.setup.hands or 1
        self._scores = dict.fromkeys(self.seats, self.setup.bankroll)
        self._tables: dict[str, MatchTable] = {}
        for number, first in enumerate(range(0, len(self.seats), size), 1):
            table = MatchTable(f"table-{number}", list(self.seats[first : first + size]))
            self._tables |= dict.fromkeys(table.players, table)
            self._deal(table)
            self._advance(table)

    def announce(self, seat: str, action: Action) -> Json:
        table = self._tables[seat]
        shown = table.match.shown(table.players.index(seat), action)
        return {"text": f"{seat}: {shown or action}", "to": [*table.players] if shown else [seat], "place": table.place}

    def play(self, seat: str, action: Action) -> None:
        table = self._tables[seat]
        table.moves[table.players.index(seat)] = action
        self._advance(table)

    def leave(self, seat: str) -> None:
        self._advance(self._tables[seat])

    def view(self, seat: str) -> tuple[Json, Json]:
        table = self._tables[seat]
        public = {"game": self.setup.game, "round": table.round, "rounds": self._rounds, "players": [*table.players]}
        player = table.players.index(seat)
        scores = {other: self._scores[other] for other in table.players}
        return public | {"scores": scores}, {"player": player, **table.match.observation(player)}

    def standings(self) -> dict[str, float]:
        return self._scores

    def role_of(self, seat: str) -> str:
        return f"player {self._tables[seat].players.index(seat)}"

    def _deal(self, table: MatchTable) -> None:
        if table.round:
            table.players.append(table.players.pop(0))
        table.round += 1
        table.match = self.new_match(len(table.players), Chance(self.chance.sub_seed(table.place, table.round)))
        text = f"Round {table.round} of {self.setup.game}: {', '.join(table.players)}"
        places = dict.fromkeys(table.players, table.place)
        self.emit("round_started", text, to=table.players, game=self.setup.game, place=table.place, places=places)
        self._draw(table, is_new=True)

    def _draw(self, table: MatchTable, is_new: bool = False) -> None:
        shared, views, sides = table.match.picture()
        if is_new and sides:
            shared = shared | {"roles": dict(zip(table.players, sides, strict=True))}
        if shared:
            self.draw_scene(table.place, to=table.players, **shared)
        for seat, view in zip(table.players, views, strict=False):
            self.draw_scene(table.place, to=seat, diagrams={seat: view})

    def _advance(self, table: MatchTable) -> None:
        """Play on until a seat that is still here has to move, or the table's last round is over."""
        while True:
            if all(map(self.is_done, table.players)):
                table.movers, table.moves = [], {}
            elif table.movers:
                for player in table.movers:
                    if player not in table.moves and self.is_done(table.players[player]):
                        table.moves[player] = table.match.stand_in(player)
                if len(table.moves) < len(table.movers):
                    return
                table.match.apply(table.moves)
                table.movers, table.moves = [], {}
                self._draw(table)
                continue
            elif movers := table.match.movers():
                table.movers = movers
                for player in movers:
                    self.ask(table.players[player], table.match.actions(player), table.match.stand_in(player))
                continue
            self._settle(table)
            if table.round == self._rounds:
                for seat in table.players:
                    self.finish(seat)
                return
            self._deal(table)

    def _settle(self, table: MatchTable) -> None:
        match, seats = table.match, table.players
        net = {seat: match.worst if self.is_done(seat) else match.returns()[n] for n, seat in enumerate(seats)}
        scores = {seat: self._scores[seat] + won for seat, won in net.items()}
        self._scores |= scores
        self.emit("match_recorded", f"The record of round {table.round}", to=[], players=seats, **match.record())
        text = " ".join([", ".join(f"{seat} {won:+g}" for seat, won in net.items()), match.ending()]).strip()
        self.emit("round_settled", text, to=seats, game=self.setup.game, place=table.place, net=net, scores=scores)
