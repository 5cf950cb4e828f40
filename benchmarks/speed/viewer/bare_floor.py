"""A casino floor of bots in one process, with no Ray and no HTTP: real rules and a real run folder, made quickly."""

import random
import time
from collections import deque
from pathlib import Path

from arena import FloorConfig, Roster
from arena.plan.floor import plan_floor
from arena.records.events import Draft
from arena.records.folder import EVENTS, create_run_folder
from arena.records.journal import Journal
from arena.scoring.summary import write_summaries
from arena.services.worlds.casino.world import Casino
from arena.world.base import Setup
from arena.world.chance import Chance, new_seed
from arena.world.referee import Referee


class BareFloor:
    """The bots move in the order in which they were asked. Its folder is live until `close`."""

    def __init__(self, folder: Path, seats: int, hands: int, game: str | None = None) -> None:
        agents = [{"agent": "bot", "model": name, "count": seats // len(Casino.policies)} for name in Casino.policies]
        roster = Roster.model_validate({"agents": agents})
        plan = plan_floor(FloorConfig(roster=roster, game=game, hands=hands, bankroll=100 * hands))
        self.folder, self._seed = folder, new_seed(1)
        self._bots = {seat.id: Casino.policies[str(seat.model)](random.Random(seat.id)) for seat in plan.seats}
        self._referee = Referee(Casino(Setup(tuple(self._bots), plan.config.bankroll, game, hands), Chance(self._seed)))
        self._asked: deque[str] = deque()
        self.events = 0
        cards = [seat.card.model_dump() for seat in plan.seats]
        create_run_folder(folder, Casino.name, cards, {"seed": self._seed})
        self._journal = Journal(folder / EVENTS)
        opened = plan.opening(self._seed, None, plan.config.bankroll) | {"seed_guessable": True}
        self._write([Draft("floor_opened", "", opened)])
        self._decide(self._referee.start())
        ends_at = time.time() + plan.config.deadline
        self._write([_status(seat, "ready", "is ready") for seat in self._bots])
        self._write([Draft("clocks_started", "", {"text": "The clocks start"})])
        self._write([_status(seat, "playing", "is playing", ends_at=ends_at) for seat in self._bots])

    def move(self) -> bool:
        """Returns False if play is over."""
        if self._asked:
            if (turn := self._referee.observe(seat := self._asked.popleft()))["status"] == "your_turn":
                self._decide(self._referee.act(seat, turn["request_id"], self._bots[seat](turn)))
        elif waiting := next((seat for seat in self._bots if self._referee.turn(seat).status == "waiting"), None):
            self._decide(self._referee.time_out(waiting))
        else:
            return False
        return True

    def finish(self) -> None:
        """Play to the end, and score the floor."""
        while self.move():
            pass
        world = self._referee.world
        closed = {"seed": self._seed, "standings": world.standings(), "outcomes": world.outcomes()}
        self._write([Draft("floor_closed", "", {"text": "The floor closes", **closed})])
        self.close()
        write_summaries(self.folder, Casino, "finished", None)

    def close(self) -> None:
        self._journal.close()

    def _decide(self, drafts: list[Draft]) -> None:
        self._asked += drafts[0].payload["asked"]
        done = [seat for seat in self._referee.changed if self._referee.turn(seat).status == "done"]
        ending = {"outcome": "finished", "error": None, "prompts": 0, "nudges": 0}
        self._write(drafts + [_status(seat, "ended", "has ended: finished", **ending) for seat in done])

    def _write(self, drafts: list[Draft]) -> None:
        self.events += len(self._journal.append(drafts))


def _status(seat: str, status: str, words: str, **facts: object) -> Draft:
    return Draft("seat_status", seat, {"status": status, "text": f"{seat} {words}", **facts})
