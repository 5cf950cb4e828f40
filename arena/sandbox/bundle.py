"""Sandboxes' specs with the files that they name, for a node that shares no disk with this one."""

import io
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self

from arena.errors import FloorError
from arena.sandbox.places import Places
from arena.sandbox.spec import SandboxSpec


@dataclass(frozen=True)
class Bundle:
    specs: Sequence[SandboxSpec]
    paths: list[Path]
    archive: bytes = field(repr=False)

    @classmethod
    def of(cls, specs: Sequence[SandboxSpec]) -> Self:
        named = (
            path for spec in specs for path in (spec.agent_folder, spec.image, *spec.commands.values(), *spec.files)
        )
        paths = list(dict.fromkeys(path for path in named if isinstance(path, Path)))
        with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as packing:
            for number, path in enumerate(paths):
                try:
                    packing.add(path.resolve(), f"{number}/{path.name}")
                except OSError as error:
                    raise FloorError(f"{path} cannot be sent to the cluster's nodes: {error.strerror}") from None
        return cls(specs, paths, archive.getvalue())

    def unpack(self, folder: Path) -> list[SandboxSpec]:
        """The specs as they are on this node."""
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extraction_filter = lambda member, _: member  # it is our own, and its links must stay as they are
            archive.extractall(folder, _kept_apart(archive, folder))
        moved = {path: folder / str(number) / path.name for number, path in enumerate(self.paths)}
        return [
            replace(
                spec,
                agent_folder=spec.agent_folder and moved[spec.agent_folder],
                image=moved[spec.image] if isinstance(spec.image, Path) else spec.image,
                commands={name: moved[script] for name, script in spec.commands.items()},
                files=[moved[path] for path in spec.files],
            )
            for spec in self.specs
        ]


def _kept_apart(archive: tarfile.TarFile, folder: Path) -> Iterator[tarfile.TarInfo]:
    """An agent needs its files under their own names, so none may be renamed."""
    places = Places(folder)
    for member in archive:
        parts = PurePosixPath(member.name).parts
        if places.of(parts) != folder.joinpath(*parts):
            name = "/".join(parts[1:])
            raise FloorError(f"a node's file system cannot tell {name} from another name in its folder; rename one")
        yield member
