"""A value with the files that it names, for a node that shares no disk with this one."""

import io
import pickle
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar, cast

from arena.errors import FloorError
from arena.sandbox.places import Places
from arena.sandbox.spec import SandboxSpec

T = TypeVar("T")


@dataclass(frozen=True)
class Bundle(Generic[T]):
    pickled: bytes = field(repr=False)
    archive: bytes = field(repr=False)

    @staticmethod
    def of(specs: Sequence[SandboxSpec]) -> "Bundle[Sequence[SandboxSpec]]":
        named = (
            path for spec in specs for path in (spec.agent_folder, spec.image, *spec.commands.values(), *spec.files)
        )
        return Bundle.pack(specs, [path for path in named if isinstance(path, Path)])

    @classmethod
    def pack(cls, value: T, sent: Iterable[Path]) -> "Bundle[T]":
        """Each path in the value that is one of `sent`, or lies in one, will name the node's copy."""
        packer = _Packer(pickled := io.BytesIO(), sent)
        packer.dump(value)
        with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as packing:
            for path, number in packer.roots.items():
                try:
                    packing.add(path.resolve(), f"{number}/{path.name}")
                except OSError as error:
                    raise FloorError(f"{path} cannot be sent to the cluster's nodes: {error.strerror}") from None
        return cls(pickled.getvalue(), archive.getvalue())

    def unpack(self, folder: Path) -> T:
        """The value as it is on this node."""
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extraction_filter = lambda member, _: member  # it is our own, and its links must stay as they are
            archive.extractall(folder, _kept_apart(archive, folder))

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, name: str) -> Path:
                return folder / name

        return cast(T, Unpacker(io.BytesIO(self.pickled)).load())


class _Packer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, sent: Iterable[Path]) -> None:
        super().__init__(file)
        self.roots = {path: number for number, path in enumerate(dict.fromkeys(sent))}

    def persistent_id(self, path: object) -> str | None:
        if not isinstance(path, Path):
            return None
        if (root := next((root for root in (path, *path.parents) if root in self.roots), None)) is None:
            return None
        if path.exists() and path.resolve() != root.resolve() / path.relative_to(root):  # a link may not hold there
            self.roots[root := path] = len(self.roots)
        return str(Path(str(self.roots[root]), root.name, path.relative_to(root)))


def _kept_apart(archive: tarfile.TarFile, folder: Path) -> Iterator[tarfile.TarInfo]:
    """An agent needs its files under their own names, so none may be renamed."""
    places = Places(folder)
    for member in archive:
        parts = PurePosixPath(member.name).parts
        if places.of(parts) != folder.joinpath(*parts):
            name = "/".join(parts[1:])
            raise FloorError(f"a node's file system cannot tell {name} from another name in its folder; rename one")
        yield member
