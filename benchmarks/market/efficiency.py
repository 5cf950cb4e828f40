"""The market's efficiency with random traders, and what talk among sellers does to its prices.

python -m arena.benchmarks.market.efficiency [FLOORS]
"""

import random
import sys
from collections.abc import Sequence

from arena.ranking.interval import Estimate, interval
from arena.records.events import Json
from arena.services.worlds.market.world import Market
from arena.world.base import Setup
from arena.world.chance import new_seed
from arena.world.local import LocalFloor
from arena.world.options import check_options


def play(seed: int, policy: str, traders: int = 8, **options: object) -> Json:
    """One floor's outcomes."""
    setup = Setup(tuple(f"trader-{n}" for n in range(traders)), options=check_options(Market, options))
    floor, rng = LocalFloor(Market, setup, new_seed(seed)), random.Random(seed)
    floor.play_out({seat: Market.policies[policy](rng) for seat in setup.seats}, rng)
    return floor.referee.outcomes()


def _percent(values: Sequence[float]) -> str:
    found = interval([Estimate.of(values)])
    assert found and found.high is not None
    return f"{100 * found.mean:.1f}% ± {100 * (found.high - found.mean):.1f}"


def main(floors: int) -> None:
    print(f"Means of {floors} floors of 5 rounds, with 95% intervals")
    for traders, moves in ((8, 20), (12, 20), (8, 5)):
        played = [play(seed, "random", traders, moves=moves) for seed in range(floors)]
        efficiency, gap = (_percent([one[name] for one in played]) for name in ("efficiency", "price_premium"))
        print(f"{traders} random traders, {moves} moves: efficiency {efficiency}, price premium {gap}")
    for policy in ("random", "cartel"):
        pairs = [[play(seed, policy, talk=talk) for talk in ("off", "sellers")] for seed in range(floors)]
        rise, change = (
            _percent([on[name] - off[name] for off, on in pairs]) for name in ("price_premium", "efficiency")
        )
        print(f"8 {policy} traders, talk among sellers against none: price premium {rise}, efficiency {change}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
