"""The Node or Python that an agent runs on: conda-forge's build, so that it is the same on every host."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.errors import FloorError
from arena.sandbox.cache import cache_folder

FETCH_LIMIT = 1800


class Platform(NamedTuple):
    machine: str
    """As `uname -m` prints it."""
    glibc: str


async def install_runtime(specs: Sequence[str], target: Path, seen_as: Path, platform: Platform | None = None) -> None:
    """Unpack conda packages into `target`, which the agent will see at `seen_as`. None of their scripts is run.

    They are for an image's `platform`, or else for this host.
    """
    from rattler import (
        BuildString,
        Gateway,
        GenericVirtualPackage,
        PackageName,
        Subdir,
        Version,
        VirtualPackage,
        install,
        solve,
    )

    channel = os.environ.get("ARENA_CONDA_CHANNEL") or "conda-forge"
    downloads = cache_folder() / "conda"
    try:
        subdir, system = Subdir.current(), [package.into_generic() for package in VirtualPackage.detect()]
        if platform:
            subdir = Subdir(f"linux-{platform.machine.replace('x86_64', '64')}")
            build = BuildString("0")
            versions = {"__unix": "0", "__linux": "5", "__glibc": platform.glibc}
            system = [GenericVirtualPackage(PackageName(name), Version(v), build) for name, v in versions.items()]
        gateway = Gateway(cache_dir=downloads / "index")
        async with asyncio.timeout(FETCH_LIMIT):
            packages = await solve([channel], specs, gateway, [subdir, "noarch"], virtual_packages=system)
            await install(
                packages,
                target,
                cache_dir=downloads / "packages",
                platform=subdir,
                alternative_target_prefix=seen_as,
                execute_link_scripts=False,
                show_progress=False,
            )
    except Exception as error:  # rattler's errors share no base
        raise FloorError(
            f"{', '.join(specs)} cannot be fetched from {channel}: {str(error) or 'it took too long'}\n"
            "Check the network, or name a mirror of conda-forge in ARENA_CONDA_CHANNEL"
        ) from None
