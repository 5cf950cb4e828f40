"""Fits the worths that take the luck out of hold'em against the house bot, and writes them beside the bot.

    python -m arena.benchmarks.casino.house_values GAME

A point in a hand is worth the hand's result, less the corrections that come after it. Better worths make those targets
less noisy, so the fit is repeated. It plays on seeds of its own, and takes about ten minutes.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from arena.benchmarks.casino.house_hands import HERO, Watched, hands
from arena.services.worlds.casino.house_bot.aivat import Appraisal
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.house_bot.outlook import Reals
from arena.services.worlds.casino.house_bot.values import Network
from arena.services.worlds.casino.simulation import player

HANDS = {"heads-up-limit-holdem": 6_000, "heads-up-no-limit-holdem": 16_000}
PLAYERS = {"optimal": 0.8, "reckless": 0.1, "cautious": 0.1}
"""The share of the hands that each bot plays."""
MISTAKES = 0.05
HIDDEN = (32, 16)
FITS, STEPS, BATCH = 4, 5000, 256
RATE, DECAY = 0.004, 0.15


def appraisals(game_id: str) -> Iterator[Appraisal]:
    game = Watched(HOUSE_GAMES[game_id])
    for policy, share in PLAYERS.items():
        played = hands(game, player(policy, MISTAKES), f"values {policy}", appraising=False)
        for round, _ in islice(played, int(share * HANDS[game_id])):
            yield game.hand.appraisal(round.hole_cards[HERO])


def fit(played: Sequence[Appraisal]) -> Network:
    rng = np.random.default_rng(0)
    sizes = played[0].events[0].cases.features.shape[1], *HIDDEN, 1
    network = Network([rng.normal(0, inputs**-0.5, (inputs + 1, outputs)) for inputs, outputs in pairwise(sizes)])
    network.layers[-1][:] = 0
    for _ in range(FITS):
        features, targets, scales = map(np.array, zip(*_examples(played, network), strict=True))
        _descend(network, features, targets, scales / scales.sum(), rng)
    return network


def _examples(played: Sequence[Appraisal], network: Network) -> Iterator[tuple[Reals, float, float]]:
    for hand in played:
        worth = hand.result
        for event in reversed(hand.events):
            plain, scale, features = (column[event.happened] for column in event.cases)
            if scale:
                yield features, (worth - plain) / scale, scale
            worth -= event.correction(network)


def _descend(network: Network, features: Reals, targets: Reals, chances: Reals, rng: np.random.Generator) -> None:
    """AdamW on the squared error. Large pots matter most, so they are drawn more often."""
    means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    for step, rows in enumerate(rng.choice(len(targets), (STEPS, BATCH), p=chances)):
        *inputs, output = network.activations(features[rows])
        error, rate = (output - targets[rows, None]) / BATCH, RATE * min(step / 200, 1 - step / STEPS)
        for layer, fed, mean, square in reversed(list(zip(network.layers, inputs, means, squares, strict=True))):
            slope = np.vstack([fed.T @ error, error.sum(axis=0)])
            error = error @ layer[:-1].T * (fed > 0)
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + DECAY * layer)


def write(game_id: str, network: Network) -> None:
    layers = (json.dumps(layer.round(3).tolist(), separators=(",", ":")) for layer in network.layers)
    Network.file(game_id).write_text("[\n" + ",\n".join(layers) + "\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=HANDS)
    game_id = parser.parse_args().game
    write(game_id, fit(list(appraisals(game_id))))


if __name__ == "__main__":
    main()
