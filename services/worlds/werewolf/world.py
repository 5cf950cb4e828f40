"""The rules of werewolf."""

from collections import Counter

from pydantic import BaseModel, Field

from arena.errors import InputError
from arena.records.events import Json
from arena.services.worlds.werewolf.bots import POLICIES
from arena.world.actions import Action
from arena.world.base import Setup, Terms
from arena.world.phases import Channel, Phase
from arena.world.social import SocialWorld

WOLVES, VILLAGE = "werewolves", "village"
TEAMS = {"werewolf": WOLVES, "seer": VILLAGE, "doctor": VILLAGE, "villager": VILLAGE}

_RULES = """\
This is werewolf, for {seats} players with secret roles: {cast}. The werewolves are one team, and know each other. \
All others are the village, and know only their own role.
Nights and days alternate, and a night comes first. At night:
{night}
By day, the living discuss, and then vote at once. The player with the most votes is executed. After a tie the leaders \
face a second vote, and a second tie executes nobody. You may abstain, but not vote for yourself.
The role of a player who dies or leaves is shown to all, and that player takes no further part.
The village wins when no werewolf is left. The werewolves win when they are as many as the other living players, or if \
one of them outlives day {days}. Every member of the winning team scores 1, dead or alive; everybody else scores 0, \
and so does a player who leaves. Lying is part of the game."""
_NIGHT = {
    "seer": "- The seer inspects one player, and alone learns whether that player is a werewolf.",
    "doctor": "- The doctor protects one player, who may be the doctor, but nobody on two nights in a row.",
    "werewolf": "- The werewolves talk in secret and vote for one player to attack; a tie is settled by lot.",
}


