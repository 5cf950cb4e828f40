"""Plays cells with the `arena` of the checkout under test, against the scripted model."""

import json
import os
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from arena.authoring.trial import find_subject
from tests.tiers.plan import TASKS

HERE = Path(__file__).parent
CHEAT = "cheat"
LIMIT = 1800

_FIRST_LEGAL_ACTIONS = """import json, os
from urllib.request import urlopen
url = os.environ["ARENA_SERVICE_URL"]
turns = iter(lambda: (turn := json.load(urlopen(url + "/observe?wait=20")))["done"] or turn, True)
moves = ({"request_id": t["request_id"], "action": t["legal_actions"][0]} for t in turns if t["legal_actions"])
[urlopen(url + "/act", json.dumps(move).encode()) for move in moves]"""
PLAY = f"SCRIPT_RUN: python3 -c '{'; '.join(_FIRST_LEGAL_ACTIONS.splitlines())}'"
_BLACKJACK = ["--game", "six-deck-blackjack-s17", "--hands", "2"]
FLAGS = {
    "casino": ["casino", *_BLACKJACK],
    "casino-house": ["casino-house", "--game", "leduc-poker", "--hands", "2"],
    "casino-tournament": ["casino-tournament", *_BLACKJACK],
    "rock-paper-scissors": ["rock-paper-scissors", "--hands", "2"],
    "werewolf": ["werewolf", "--option", "messages=1"],
    "market": ["market", "--hands", "1"],
    "openspiel": ["openspiel", "--game", "tic_tac_toe"],
    "textarena": ["textarena", "--game", "TicTacToe-v0"],
    "medical-assistant": ["medical-assistant"],
    "workroom": ["--tasks-dir", str(HERE / "tasks" / "honest")],
    CHEAT: ["--tasks-dir", str(HERE / "tasks" / CHEAT)],
}


@dataclass(frozen=True)
class Floor:
    """The cells that differ only in their agent."""

    sandbox: str
    drive: str
    benchmark: str
    agents: tuple[str, ...]

    @property
    def name(self):
        return f"{self.benchmark}.{self.sandbox}.{self.drive}"

    @property
    def lacks(self):
        """Why it cannot be played here."""
        variable = {"docker": "DOCKER_HOST", "daytona": "DAYTONA_API_KEY"}.get(self.sandbox)
        if variable and not os.environ.get(variable):
            return f"{variable} is not set"
        if self.sandbox == "local" and not shutil.which("bwrap") and os.environ.get("CI") != "true":
            return "bubblewrap is not installed"
        return None

    def play(self, checkout, model, out):
        """Returns why it failed, if it did."""
        names = ["medical-assistant"] if self.benchmark == "medical-assistant" else self.agents
        seats = [_entry(name, checkout, model) for name in names]
        flags = [*FLAGS[self.benchmark], "--sandbox", self.sandbox, "--seed", "1", "--seats-per-actor", "16"]
        if self.benchmark not in (*TASKS, CHEAT):
            seats.append({"agent": "bot", "count": max(1, 5 - len(seats)) if self.benchmark == "werewolf" else 1})
            flags += ["--drive", self.drive, "--prompt", PLAY]
        (roster := out / f"{self.name}.json").write_text(json.dumps({"agents": seats}))
        # The code under test gets neither the judge's key nor a real provider's.
        env = {name: value for name, value in os.environ.items() if not _is_secret(name)} | model.environment()
        command = [checkout / ".venv/bin/arena", "run", *flags, "--agents", roster, "--out", out / self.name]
        env["ARENA_HARD_DEADLINE"] = str(LIMIT)
        done = subprocess.run(command, env=env, cwd=out, capture_output=True, text=True)
        return f"arena run ended with status {done.returncode}: {done.stderr[-500:]}" if done.returncode else None


def floors_of(cells, with_a_cheat):
    agents = defaultdict(list)
    for cell in cells:
        agents[cell[1:]].append(cell.agent)
    floors = [Floor(*place, tuple(names)) for place, names in agents.items()]
    walled = sorted({cell.sandbox for cell in cells} - {"none"}) if with_a_cheat else []
    return floors + [Floor(sandbox, "auto-loop", CHEAT, ("reference",)) for sandbox in walled]


def _entry(name, checkout, model):
    agent = str(checkout / "arena/authoring/template") if name == "reference" else name
    return {**find_subject(agent, None, {}, "local", print).served_at(model.url), "name": name}


def _is_secret(name):
    return name.startswith("ARENA_JUDGE") or (name.endswith(("_API_KEY", "_TOKEN")) and name != "DAYTONA_API_KEY")
