"""Random moves a CPU second, beside PettingZoo's and TextArena's: `python -m arena.benchmarks.training.steps`."""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import count, islice
from statistics import median
from typing import Any

from arena.services.worlds.casino.tournament import CasinoTournament
from arena.training.make import make_env
from arena.world.base import Setup
from arena.world.chance import Chance
from arena.world.referee import Referee

MOVES, ROUNDS = 3000, 7

Moves = Callable[[], Iterator[None]]
"""Plays for ever, and yields after each move."""


def _aec(env: Any) -> Iterator[None]:
    """The same loop for PettingZoo's own environment and for ours."""
    rng = random.Random(0)
    for seed in count():
        env.reset(seed=None if seed else 0)  # a seed makes PettingZoo's Leduc build its game anew
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0]))
                yield None


def _referee() -> Iterator[None]:
    """The rules alone, which no environment on top of them can outrun."""
    rng = random.Random(0)
    for seed in count():
        referee = Referee(CasinoTournament(Setup(("a", "b"), game="leduc-poker", hands=50), Chance(str(seed))))
        drafts = referee.start()
        while asked := drafts[0].payload["asked"]:
            turn = referee.observe(asked[0])
            drafts = referee.act(asked[0], turn["request_id"], rng.choice(turn["legal_actions"]))
            yield None


def _text_arena() -> Iterator[None]:
    rng, library = random.Random(0), import_module("textarena")
    for seed in count():
        env, done = library.make("KuhnPoker-v0"), False  # its wrapper keeps the last game's text over a reset
        env.reset(num_players=2, seed=seed)
        while not done:
            last = env.get_observation()[1].rpartition("available actions")[2]
            done, _ = env.step(rng.choice([move for move in ("[check]", "[bet]", "[call]", "[fold]") if move in last]))
            yield None


def contenders() -> dict[str, Moves]:
    leduc = partial(make_env, "casino-tournament", game="leduc-poker")
    return {
        "PettingZoo's Leduc, with no text": lambda: _aec(import_module("pettingzoo.classic.leduc_holdem_v4").env()),
        "Leduc, 50 hands an episode, brief prompts": lambda: _aec(leduc(hands=50, style="brief")),
        "Leduc, 50 hands an episode, full prompts": lambda: _aec(leduc(hands=50)),
        "Leduc, 1 hand an episode, brief prompts": lambda: _aec(leduc(hands=1, style="brief")),
        "Leduc, 1 hand an episode, full prompts": lambda: _aec(leduc(hands=1)),
        "Leduc through the referee alone, with no text": _referee,
        "TextArena's Kuhn, with its text": _text_arena,
    }


def rates(moves: int = MOVES, rounds: int = ROUNDS) -> dict[str, float]:
    """Medians of timings that take turns, after one that warms up."""
    playing = {name: start() for name, start in contenders().items()}
    timings: dict[str, list[float]] = {name: [] for name in playing}
    for _ in range(rounds + 1):
        for name, game in playing.items():
            began = time.process_time()
            made = sum(1 for _ in islice(game, moves))
            timings[name].append(made / (time.process_time() - began))
    return {name: median(own[1:]) for name, own in timings.items()}


if __name__ == "__main__":
    found = rates()
    print("| Environment | Moves a CPU second | Ratio |")
    for title, rate in found.items():
        print(f"| {title} | {rate:,.0f} | {rate / next(iter(found.values())):.2f} |")
