"""A guess at what the seat wins from a point in a hand of hold'em. It decides how much noise goes, never the mean."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from arena.services.worlds.casino.chips import CHIP
from arena.services.worlds.casino.house_bot.outlook import Reals, Standing
from arena.services.worlds.casino.house_bot.strategy import FOLDS, RAISES
from arena.services.worlds.casino.poker.flop import FlopPoker

SEAT, HOUSE = 0, 1


class Betting(NamedTuple):
    """Pairs are the seat's and the house's, and money is in hundredths."""

    on_button: bool
    put_in: tuple[int, int]
    board: int = 0
    raises: tuple[tuple[int, int], ...] = ()
    """Who made each bet or raise, and the size of the board then."""
    moves: int = 0
    """On this street."""
    folded: int | None = None

    @classmethod
    def opening(cls, on_button: bool) -> Self:
        blinds = FlopPoker.small_blind, FlopPoker.stake
        return cls(on_button, blinds if on_button else blinds[::-1])

    def after(self, player: int, kind: int, chips: int) -> Self:
        """`chips` is what a call or a raise adds to the pot."""
        if kind == FOLDS:
            return self._replace(folded=player)
        put_in = self.put_in[SEAT] + chips * (player == SEAT), self.put_in[HOUSE] + chips * (player == HOUSE)
        raises = self.raises + ((player, self.board),) * (kind == RAISES)
        return self._replace(put_in=put_in, raises=raises, moves=self.moves + 1)

    @property
    def is_closed(self) -> bool:
        return self.moves > 1 and self.put_in[SEAT] == self.put_in[HOUSE]

    @property
    def is_showdown(self) -> bool:
        return self.is_closed and (self.board == 5 or self.put_in[SEAT] == FlopPoker.buy_in)


class Cases(NamedTuple):
    """Each is worth `plain`, and `scale` times what a network makes of its features."""

    plain: Reals
    scale: Reals
    features: Reals

    @classmethod
    def of(cls, betting: Betting, standing: Standing) -> Self:
        (own, house), count, features = betting.put_in, len(standing.edge), _features(betting, standing)
        if betting.folded is not None:
            return cls(np.full(count, -own if betting.folded == SEAT else house, float), np.zeros(count), features)
        scale = 0 if betting.is_showdown else house + 2 * CHIP
        return cls(house * standing.edge, np.full(count, scale, float), features)

    def worth(self, network: "Network") -> Reals:
        return self.plain + self.scale * network.activations(self.features)[-1][:, 0]


class Network(NamedTuple):
    layers: list[Reals]
    """The last row of each is its bias."""

    @staticmethod
    def file(game: str) -> Path:
        return Path(__file__).with_name(f"{game}-values.json")

    @staticmethod
    @cache
    def of(game: str) -> "Network":
        return Network([np.array(layer) for layer in json.loads(Network.file(game).read_text())])

    def activations(self, features: Reals) -> list[Reals]:
        """The input, each hidden layer, and the output."""
        found = [features]
        for layer in self.layers:
            sums = found[-1] @ layer[:-1] + layer[-1]
            found.append(sums if layer is self.layers[-1] else np.maximum(sums, 0))
        return found


def _features(betting: Betting, standing: Standing) -> Reals:
    (own, house), board = betting.put_in, betting.board
    before = {0: None, 3: 0}.get(board, board - 1)
    public = [
        *(board == size for size in (0, 3, 4, 5)),
        betting.on_button,
        betting.is_closed,
        betting.moves == 0,
        house > own,
        (house - own) / house,
        np.log(house / CHIP) / 2 - 1,
        house / FlopPoker.buy_in,
        *(betting.raises.count((player, size)) / 2 for player in (SEAT, HOUSE) for size in (board, before)),
        *(sum(who == player for who, _ in betting.raises) / 3 for player in (SEAT, HOUSE)),
    ]
    edges = standing.edge, standing.plain_edge
    cards = [*edges, *(((1 + edge) / 2) ** 6 for edge in edges), 2 * standing.spread, 2 * standing.plain_spread]
    cards += [2 * standing.threat, 2 * standing.threat * standing.edge]
    return np.hstack([np.tile(public, (len(standing.edge), 1)), np.column_stack(cards)])
