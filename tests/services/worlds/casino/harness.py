"""Drives a casino through its referee, with no Ray and no HTTP."""

import random

from arena.records.events import FORMAT, Draft, seal
from arena.records.journal import Journal
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.dealer import Dealer
from arena.services.worlds.casino.game import Round
from arena.services.worlds.casino.table import Table
from arena.services.worlds.casino.world import Casino
from arena.world.base import Setup
from arena.world.chance import Chance, commitment, new_seed
from arena.world.referee import Referee


class Floor:
    def __init__(self, seats="ab", seed=1, world=Casino, **setup):
        self.seats = tuple(seats)
        self.seed = new_seed(seed)
        world.check_setup(Setup(self.seats, **setup))
        self.world = world(Setup(self.seats, **setup), Chance(self.seed))
        self.referee = Referee(self.world)
        self.inputs = [self.referee.start()]

    @property
    def events(self):
        return [event for batch in self.inputs for event in batch]

    def of_type(self, type):
        return [event.payload for event in self.events if event.type == type]

    def observe(self, seat):
        return self.referee.observe(seat)

    def public(self, seat):
        return self.observe(seat)["observation"]["public"]

    def status(self, seat):
        return self.referee.turn(seat).status

    def verbs(self, seat):
        return [action.verb for action in self.referee.turn(seat).actions]

    def to_act(self):
        return [seat for seat in self.seats if self.status(seat) == "your_turn"]

    def send(self, seat, action):
        return self._keep(self.referee.act(seat, self.referee.turn(seat).request_id, action))

    def act(self, seat, verb, **args):
        return self.send(seat, {"verb": verb, "args": args})

    def time_out(self, seat):
        return self._keep(self.referee.time_out(seat))

    def remove(self, seat):
        return self._keep(self.referee.remove(seat, "test"))

    def play(self, policies, order=0):
        """To the end, with the seats that have a turn moving in a seeded order."""
        rng = random.Random(order)
        bots = {
            seat: self.world.policies[name](random.Random(f"{self.seed} {slot}"))
            for slot, (seat, name) in enumerate(zip(self.seats, policies, strict=True))
        }
        while waiting := self.to_act():
            seat = rng.choice(waiting)
            self.send(seat, bots[seat](self.observe(seat)))
        return self

    def total_cents(self):
        return sum(round(100 * chips) for chips in [*self.world.standings().values(), self.world.outcomes()["house"]])

    def write(self, folder, finished=True):
        """The log as a floor would leave it."""
        setup, world = self.world.setup, self.world
        opened = {
            "format": FORMAT,
            "roster": [{"seat": seat} for seat in self.seats],
            "seed_commitment": commitment(self.seed),
            "seed_guessable": True,
            "world": {"name": world.name, "version": world.version},
            "service": world.name,
            "settings": {"scenes": True, "bankroll": setup.bankroll, "game": setup.game, "hands": setup.hands},
        }
        closed = {"seed": self.seed, "standings": world.standings(), "outcomes": world.outcomes()}
        journal = Journal(folder / "events.jsonl")
        journal.append([Draft("floor_opened", "", opened), *self.inputs[0], Draft("clocks_started", "", {})])
        for batch in self.inputs[1:]:
            journal.append(batch)
        journal.append([Draft("floor_closed", "", closed)] if finished else [])
        journal.close()
        return journal.path

    def _keep(self, events):
        self.inputs.append(events)
        return events


def table_of(game_id, seed=1, **setup):
    """A floor that is one full table of the game."""
    return Floor("abcdef"[: GAMES[game_id].seats], seed, game=game_id, **setup)


def any_move(turn, rng):
    """A legal move other than `leave`, anywhere within its limits, and often at their ends."""
    action = rng.choice([action for action in turn["legal_actions"] if action["verb"] != "leave"])
    args = dict(action["args"])
    for name, limit in action.get("limits", {}).items():
        between = round(rng.uniform(limit["min"], limit["max"]), None if limit.get("whole") else 2)
        args[name] = rng.choice([limit["min"], limit["min"], limit["max"], between])
    return {"verb": action["verb"], "args": args}


def rehash(rows):
    """The text of a log whose chain is whole, whatever was done to its events."""
    lines, digest = [], ""
    for seq, row in enumerate(rows):
        event, line = seal(Draft(row["type"], row["actor"], row["payload"]), seq, row["ts"], digest)
        lines.append(line)
        digest = event.hash
    return "".join(lines)


class StackedDealer(Dealer):
    """Deals what a test names, by role: `player="As Kd"` is `player/1` and `player/2`."""

    def __init__(self, **cards):
        self.cards = {role: text.split() for role, text in cards.items()}

    def draw(self, shoe, role):
        name, _, number = role.rpartition("/")
        return self.cards[name or number][int(number) - 1 if name else 0]

    roll = draw

    def side_seed(self):
        return 0


def stacked_table(game, bankrolls, cards, **round):
    """A table and its first step. `bankrolls` are in chips."""
    table = Table(game)
    cents = {seat: int(100 * chips) for seat, chips in bankrolls.items()}
    return table, table.begin(Round(cents, StackedDealer(**cards), **round))
