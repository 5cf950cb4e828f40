"""Ranks many poker hands at once. A set of cards is an integer with one bit a card, 13 to a suit."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from arena.services.casino.cards import DECK, SUITS, rank

Cards = NDArray[np.int64]

_BIT = {card: 1 << (13 * SUITS.index(card[1]) + rank(card) - 2) for card in DECK}
_ONE_SUIT = (1 << 13) - 1
_TRIPS, _STRAIGHT, _FLUSH, _FULL_HOUSE, _QUADS, _STRAIGHT_FLUSH = (category << 26 for category in range(3, 9))


def _build_tables() -> tuple[Cards, Cards, Cards, Cards]:
    """For each set of ranks: its size, its k highest, and its worth as a straight and as a flush."""
    sets = np.arange(1 << 13, dtype=np.int64)
    size = np.bitwise_count(sets).astype(np.int64)
    highest = (1 << np.frexp(sets)[1].astype(np.int64)) >> 1
    top = [np.zeros_like(sets)]
    for _ in range(5):
        top.append(top[-1] | highest[sets ^ top[-1]])
    run = np.zeros_like(sets)
    for height, needed in enumerate([0b1_0000_0000_1111, *(0b11111 << low for low in range(9))], 1):
        run[sets & needed == needed] = height
    flush = np.where(size < 5, 0, np.where(run > 0, _STRAIGHT_FLUSH | run, _FLUSH | top[5]))
    return size, np.array(top), np.where(run > 0, _STRAIGHT | run, 0), flush


_SIZE, _TOP, _AS_STRAIGHT, _AS_FLUSH = _build_tables()


def bits(cards: Iterable[str]) -> Cards:
    return np.array([_BIT[card] for card in cards], dtype=np.int64)


def unseen(seen: Iterable[str]) -> Cards:
    gone = set(seen)
    return bits(card for card in DECK if card not in gone)


def sample(deck: Cards, cards: int, rows: int, rng: np.random.Generator) -> Cards:
    """Rows of different cards, each row as likely as any other."""
    return rng.permuted(np.broadcast_to(deck, (rows, len(deck))), axis=1)[:, :cards]


def strength(hands: Cards) -> Cards:
    """Of the best five among five to seven cards: the higher, the better."""
    a, b, c, d = (hands >> shift & _ONE_SUIT for shift in (0, 13, 26, 39))
    held, four = a | b | c | d, a & b & c & d
    two = a & b | c & d | (a | b) & (c | d)
    three = _TOP[1][a & b & (c | d) | c & d & (a | b)]
    pairs = _TOP[2][two]
    best = _SIZE[pairs] << 26 | pairs << 13 | _TOP[5 - 2 * _SIZE[pairs], held ^ pairs]
    with_three = np.where(two != three, _FULL_HOUSE | _TOP[1][two ^ three], _TRIPS | _TOP[2][held ^ three])
    best = np.where(three > 0, with_three | three << 13, best)
    best = np.where(four > 0, _QUADS | four << 13 | _TOP[1][held ^ four], best)
    flush = _AS_FLUSH[a] | _AS_FLUSH[b] | _AS_FLUSH[c] | _AS_FLUSH[d]
    return np.maximum(np.maximum(best, _AS_STRAIGHT[held]), flush)


def showdown(holes: Cards, boards: Cards) -> Cards:
    """Strengths by player and board. `holes` is players x (1 or boards) x cards, and `boards` is boards x 5."""
    if holes.shape[-1] == 2:
        return strength(holes.sum(axis=-1) | boards.sum(axis=-1))
    # Omaha takes exactly two cards of the player's and three of the board's.
    twos = holes[..., list(combinations(range(4), 2))].sum(axis=-1)
    threes = boards[..., list(combinations(range(5), 3))].sum(axis=-1)
    return np.array([strength(own[:, :, None] | threes[:, None, :]).max(axis=(1, 2)) for own in twos])


def shares(strengths: Cards) -> NDArray[np.float64]:
    """Each player's average share of a pot that all of them play for."""
    wins = strengths == strengths.max(axis=0)
    return np.asarray((wins / wins.sum(axis=0)).mean(axis=1))


def complete(board: Sequence[str], rest: Cards) -> Cards:
    """The board, followed by each row of `rest`."""
    return np.hstack([np.broadcast_to(bits(board), (len(rest), len(board))), rest])


def equity_against_any(hole: Sequence[str], board: Sequence[str], rivals: int, rows: int, seed: int) -> float:
    """A hand's share of the pot against unknown hands, by sampling."""
    missing, held = 5 - len(board), len(hole)
    drawn = sample(unseen([*hole, *board]), missing + rivals * held, rows, np.random.default_rng(seed))
    theirs = drawn[:, missing:].reshape(rows, rivals, held).swapaxes(0, 1)
    holes = np.concatenate([np.broadcast_to(bits(hole), (1, rows, held)), theirs])
    return float(shares(showdown(holes, complete(board, drawn[:, :missing])))[0])
