"""Which service a floor plays: a world inside the service actor, or an outside program."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from arena.config.environment import ServiceEntry, load_environment
from arena.config.floor import FloorConfig
from arena.errors import InputError, suggest

_OUTSIDE_ONLY = ("service", "service_env", "standings_path", "events_path")


@dataclass(frozen=True)
class OutsidePlan:
    name: str
    folder: Path
    services: list[ServiceEntry]
    """All are started, since one may need another."""
    played: ServiceEntry
    ready_timeout: float
    env: dict[str, str] = field(repr=False)


def refuse_outside_flags(config: FloorConfig, world: str) -> None:
    for name in _OUTSIDE_ONLY:
        if getattr(config, name) != FloorConfig.model_fields[name].default:
            raise InputError(
                f"--{name.replace('_', '-')} is for an outside service (--environment-manifest); {world} runs inside "
                "arena, and is set up with --game, --hands, --bankroll and --seed"
            )


def plan_outside(config: FloorConfig, reference: Path) -> OutsidePlan:
    if config.benchmark:
        raise InputError(f"give either a benchmark ({config.benchmark}) or --environment-manifest, not both")
    if config.hands:
        raise InputError("--hands: an outside service counts its own rounds; set its variable with --service-env")
    path = _locate(reference)
    manifest = load_environment(path)
    if manifest.owns_lifecycle:
        raise InputError(
            f"{path}: its image starts its services, and no image is run under --sandbox {config.sandbox}; "
            "set owns_lifecycle = false and add [[environment.services]] with a name, command and port"
        )
    services = {service.name: service for service in manifest.services}
    if config.service is None and len(manifest.services) > 1:
        raise InputError(f"{path} has several services; say which is played with --service: {', '.join(services)}")
    if config.service is not None and config.service not in services:
        raise InputError(f"--service: {path} has no service '{config.service}'; {suggest(config.service, services)}")
    env = {}
    if config.game is not None:
        if manifest.task_selection.mechanism != "env_var":
            raise InputError(f'--game: {path} selects its task by image; set task_selection.mechanism = "env_var"')
        env[manifest.task_selection.key] = config.game
    env |= {name: os.environ[name] for name in manifest.forward_env.keys if name in os.environ}
    played = services[config.service] if config.service else manifest.services[0]
    timeout = manifest.readiness.timeout_sec
    return OutsidePlan(
        manifest.name, path.absolute().parent, manifest.services, played, timeout, env | config.service_env
    )


def _locate(reference: Path) -> Path:
    if reference.is_dir():
        return reference / "environment.toml"
    if "@" in reference.name and not reference.exists():
        if not (registry := os.environ.get("BENCHFLOW_ENV_REGISTRY")):
            raise InputError(f"--environment-manifest {reference}: no such file, and BENCHFLOW_ENV_REGISTRY is not set")
        return Path(registry) / f"{reference}.toml"
    return reference
