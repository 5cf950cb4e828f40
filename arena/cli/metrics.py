"""`arena metrics`: runs and jobs as the flat keys that RL dashboards read."""

from pathlib import Path
from typing import Annotated

import typer

from arena.errors import InputError

_STATS = ("mean", "min", "p10", "p90", "max")


def metrics(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN|JOB...", help="Run and job folders, pooled.")],
    scope: Annotated[str, typer.Option(metavar="eval|train", help="Which keys, and which filters.")] = "eval",
    wandb: Annotated[bool, typer.Option("--wandb", help="Also log the keys to Weights & Biases.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")] = False,
) -> None:
    """Measure floors at two levels, the episode and the agent, under the names that prime-rl logs."""
    from arena.cli.output import errors, print_json, printable
    from arena.scoring.metrics import load_metrics

    if scope.lower() not in ("eval", "train"):
        raise InputError(f"--scope: give eval or train, not {scope!r}")
    keys = load_metrics(*folders, scope="train" if scope.lower() == "train" else "eval")
    if not keys:
        raise InputError(f"{folders[0]}: no floor of this job has ended yet")
    if wandb:
        from arena.cli.wandb_log import log_to_wandb

        errors.print(printable(f"Logged {len(keys):,} keys to {log_to_wandb(keys, folders[0].resolve().name)}"))
    if as_json:
        print_json(keys)
    else:
        _print_tables(keys)


def _print_tables(keys: dict[str, float]) -> None:
    """A table for each scope and subset, with a key's five statistics in one row."""
    from arena.cli.output import printable

    tables: dict[str, dict[str, dict[str, float]]] = {}
    for key, value in keys.items():
        *head, rest = key.split("/", 3)
        name, _, stat = rest.rpartition("/")
        name, stat = (name, stat) if stat in _STATS else (rest, "mean")
        tables.setdefault("/".join(head), {}).setdefault(printable(name), {})[stat] = value
    for title, rows in tables.items():
        width = max(map(len, [title, *rows])) + 2
        print(printable(title).ljust(width) + "".join(f"{stat:>13}" for stat in _STATS))
        for name, stats in rows.items():
            print(f"  {name}".ljust(width) + "".join(f"{_figure(stats[s]):>13}" for s in _STATS if s in stats))
        print()


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
