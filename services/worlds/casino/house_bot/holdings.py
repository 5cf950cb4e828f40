"""All 1,326 pairs of hole cards at once. A card is its index in `DECK`, and a range is a weight for each holding."""

import json
from collections.abc import Iterable
from functools import cache
from itertools import combinations, combinations_with_replacement
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from arena.services.worlds.casino.cards import DECK
from arena.services.worlds.casino.poker.equity import strength

Whole = NDArray[np.int64]

HOLDINGS = np.array(list(combinations(range(52), 2)), dtype=np.int64)
STRENGTHS = 7463
"""Five cards make one of 7,462 hands, which are numbered from 1."""
PREFLOP_FILE = Path(__file__).with_name("preflop.json")

_RANKS, _SUITS = np.divmod(HOLDINGS, 4)
KIND = np.where(_SUITS[:, 0] == _SUITS[:, 1], _RANKS @ (1, 13), _RANKS @ (13, 1))
"""One of the 169 starting hands that differ by more than their suits."""

_LACKS = (np.arange(52)[:, None, None] != HOLDINGS).all(axis=2).astype(np.int16)
_, _FIRST, _RANK_PAIR = np.unique(_RANKS @ (13, 1), return_index=True, return_inverse=True)
_RANK_PAIRS = _RANKS[_FIRST]
_OF_SUIT = [np.unique(((suit == _SUITS) << _RANKS).sum(axis=1), return_inverse=True) for suit in range(4)]
"""For each suit: the sets of its ranks that can be held, as bits, and which of them each holding has."""


def numbered(cards: Iterable[str]) -> list[int]:
    return [DECK.index(card) for card in cards]


def holding(cards: Iterable[str]) -> int:
    return int(_LACKS[numbered(cards)].sum(axis=0).argmin())


def without(cards: Iterable[int]) -> Whole:
    """1 for the holdings that have none of these cards, and 0 for the rest."""
    return np.asarray(_LACKS[list(cards)].prod(axis=0, dtype=np.int64))


def strengths(boards: Whole) -> NDArray[np.int16]:
    """By board of five cards and holding: the higher, the better, and 0 where the two share a card."""
    keys, unsuited, flushes = _tables()
    ranks, suits = np.divmod(boards, 4)
    found = unsuited[np.searchsorted(keys, _key(np.sort(ranks, axis=1)))].take(_RANK_PAIR, axis=1)
    for suit, (held, which) in enumerate(_OF_SUIT):
        rows = np.flatnonzero((suits == suit).sum(axis=1) >= 3)
        shared = ((suits[rows] == suit) << ranks[rows]).sum(axis=1)
        found[rows] = np.maximum(found[rows], flushes[shared[:, None] | held].take(which, axis=1))
    for cards in boards.T:
        found *= _LACKS[cards]
    return found


@cache
def preflop_equities() -> Whole:
    """In thousandths: the share of the pot that each `KIND` wins against each."""
    return np.array(json.loads(PREFLOP_FILE.read_text()), dtype=np.int64)


def _key(ranks: Whole) -> Whole:
    return ranks @ 13 ** np.arange(4, -1, -1, dtype=np.int64)


@cache
def _tables() -> tuple[Whole, NDArray[np.int16], NDArray[np.int16]]:
    """The keys of all sets of five ranks, their strengths with each two more, and those of one suit's ranks."""
    fives = np.array(list(combinations_with_replacement(range(13), 5)), dtype=np.int64)
    sevens = np.hstack([fives.repeat(len(_RANK_PAIRS), axis=0), np.tile(_RANK_PAIRS, (len(fives), 1))])
    suited = np.arange(1 << 13, dtype=np.int64)
    flushes = np.where(np.bitwise_count(suited) >= 5, strength(suited), 0)
    scale = np.union1d(_unsuited(fives[fives[:, 0] != fives[:, 4]]), flushes)
    unsuited = np.searchsorted(scale, _unsuited(np.sort(sevens, axis=1))).reshape(len(fives), -1)
    return _key(fives), unsuited.astype(np.int16), np.searchsorted(scale, flushes).astype(np.int16)


def _unsuited(ranks: Whole) -> Whole:
    """Equal ranks lie side by side, so dealing the suits in turn keeps the cards apart."""
    return strength(np.bitwise_or.reduce(1 << ranks + 13 * (np.arange(ranks.shape[1]) % 4), axis=1))
