"""Sends metrics to Weights & Biases, and nothing else about the machine."""

import os
import sys
from collections import defaultdict
from contextlib import redirect_stdout

from arena.errors import FloorError, InputError
from arena.scoring.metrics import EPISODE_KEYS

PATIENCE = 60


def log_to_wandb(keys: dict[str, float], name: str) -> str:
    """Returns the run's address, or its folder when offline. W&B's own variables choose the project and the mode."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    try:
        import wandb
    except ImportError:
        raise InputError("--wandb needs its extra: pip install 'arena-floor[wandb]'") from None
    try:
        with redirect_stdout(sys.stderr):
            settings = wandb.Settings(
                silent=True,
                console="off",
                disable_git=True,
                save_code=False,
                x_disable_meta=True,
                x_disable_stats=True,
                x_disable_machine_info=True,
                x_save_requirements=False,
                init_timeout=PATIENCE,
                login_timeout=PATIENCE,
                finish_timeout=PATIENCE,
                finish_timeout_raises=True,
            )
            project, name = os.environ.get("WANDB_PROJECT") or "arena", os.environ.get("WANDB_NAME") or name
            with wandb.init(project=project, name=name, settings=settings) as run:
                panels = {
                    f"agents/{agent}": wandb.plot.bar(
                        wandb.Table(columns=["key", "value"], data=rows), "key", "value", title=agent
                    )
                    for agent, rows in _headlines(keys).items()
                }
                run.log({**keys, **panels})
                return os.path.dirname(run.dir) if run.offline or not run.url else run.url
    except (wandb.errors.UsageError, ValueError) as error:
        raise InputError(f"--wandb: {error}\nRun `wandb login`, or set WANDB_MODE=offline.") from None
    except (wandb.errors.Error, OSError) as error:
        raise FloorError(f"--wandb: {error}\nWith WANDB_MODE=offline, `wandb sync` can send it later.") from None


def _headlines(keys: dict[str, float]) -> dict[str, list[list[str | float]]]:
    """What each agent's panel shows: its scores."""
    rows: defaultdict[str, list[list[str | float]]] = defaultdict(list)
    for key, value in keys.items():
        _, env, subset, agent, rest = key.split("/", 4)
        if agent not in EPISODE_KEYS and rest.startswith(("reward/", "rewards/skill/mean", "avg@", "pass")):
            rows[agent].append([f"{env}/{subset}/{rest}", value])
    return rows
