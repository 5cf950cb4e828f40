"""Where an archive's files go on a file system that may take two names for one, as macOS's does."""

import os
import unicodedata
from collections import defaultdict
from itertools import count
from pathlib import Path


def lower_case_first(name: str) -> str:
    """A key to sort by, so that reward.txt keeps its name and Reward.txt gets another."""
    return name.swapcase()


class Places:
    def __init__(self, folder: Path) -> None:
        self._places: dict[tuple[str, ...], Path] = {(): folder}
        self._alike: defaultdict[tuple[Path, str], list[Path]] = defaultdict(list)

    def of(self, parts: tuple[str, ...]) -> Path:
        """Make each before asking for the next. A name that would land on an earlier one gets `~2`, `~3` and so on."""
        for depth, name in enumerate(parts, 1):
            if parts[:depth] not in self._places:
                folder, stem, suffix = self._places[parts[: depth - 1]], *os.path.splitext(name)
                names = (name if number == 1 else f"{stem}~{number}{suffix}" for number in count(1))
                self._places[parts[:depth]] = next(filter(self._claim, map(folder.joinpath, names)))
        return self._places[parts]

    def _claim(self, path: Path) -> bool:
        alike = self._alike[path.parent, unicodedata.normalize("NFD", path.name.casefold())]
        if alike and os.path.lexists(path) and (path in alike or path.name not in os.listdir(path.parent)):
            return False
        alike.append(path)
        return True