class Werewolf(SocialWorld):
    """Werewolves kill by night, and the village talks and votes by day."""

    name = "werewolf"
    min_seats, max_seats = 5, 12
    policies = POLICIES
    place_name = "town"

    class Options(BaseModel):
        werewolves: int | None = Field(None, description="By default 1, from 7 seats 2, and from 10 seats 3.")
        seers: int = Field(1, ge=0, le=1, description="How many seers there are.")
        doctors: int = Field(1, ge=0, le=1, description="How many doctors there are.")
        messages: int = Field(2, ge=0, le=20, description="Each player's messages on each day.")
        night_messages: int = Field(2, ge=0, le=20, description="Each werewolf's messages on each night.")
        first_night_attack: bool = Field(False, description="Whether a player may die before the first day.")
        whispers: bool = Field(False, description="Whether a message by day may go to one player alone.")

    @classmethod
    def terms(cls, game: str | None) -> Terms:
        return Terms(cls.max_seats, pays=(0, 1), win_or_lose=True)

    @classmethod
    def cast(cls, setup: Setup) -> dict[str, int]:
        options, seats = cls.options_in(setup), len(setup.seats)
        wolves = (seats - 1) // 3 if options.werewolves is None else options.werewolves
        most = (seats - 2) // 2  # with more, the first death in the village would end the game
        if not 1 <= wolves <= most:
            valid = ", ".join(map(str, range(1, most + 1)))
            raise InputError(f"--option werewolves: {seats} seats cannot have {wolves}; choose from: {valid}")
        named = {"werewolf": wolves, "seer": options.seers, "doctor": options.doctors}
        return {role: count for role, count in (named | {"villager": seats - sum(named.values())}).items() if count}

    @classmethod
    def rules_for(cls, setup: Setup) -> str:
        cast, seats = cls.cast(setup), len(setup.seats)
        night = [line for role, line in _NIGHT.items() if role in cast]
        night.append("The attacked player dies" + (", unless protected." if "doctor" in cast else "."))
        if not cls.options_in(setup).first_night_attack:
            night.append("On the first night nobody is attacked" + (" or protected." if "doctor" in cast else "."))
        plural = {"werewolf": "werewolves", "villager": "villagers"}
        roles = ", ".join(f"{count} {plural[role] if count > 1 else role}" for role, count in cast.items())
        return _RULES.format(seats=seats, cast=roles, night="\n".join(night), days=seats) + super().rules_for(setup)

    def play_round(self) -> Phase[None]:
        self.deal_roles(self.cast(self.setup), "villager", TEAMS, known=[WOLVES])
        wolves = self.members(WOLVES)
        self.draw_scene(self.place_name, to=wolves, roles=dict.fromkeys(wolves, "werewolf"))
        self._inspected: dict[str, str] = {}
        self._protected: str | None = None
        for day in range(1, len(self.seats) + 1):
            for phase in (self._night, self._day):
                if not self._winner():
                    yield from phase(day)
        winner = self._winner() or WOLVES
        self.emit("team_won", "The village wins" if winner == VILLAGE else "The werewolves win", team=winner)
        self.reward(winner, 1)
        self._wins[winner] += 1

    def start(self) -> None:
        self._wins: Counter[str] = Counter({VILLAGE: 0, WOLVES: 0})
        self._time = ""
        super().start()

    def farewell(self, seat: str) -> str:
        return f"{seat} has left the game, and was a {self.roles[seat]}"

    def view(self, seat: str) -> tuple[Json, Json]:
        public, private = super().view(seat)
        out = {other: role for other, role in self.roles.items() if other not in self.playing}
        if private.get("role") == "seer":
            private["inspected"] = dict(self._inspected)
        return public | {"time": self._time, "out": out}, private

    def outcomes(self) -> Json:
        wins = {"village_wins": self._wins[VILLAGE], "werewolf_wins": self._wins[WOLVES]}
        return {"headline": [*wins], **wins, **super().outcomes()}

    def _winner(self) -> str | None:
        wolves = len(self.members(WOLVES))
        return VILLAGE if not wolves else WOLVES if wolves >= len(self.members(VILLAGE)) else None

    def _night(self, day: int) -> Phase[None]:
        self._begin(f"night {day}", f"Night {day} falls")
        has_attack = day > 1 or self.options.first_night_attack
        offers = {
            seer: [Action("inspect", {"target": other}) for other in self.playing if other != seer]
            for seer in self.members("seer")
        } | {
            doctor: [Action("protect", {"target": other}) for other in self.playing if other != self._protected]
            for doctor in self.members("doctor")
            if has_attack
        }
        self._protected = None
        for seat, action in (yield from self.choose(offers)).items():
            target = action.args["target"]
            if action.verb == "protect":
                self._protected = target
            else:
                self._inspected[target] = found = "a werewolf" if self.teams[target] == WOLVES else "not a werewolf"
                self.emit("player_inspected", f"{seat} learns that {target} is {found}", to=seat, target=target)
        yield from self.discuss(self.members(WOLVES), messages=self.options.night_messages)
        if not has_attack:
            return
        attack = yield from self.vote(
            self.members(VILLAGE), self.members(WOLVES), ties="random", abstain=False, verb="attack"
        )
        if attack.winner in (None, self._protected):
            self.emit("night_survived", "Nobody died in the night")
        else:
            self._kill(attack.winner, "was killed in the night")

    def _day(self, day: int) -> Phase[None]:
        self._begin(f"day {day}", f"Day {day} begins, with a discussion")
        channels: list[Channel] = ["all", "whisper"] if self.options.whispers else ["all"]
        yield from self.discuss(messages=self.options.messages, channels=channels)
        if not self._winner():
            self.emit("vote_called", "Vote for the player to execute")
            if accused := (yield from self.vote(ties="runoff")).winner:
                self._kill(accused, "is executed")

    def _begin(self, time: str, text: str) -> None:
        self._time = time
        self.emit("phase_started", text, phase=time, place=self.place_name)

    def _kill(self, seat: str, how: str) -> None:
        self.eliminate(seat, f"{seat} {how}, and was a {self.roles[seat]}")
        self.draw_scene(self.place_name, roles={seat: self.roles[seat]})
