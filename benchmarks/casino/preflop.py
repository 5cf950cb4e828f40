"""Writes the equities of the 169 starting hands against each other, which the house bot plays by.

    python -m arena.benchmarks.casino.preflop

The file is frozen with the bot, so write it again only for a new version.
"""

import json

import numpy as np

from arena.services.worlds.casino.house_bot.holdings import HOLDINGS, KIND, PREFLOP_FILE, strengths, without
from arena.services.worlds.casino.poker.equity import sample

BATCHES, BOARDS = 40, 1000


def main() -> None:
    rng, kinds = np.random.default_rng(0), KIND.max() + 1
    won, played = np.zeros((2, kinds, kinds))
    for _ in range(BATCHES):
        found = strengths(sample(np.arange(52), 5, BOARDS, rng))
        for kind in range(kinds):
            own = rng.choice(np.flatnonzero(kind == KIND))
            rows, rivals = found[found[:, own] > 0], without(HOLDINGS[own])
            possible = rows > 0
            won[kind] += np.bincount(KIND, rivals * (np.sign(rows[:, own, None] - rows) * possible).sum(axis=0))
            played[kind] += np.bincount(KIND, rivals * possible.sum(axis=0))
    equities = np.rint(500 + 500 * (won - won.T) / (played + played.T)).astype(int)
    lines = (json.dumps(row, separators=(",", ":")) for row in equities.tolist())
    PREFLOP_FILE.write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
