"""Train a small language model at Kuhn poker on a CPU, then serve it and rank it against the untrained model.

    python examples/train_kuhn.py

docs/train-a-model.md has the install line, and explains each step.
"""

import argparse
import csv
import random
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from matplotlib.figure import Figure
from rich.progress import Progress, TextColumn
from train_serve import GAME, Question, VerbModel, rank

import arena


class Move(NamedTuple):
    question: Question
    choice: int
    earned: float
    """The seat's rewards from this move to the end of the hand."""


class Learner:
    """Trains a model's last layers. The others never change, so they run once for each prompt."""

    def __init__(self, model: VerbModel, layers: int) -> None:
        self.model, self.body = model, model.network.requires_grad_(False).model
        self.layers = self.body.layers[-layers:].requires_grad_(True)
        self.optimiser = torch.optim.Adam(self.layers.parameters(), betas=(0.7, 0.99), fused=True)
        self._frozen = cache(self._run_frozen_layers)
        self._logprobs: dict[Question, torch.Tensor] = {}

    def chances(self, info: dict[str, Any]) -> list[float]:
        return self.logprobs(Question.of(info["prompt"])).exp().tolist()

    def logprobs(self, question: Question) -> torch.Tensor:
        """One pass for each prompt serves all the moves of an update, and their gradient too."""
        if question not in self._logprobs:
            states = self._frozen(question)
            rotation = self.body.rotary_emb(states, torch.arange(states.shape[1], device=states.device)[None])
            for layer in self.layers:
                states = layer(states, position_embeddings=rotation)
            heads = self.model.network.lm_head.weight[self.model.verb_tokens(question)]
            self._logprobs[question] = (heads @ self.body.norm(states[0, -1])).log_softmax(0)
        return self._logprobs[question]

    def update(self, moves: list[Move], advantages: list[float], step_size: float, pull: float) -> None:
        """REINFORCE. Without the pull towards even chances, the model settles on one verb before it heeds its card."""
        asked = dict.fromkeys(move.question for move in moves)
        chosen = torch.stack([self.logprobs(move.question)[move.choice] for move in moves])
        evenness = torch.stack([self.logprobs(question).mean() for question in asked]).mean()
        (-(chosen * chosen.new_tensor(advantages)).mean() - pull * evenness).backward()
        torch.nn.utils.clip_grad_norm_(self.layers.parameters(), 1.0)
        self.optimiser.param_groups[0]["lr"] = step_size
        self.optimiser.step()
        self.optimiser.zero_grad()
        self._logprobs.clear()

    @torch.no_grad()
    def _run_frozen_layers(self, question: Question) -> torch.Tensor:
        return self.body(self.model.tokens(question), output_hidden_states=True).hidden_states[-1 - len(self.layers)]


def play_hand(env: Any, learner: Learner, rng: random.Random) -> list[Move]:
    env.reset(seed=rng.getrandbits(63))
    moves: dict[str, list[Move]] = {agent: [] for agent in env.agents}
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        moves[agent] = [move._replace(earned=move.earned + reward) for move in moves[agent]]
        if terminated or truncated:
            env.step(None)
            continue
        chances = learner.chances(info)
        [choice] = rng.choices(range(len(chances)), chances)
        moves[agent].append(Move(Question.of(info["prompt"]), choice, 0.0))
        env.step(choice)
    return [move for own in moves.values() for move in own]


def train(env: Any, learner: Learner, args: argparse.Namespace) -> Iterator[arena.Evaluation]:
    """Yields the policy's exact value before each update, and after the last."""
    rng, baseline = random.Random(args.seed), arena.RoleBaseline(decay=0.5)
    for update in range(args.updates):
        yield arena.evaluate(learner.chances, GAME, opponent=args.opponent, style="brief")
        moves = [move for _ in range(args.hands) for move in play_hand(env, learner, rng)]
        # With so few prompts, each can be a role of its own. That takes out the luck of the card too.
        advantages = baseline.advantages([move.question for move in moves], [move.earned for move in moves])
        left, warmed = 1 - update / args.updates, min(1, (update + 1) / 5)
        pull = args.pull * max(left**2, 1 / 3 if args.self_play else 0)  # to damp the cycles of self-play
        learner.update(moves, advantages, args.lr * warmed * min(1, 3 * left), pull)
    yield arena.evaluate(learner.chances, GAME, opponent=args.opponent, style="brief")


