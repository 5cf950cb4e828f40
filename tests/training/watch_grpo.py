"""Runs a GRPO program in the trainer's environment, and writes what it sampled, played and trained on to seen.json."""

import json
import os
import runpy
import sys
from collections import defaultdict
from pathlib import Path

import torch
from trl import GRPOTrainer

from arena.training.aec import WorldEnv

seen, episodes = defaultdict(list), {}


def after(cls, name, note):
    method = getattr(cls, name)

    def watched(self, *args, **keywords):
        result = method(self, *args, **keywords)
        note(self, args, result)
        return result

    setattr(cls, name, watched)


def began(env, args, _):
    episodes[env] = {"seed": args[0], "replies": []}


def scored(trainer, _, batch):
    """The rows as the loss gets them. The group's episodes are the last that began."""
    rows = []
    for at, episode in enumerate(list(episodes.values())[-len(batch["advantages"]) :]):
        prompt, kept = batch["prompt_ids"][at][batch["prompt_mask"][at] == 1], batch["completion_mask"][at] == 1
        tokens = [*prompt.tolist(), *batch["completion_ids"][at][kept].tolist()]
        mask = [0] * len(prompt) + batch["tool_mask"][at][kept].tolist()
        rows.append(episode | {"tokens": tokens, "mask": mask, "advantage": batch["advantages"][at].item()})
    seen["batches"].append(rows)


def weights(trainer):
    return torch.cat([weight.detach().flatten()[:1000] for weight in trainer.model.parameters()])


before = []
after(WorldEnv, "reset", began)
after(WorldEnv, "step", lambda env, args, _: episodes[env]["replies"].append(args[0]))
after(GRPOTrainer, "__init__", lambda trainer, *_: before.append(weights(trainer)))
after(
    GRPOTrainer, "_generate_single_turn", lambda _, args, out: seen["sampled"].extend(zip(args[0], out[0], strict=True))
)
after(GRPOTrainer, "_generate_and_score_completions", scored)
trainer = runpy.run_path(sys.argv[1])["trainer"]
seen["changed"] = (weights(trainer) != before[0]).float().mean().item()
seen["log"] = trainer.state.log_history[:-1]
Path(f"seen{os.environ.get('RANK', '')}.json").write_text(json.dumps(seen))
