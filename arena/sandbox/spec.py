"""What a sandbox is asked to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

IMAGE_WORKDIR = "."
"""As a `workdir`: the image's own, if it has one."""


@dataclass(frozen=True)
class Recipe:
    """How an agent is installed."""

    agent: str
    key: str
    """A file name, which changes whenever the install would."""
    command: str
    runtime: Sequence[str]
    timeout: float


@dataclass(frozen=True)
class SandboxSpec:
    name: str
    commands: Mapping[str, Path] = field(default_factory=dict)
    """Python scripts to put on PATH."""
    programs: Sequence[str] = ()
    """Programs of the host, or of the image, that must work inside."""
    agent_folder: Path | None = None
    files: Sequence[Path] = ()
    """Copied into its working folder."""
    recipe: Recipe | None = None
    network: bool = False
    workdir: str | None = None
    """An absolute path or `IMAGE_WORKDIR`, in place of /work/<name>."""
    role: Literal["seat", "install", "service"] = "seat"
    """Only a seat is kept from being root, and from changing its install."""
    hidden: Sequence[Path] = ()
    """Host paths that must not show, even if they lie in a system folder."""

    # Back ends that do not run images pass over the rest.
    image: str | Path | None = None
    """A name, or a folder with a Dockerfile. None is the image that arena ships."""
    build_timeout: float = 1800
    cpus: float | None = None
    memory_mb: int | None = None
    boot_env: Mapping[str, str] | None = field(default=None, repr=False)
    """For a service that its image's own entrypoint starts: its variables."""
