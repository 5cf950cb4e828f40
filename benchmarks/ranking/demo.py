"""Who comes first in `make demo`, on real floors."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.actors.cluster.connect import Runtime
from arena.api import run_floor
from arena.config.floor import FloorConfig


def winners(seeds: range) -> Iterator[tuple[str, str]]:
    """For each seed, the seat that is ranked first and the one with the most chips."""
    with Runtime(), TemporaryDirectory() as folder:
        for seed in seeds:
            floor = run_floor(FloorConfig(seed=seed, out=Path(folder, str(seed)))).floor
            assert floor.ranking
            yield floor.ranking[0], max(floor.standings, key=floor.standings.__getitem__)
