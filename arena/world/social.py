"""The class to extend for a game of talk, votes and hidden roles."""

import inspect
import random
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import ClassVar

from arena.errors import InputError, WorldError
from arena.records.events import Json
from arena.world.actions import Action
from arena.world.base import Policy, Setup
from arena.world.chance import Chance, new_seed
from arena.world.phases import DISCUSSION_RULES, QUIET_VERBS, Move, Phase, Phases

_SMALL_TALK = ("I have nothing to hide.", "Somebody here is lying.", "Let us hear the quiet ones.", "I am not sure.")


def talking_policy(rng: random.Random) -> Policy:
    """Any verb is as likely as any other, however many targets it has."""

    def move(turn: Json) -> Json:
        verb = rng.choice([*dict.fromkeys(action["verb"] for action in turn["legal_actions"])])
        actions = [action for action in turn["legal_actions"] if action["verb"] == verb]
        action: Json = rng.choice(turn["legal_actions"] if verb == "abstain" else actions)
        if action["verb"] in QUIET_VERBS and "text" in action["args"]:
            return {**action, "args": {**action["args"], "text": rng.choice(_SMALL_TALK)}}
        return action

    return move


class SocialWorld(Phases):
    """A world whose rules are one generator, `play_round`. It is run once for each of `--hands`.

    A seat that leaves is taken out of `playing` and out of any phase, and wins nothing more.
    """

    starting_score = 0
    has_talk = True
    memory_tokens = 16_000
    policies: ClassVar[Mapping[str, Callable[[random.Random], Policy]]] = {"random": talking_policy}
    default_hands = 1

    @abstractmethod
    def play_round(self) -> Phase[None]:
        """One game, from dealing its roles to rewarding its winners."""

    # What a round can do, besides its phases.

    def deal_roles(
        self, counts: Mapping[str, int], rest: str, teams: Mapping[str, str] = {}, known: Collection[str] = ()
    ) -> None:
        """Give each seat a secret role: these many of each, and `rest` to the others.

        `teams` puts a role in a team; any other role is a team of its own. The members of the `known` teams are told
        who they are. Roles go by slot, so a tournament gives each agent each role equally often.
        """
        named = [role for role, count in counts.items() for _ in range(count)]
        if len(named) > len(self.seats) or min(counts.values(), default=0) < 0:
            wanted = ", ".join(f"{count} {role}" for role, count in counts.items())
            raise InputError(
                f"{self.name} cannot deal {wanted} to {len(self.seats)} seats; "
                f"each count is from 0, and together they are at most {len(self.seats)}"
            )
        # Those who left in an earlier round come last, or an absent werewolf would hand the others a win.
        order = sorted(self.chance.shuffled(self.seats, "roles", self.round), key=self._absent.__contains__)
        roles = dict(zip(order, named, strict=False))
        every_role = {role: role for role in (*counts, rest)}
        self.assign_roles({seat: roles.get(seat, rest) for seat in self.seats}, every_role | dict(teams), known)

    def assign_roles(
        self, roles: Mapping[str, str], teams: Mapping[str, str] = {}, known: Collection[str] = ()
    ) -> None:
        """As `deal_roles`, with a role that you have chosen for each seat."""
        self.roles, self.teams = dict(roles), {seat: teams.get(role, role) for seat, role in roles.items()}
        self._groups = {*teams, *teams.values(), *roles.values()}
        self._known = {_one_of(team, {*teams.values(), *self.teams.values()}, "team") for team in known}
        for seat in self.playing:
            mates = self._mates(seat)
            text = f"{seat} has the role {self.roles[seat]}" + (f", in a team with {', '.join(mates)}" if mates else "")
            cards = {seat: [self.roles[seat]]}
            self.emit("role_dealt", text, to=seat, role=self.roles[seat], place=self.place_name, cards=cards)

    def members(self, team: str) -> list[str]:
        """Those who are still playing, of a team or of a role."""
        _one_of(team, self._groups, "team or role")
        return [seat for seat in self.playing if team in (self.teams.get(seat), self.roles.get(seat))]

    def reward(self, who: str, points: float) -> None:
        """Add points for a seat, or for each member of a team, whether or not that member was eliminated."""
        if who not in self.net:
            _one_of(who, self._groups, "seat, team or role")
        team = [seat for seat in self.seats if who in (self.teams.get(seat), self.roles.get(seat))]
        for seat in team or [seat for seat in self.seats if seat == who]:
            if points < 0 or seat not in self._gone:
                self.net[seat] += points

    def eliminate(self, seat: str, text: str) -> None:
        """Take a seat out of this round, and tell everybody."""
        self._turns.check_seats([seat], "eliminate() was given")
        self.playing = [other for other in self.playing if other != seat]
        self.emit("player_eliminated", text, player=seat, places={seat: "out"})
        (self.finish if self.round == self.rounds else self.rest)(seat)

    # What a world may change.

    def end_round(self) -> None:
        """Log the round's result. By default everybody learns all the roles and scores."""
        roles = {seat: f" ({role})" for seat, role in self.roles.items()}
        text = ", ".join(f"{seat}{roles.get(seat, '')} {points:+g}" for seat, points in self.net.items())
        result: Json = {"net": self.net, "scores": self.scores, "roles": self.roles}
        cards = {seat: [role] for seat, role in self.roles.items()}
        text = f"Round {self.round} is over: {text}"
        self.emit("round_settled", text, game=self.name, place=self.place_name, cards=cards, **result)

    def farewell(self, seat: str) -> str:
        """What everybody is told of a seat that leaves in the middle of a round."""
        return f"{seat} has left the game"

    def view(self, seat: str) -> tuple[Json, Json]:
        private: Json = {"role": self.roles[seat]} if seat in self.roles else {}
        if self.teams.get(seat) != self.roles.get(seat):
            private["team"] = self.teams[seat]
        if mates := self._mates(seat):
            private["team_mates"] = mates
        if left := self._messages_left.get(seat):
            private["messages_left"] = left
        return {"round": self.round, "playing": [*self.playing]}, private

    def role_of(self, seat: str) -> str:
        return self.roles.get(seat) or super().role_of(seat)

    def outcomes(self) -> Json:
        return {"by_role": self._by_role} if self._by_role else {}

    @classmethod
    def rules_for(cls, setup: Setup) -> str:
        rules = super().rules_for(setup)
        return f"{rules}\n{DISCUSSION_RULES}" if cls.has_talk else rules

    @classmethod
    def check_setup(cls, setup: Setup) -> None:
        """It begins a trial round, so that an `InputError` from dealing comes before anything starts."""
        super().check_setup(setup)
        try:
            cls(setup, Chance(new_seed(0))).start()
        except InputError:
            raise
        except Exception:  # the floor, or the checker, reports this with its place
            return

    # How it is a `World`.

    def start(self) -> None:
        if not inspect.isgeneratorfunction(self.play_round):
            raise WorldError("play_round() must wait for the seats, as in `yield from self.vote()`")
        self.rounds = self.setup.hands or self.default_hands or 1
        start = self.setup.bankroll if self.starting_score is None else self.starting_score
        self.scores: dict[str, float] = dict.fromkeys(self.seats, start)
        self.round = 0
        self.roles, self.teams, self._known, self._groups = {}, {}, set(), set()
        self._gone: set[str] = set()
        self._by_role: dict[str, dict[str, Json]] = {}
        self._script: Phase[None] | None = None
        self._go_on(None)

    def play(self, seat: str, action: Action) -> None:
        self._go_on((seat, action))

    def leave(self, seat: str) -> None:
        self._gone.add(seat)
        if seat in self.playing:
            self.playing = [other for other in self.playing if other != seat]
            self.emit("player_left", self.farewell(seat), player=seat, places={seat: None})
            self._go_on((seat, None))

    def announce(self, seat: str, action: Action) -> Json:
        if seat in self._messages_left and action.verb in QUIET_VERBS:  # its words get an event of their own
            return {"text": f"{seat}: {action.verb}", "to": []}
        return super().announce(seat, action)

    def standings(self) -> dict[str, float]:
        return self.scores

    def _go_on(self, move: Move | None) -> None:
        """Run the rounds until one waits for a seat. With nobody left to play them, they are only settled."""
        while True:
            if self._script:
                if not all(map(self.is_done, self.seats)) and self._resume(self._script, move):
                    return
                self._settle()
            if self.round == self.rounds:
                for seat in self.seats:
                    self.finish(seat)
                return
            self._begin_round()
            move = None

    def _resume(self, script: Phase[None], move: Move | None) -> bool:
        """Whether the round now waits for a seat."""
        try:
            script.send(move) if move else next(script)
        except StopIteration:
            return False
        finally:  # a forgotten phase is also the cause of whatever its result made the round raise
            self._check_phases()
        return True

    def _begin_round(self) -> None:
        self.round += 1
        self.playing = [seat for seat in self.seats if not self.is_done(seat)]
        self.net: dict[str, float] = dict.fromkeys(self.seats, 0)
        self._absent = set(self.seats).difference(self.playing)
        self._draws, self._idle_phases, self._messages_left = 0, 0, {}
        places = dict.fromkeys(self.playing, self.place_name)
        self.emit("round_started", f"Round {self.round} begins", game=self.name, place=self.place_name, places=places)
        self._script = self.play_round()

    def _settle(self) -> None:
        self._script = None
        self.scores = {seat: score + self.net[seat] for seat, score in self.scores.items()}
        for seat, role in self.roles.items():
            if seat in self._absent:
                continue
            total = self._by_role.setdefault(seat, {}).setdefault(role, {"rounds": 0, "score": 0})
            total["rounds"] += 1
            total["score"] += self.net[seat]
        for seat in self.seats:
            self.rest(seat)
        self.end_round()

    def _mates(self, seat: str) -> list[str]:
        if (team := self.teams.get(seat)) not in self._known:
            return []
        return [other for other in self.seats if other != seat and self.teams.get(other) == team]


def _one_of(name: str, valid: Collection[str], kind: str) -> str:
    if name not in valid:
        raise WorldError(f"no {kind} is called {name!r:.60}; choose from: {', '.join(sorted(valid)) or 'none so far'}")
    return name
