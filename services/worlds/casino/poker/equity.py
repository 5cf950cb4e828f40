"""Ranks many poker hands at once. A set of cards is an integer with one bit a card, 13 to a suit."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import combinations, combinations_with_replacement, permutations

import numpy as np
from numpy.typing import NDArray

from arena.services.worlds.casino.cards import DECK, SUITS, rank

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
_AS_PAIRS = _SIZE[_TOP[2]] << 26 | _TOP[2] << 13
_KICKERS_AT = 5 - 2 * _SIZE[_TOP[2]] << 13 | _TOP[2]
"""By the paired ranks: the row of `_TOP` that fills the hand, and the pairs that it must leave out."""
_RANK, _SUIT_BIT = np.arange(52) % 13, 1 << np.arange(52) // 13
_DECK_BITS, _FIVE_ONES = np.array(list(_BIT.values()), dtype=np.int64), np.ones(5, dtype=np.int64)


def bits(cards: Iterable[str]) -> Cards:
    return np.array([_BIT[card] for card in cards], dtype=np.int64)


def unseen(seen: Iterable[str]) -> Cards:
    return np.extract(_DECK_BITS & sum(map(_BIT.__getitem__, set(seen))) == 0, _DECK_BITS)


def sample(deck: Cards, cards: int, rows: int, rng: np.random.Generator) -> Cards:
    """Rows of different cards, each row as likely as any other."""
    return rng.permuted(np.broadcast_to(deck, (rows, len(deck))), axis=1)[:, :cards]


def strength(hands: Cards) -> Cards:
    """Of the best five among five to seven cards: the higher, the better."""
    a, b, c, d = (hands >> shift & _ONE_SUIT for shift in (0, 13, 26, 39))
    both_ab, any_ab, both_cd, any_cd = a & b, a | b, c & d, c | d
    held, two = any_ab | any_cd, both_ab | both_cd | any_ab & any_cd
    best = np.asarray(_AS_PAIRS.take(two) | _TOP.take(_KICKERS_AT.take(two) ^ held))
    three = np.asarray(both_ab & any_cd | both_cd & any_ab)
    if len(rare := np.flatnonzero(three)):
        best.put(rare, _with_three(*(np.take(ranks, rare) for ranks in (held, two, three, both_ab & both_cd))))
    flush = _AS_FLUSH.take(a) | _AS_FLUSH.take(b) | _AS_FLUSH.take(c) | _AS_FLUSH.take(d)
    strongest: Cards = np.maximum(np.maximum(best, _AS_STRAIGHT.take(held)), flush)
    return strongest


def _with_three(held: Cards, two: Cards, three: Cards, four: Cards) -> Cards:
    """From the ranks of which a hand has at least one, two, three and four."""
    three = _TOP[1][three]
    best = np.where(two != three, _FULL_HOUSE | _TOP[1][two ^ three], _TRIPS | _TOP[2][held ^ three]) | three << 13
    strongest: Cards = np.where(four > 0, _QUADS | four << 13 | _TOP[1][held ^ four], best)
    return strongest


def showdown(holes: Cards, boards: Cards) -> Cards:
    """Strengths by player and board. `holes` is players x (1 or boards) x cards, and `boards` is boards x 5."""
    if holes.shape[-1] == 2:
        return strength(holes[..., 0] | holes[..., 1] | boards @ _FIVE_ONES)
    # Omaha takes exactly two cards of the player's and three of the board's: 60 hands, so they are looked up.
    two_ranks, two_suit, two_bits = _subsets(holes, 2)
    three_ranks, three_suit, three_bits = _subsets(boards, 3)
    best: Cards = _unsuited_fives().take(13**3 * two_ranks[:, None] + three_ranks[:, None]).max(axis=(0, 1))
    player, board = np.nonzero(np.bitwise_or.reduce(two_suit) & np.bitwise_or.reduce(three_suit))
    own = (slice(None), None, player, board % holes.shape[1])
    flushes = np.where(two_suit[own] & three_suit[:, board], two_bits[own] | three_bits[:, board], 0)
    best[player, board] = np.maximum(best[player, board], _AS_FLUSH.take(flushes).max(axis=(0, 1)))
    return best


def _subsets(cards: Cards, size: int) -> tuple[Cards, Cards, Cards]:
    """By choice of `size` cards, first: their ranks in base 13, their suit's bit if they share one, and rank bits."""
    numbers = np.bitwise_count(np.moveaxis(cards, -1, 0) - 1, order="C")
    ranks, ways = _RANK.take(numbers), choices(len(numbers), size).T
    return (
        reduce(lambda higher, lower: 13 * higher + lower, ranks[ways]),
        reduce(np.bitwise_and, _SUIT_BIT.take(numbers)[ways]),
        reduce(np.bitwise_or, (1 << ranks)[ways]),
    )


@cache
def choices(count: int, size: int) -> Cards:
    """Each way to choose `size` places out of `count`, as a row."""
    return np.array(list(combinations(range(count), size)), dtype=np.int64)


@cache
def _unsuited_fives() -> Cards:
    """The strength of two ranks and three more, each in base 13, when they make no flush."""
    hands = np.array(list(combinations_with_replacement(range(13), 5)))
    # Equal ranks lie side by side, so dealing the suits in turn keeps the cards apart.
    strengths = strength((1 << hands + 13 * (np.arange(5) % 4)).sum(axis=1))
    table = np.zeros(13**5, dtype=np.int64)
    for order in permutations(range(5)):
        table[hands[:, order] @ 13 ** np.arange(5)] = strengths
    return table.reshape(13**2, 13**3)


def shares(strengths: Cards) -> NDArray[np.float64]:
    """Each player's average share of a pot that all of them play for."""
    wins = strengths == strengths.max(axis=0)
    return np.asarray((wins / wins.sum(axis=0)).mean(axis=1))


def complete(board: Sequence[str], rest: Cards) -> Cards:
    """The board, followed by each row of `rest`."""
    boards = np.empty((len(rest), 5), dtype=np.int64)
    boards[:, : len(board)], boards[:, len(board) :] = bits(board), rest
    return boards


def equity_against_any(hole: Sequence[str], board: Sequence[str], rivals: int, rows: int, seed: int) -> float:
    """A hand's share of the pot against unknown hands, by sampling."""
    missing, held = 5 - len(board), len(hole)
    drawn = sample(unseen([*hole, *board]), missing + rivals * held, rows, np.random.default_rng(seed))
    holes = np.empty((1 + rivals, rows, held), dtype=np.int64)
    holes[0], holes[1:] = bits(hole), drawn[:, missing:].reshape(rows, rivals, held).swapaxes(0, 1)
    return float(shares(showdown(holes, complete(board, drawn[:, :missing])))[0])
