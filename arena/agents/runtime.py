"""The Node or Python that an agent runs on: conda-forge's build, so that it is the same on every host."""

import os
from collections.abc import Sequence
from pathlib import Path

from arena.errors import FloorError


async def install_runtime(specs: Sequence[str], target: Path, seen_as: Path, downloads: Path) -> None:
    """Unpack conda packages into `target`, which the agent will see at `seen_as`. None of their scripts is run."""
    from rattler import Gateway, VirtualPackage, install, solve

    channel = os.environ.get("ARENA_CONDA_CHANNEL") or "conda-forge"
    try:
        packages = await solve(
            [channel], specs, gateway=Gateway(cache_dir=downloads / "index"), virtual_packages=VirtualPackage.detect()
        )
        await install(
            packages,
            target,
            cache_dir=downloads / "packages",
            alternative_target_prefix=seen_as,
            execute_link_scripts=False,
            show_progress=False,
        )
    except Exception as error:  # rattler's errors share no base
        raise FloorError(
            f"{', '.join(specs)} cannot be fetched from {channel}: {error}\n"
            "Check the network, or name a mirror of conda-forge in ARENA_CONDA_CHANNEL"
        ) from None
