"""Prints coverage, false separations, the savings in hands and the demo's winners. It exits with 1 if one is too low.

Run it as `python -m arena.benchmarks.ranking [PART ...]`. The figures do not depend on the hardware, except the demo's.
"""

import sys
from collections.abc import Iterator

from arena.benchmarks.casino import house
from arena.benchmarks.ranking import demo, duplicates
from arena.benchmarks.ranking.coverage import (
    LOOKS,
    Source,
    coverage,
    drawn_from,
    false_separations,
    game_of,
    skills,
    task_coverage,
    winning,
)
from arena.records.job import GameRecord
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.house_bot.catalog import HOUSE_GAMES
from arena.services.worlds.casino.poker.flop import FlopPoker

TOURNAMENTS = 1000
MISTAKES = (0.002, 0.02, 1)
LEAST_COVERAGE, MOST_FALSE = 0.93, 0.05

Lines = Iterator[tuple[str, bool]]
"""Each with whether its figures are good enough."""


def _coverage() -> Lines:
    yield f"Intervals that hold the truth after 5 sets / at every look up to {LOOKS}, of {TOURNAMENTS}:", True
    yield f"| Game | {' | '.join(f'{share:.1%} random moves' for share in MISTAKES)} |", True
    games = [game_of("casino", game.id) for game in GAMES.values() if game.has_decisions]
    games += [game_of("casino", game.id, against="house") for game in GAMES.values() if game.seats == 2]
    for game in games:
        sources = [drawn_from(game, skills(game, share, _rounds(game))) for share in MISTAKES]
        yield _row(f"`{game.name}`{' against the house' * bool(game.house)}", sources)
    sources = [winning(game_of("werewolf", None), chance) for chance in (0.99, 0.9, 0.5)]
    yield _row("A game that is won 99%, 90% and 50% of the time", sources)
    for tasks in (3, 10, 100):
        least = task_coverage(tasks)
        yield f"{tasks} tasks that pass or fail: at least {least:.1%}, at any pass rate", least >= LEAST_COVERAGE


def _separations() -> Lines:
    blackjack, leduc = game_of("casino", "six-deck-blackjack-s17"), game_of("casino", "leduc-poker")
    alone, board = game_of("casino", "leduc-poker", against="house"), game_of("openspiel", "connect_four")
    sources = {
        "blackjack": drawn_from(blackjack, skills(blackjack, 0.02, _rounds(blackjack))),
        "Leduc, head to head": drawn_from(leduc, skills(leduc, 0.02, _rounds(leduc))),
        "Leduc, against the house": drawn_from(alone, skills(alone, 0.02, _rounds(alone))),
        "a game that is won or lost, head to head": winning(board, 0.5),
    }
    for name, source in sources.items():
        share = false_separations(source, TOURNAMENTS, range(2, 11))
        yield f"Of eight equal agents at {name}, a pair is ever separated in {share:.1%}", share <= MOST_FALSE


def _duplicates() -> Lines:
    for game, sets in (("six-deck-blackjack-s17", 2000), ("heads-up-no-limit-holdem", 2500)):
        yield f"{game}, on duplicate deals: {duplicates.saving(game, sets, hands=2):.1f} times fewer hands", True


def _house() -> Lines:
    for name, game in HOUSE_GAMES.items():
        found, least = house.measure(name), house.SMALL_GOAL if game.has_exact_skill else house.HOLDEM_GOAL
        luck = f"{found.luck_in_errors:+.1f} standard errors" if found.hands else f"{found.luck:.0e}"
        line = f"{name}, against the house: {found.saving:.1f} times fewer hands, with a mean luck of {luck}"
        yield line, found.unbiased and found.saving >= least


def _demo() -> Lines:
    ranked, richest = (
        sum(s.startswith("bot-optimal") for s in seats) for seats in zip(*demo.winners(range(20)), strict=True)
    )
    yield (
        f"In the demo an `optimal` bot is first on {ranked} seeds of 20, and has most chips on {richest}",
        ranked >= 19,
    )


def _rounds(game: GameRecord) -> int:
    if not isinstance(played := GAMES[str(game.name)], FlopPoker):
        return 20_000
    return 2000 if played.seats == 2 else 1000


def _row(title: str, sources: list[Source]) -> tuple[str, bool]:
    found = [coverage(source, TOURNAMENTS) for source in sources]
    cells = " | ".join(f"{usual:.1%} / {always:.1%}" for usual, always in found)
    return f"| {title} | {cells} |", min(map(min, found)) >= LEAST_COVERAGE


PARTS = {"coverage": _coverage, "separations": _separations, "duplicates": _duplicates, "house": _house, "demo": _demo}


def main() -> None:
    if stray := [name for name in sys.argv[1:] if name not in PARTS]:
        sys.exit(f"there is no part '{stray[0]}'; choose from: {', '.join(PARTS)}")
    failed = False
    for name in sys.argv[1:] or PARTS:
        for line, is_good in PARTS[name]():
            print(line + "  (not good enough)" * (not is_good), flush=True)
            failed |= not is_good
    sys.exit(failed)


if __name__ == "__main__":
    main()