def learn(args: argparse.Namespace) -> None:
    """Trains with a progress bar, and leaves the model and its learning curve in `args.out`."""
    opponents = [] if args.self_play else [args.opponent]
    env = arena.make_env(
        "casino-tournament", game=GAME, hands=1, seats=2, opponents=opponents, reward=args.reward, style="brief"
    )
    learner, curve = Learner(VerbModel(args.model), args.layers), []
    args.out.mkdir(parents=True)
    with Progress(*Progress.get_default_columns(), TextColumn("{task.fields[note]}")) as bar:
        task = bar.add_task("Training", total=args.updates, note="")
        for update, found in enumerate(train(env, learner, args)):
            curve.append(found)
            note = f"exploitability {found.exploitability:.3f}" if args.self_play else f"wins {found.value:+.3f}"
            bar.update(task, completed=update, note=note)
    learner.model.save(args.out / "model")
    save_curve(curve, args)
    first, last = curve[0], curve[-1]
    closed = (last.value - first.value) / (first.best_value - first.value)
    print(f"Antes a hand against {args.opponent}: {first.value:+.3f} before, {last.value:+.3f} after.")
    print(f"The best reply wins {last.best_value:+.3f}, so {closed:.1%} of the gap is closed.")
    print(f"Exploitability: {first.exploitability:.3f} before, {last.exploitability:.3f} after.")


def save_curve(curve: list[arena.Evaluation], args: argparse.Namespace) -> None:
    hands = [update * args.hands for update in range(len(curve))]
    values, exploitabilities = [found.value for found in curve], [found.exploitability for found in curve]
    with (args.out / "curve.csv").open("w", newline="") as file:
        rows = zip(hands, values, exploitabilities, strict=True)
        csv.writer(file).writerows([("hands", "value", "exploitability"), *rows])
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    for axes, title, line, limit, name in (
        (left, f"Winnings against {args.opponent}", values, curve[0].best_value, "best reply"),
        (right, "Exploitability", exploitabilities, 0, "equilibrium"),
    ):
        axes.plot(hands, line, label="model")
        axes.axhline(limit, color="grey", linestyle="--", label=name)
        axes.set(title=title, xlabel="Hands of self-play" if args.self_play else "Hands", ylabel="Antes a hand")
        axes.legend()
    figure.savefig(args.out / "curve.png", dpi=150)


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name on Hugging Face, or a folder")
    add("--opponent", default="reckless", help="the bot that it plays, and is measured against")
    add("--self-play", action="store_true", help="let the model play both seats")
    add("--reward", choices=("regret", "skill", "chips"), help="default: regret, or skill in self-play")
    add("--layers", type=count, default=2, help="how many of the last layers are trained")
    add("--updates", type=count, default=100)
    add("--hands", type=count, help="for each update; default: 128, or 256 in self-play")
    add("--lr", type=float, default=2e-4, help="Adam's largest step size")
    add("--pull", type=float, default=0.3, help="the first weight of the pull towards even chances")
    add("--seed", type=int, default=0)
    add("--floors", type=count, default=40, help="the most that the tournament plays")
    add("--out", type=Path, default=Path(time.strftime("out/kuhn-%Y%m%d-%H%M%S")), help="a new folder")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists; give --out a new folder")
    args.reward = args.reward or ("skill" if args.self_play else "regret")
    args.hands = args.hands or (256 if args.self_play else 128)
    return args


if __name__ == "__main__":
    args = parse_args()
    try:
        learn(args)
    except (arena.InputError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"The model and its learning curve, curve.png, are in {args.out}.", flush=True)
    sys.exit(rank(args.model, args.out / "model", args.out, args.floors))
