"""Rollouts for TRL's `GRPOTrainer`.

It trains on one sequence of tokens for each rollout, and an episode may hold many conversations. So the model first
plays a deal once, one of that episode's conversations is drawn, and the whole group plays on from where it began.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any

from arena.errors import InputError
from arena.training.adapters.play import Play
from arena.training.make import make_env

if TYPE_CHECKING:
    from arena.training.aec import WorldEnv

_MOST_DEALS = 100


def grpo_arguments(world: str | PathLike[str], seeds: Iterable[int] = range(10_000), **settings: Any) -> dict[str, Any]:
    """The `train_dataset`, `rollout_func` and `reward_funcs` of a `GRPOTrainer`. `settings` are as for `make_env`."""
    env = make_env(world, **settings)
    deals = list(seeds) if isinstance(seeds, Iterable) else []
    if not deals or not all(str(seed).isdecimal() for seed in deals):
        raise InputError("seeds must hold a whole number for each deal, as range(1000) does")
    if not (find_spec("trl") and find_spec("datasets")):
        raise InputError("grpo_arguments needs the package trl: pip install 'trl>=1.20'")
    from datasets import Dataset

    dataset = Dataset.from_dict({"prompt": list(map(str, deals))})  # a rollout function is shown no other column
    return {"train_dataset": dataset, "rollout_func": partial(_roll_out, env), "reward_funcs": [arena_reward]}


def arena_reward(episode_reward: list[float], legal_share: list[float], log_metric: Any, **_: Any) -> list[float]:
    for share in legal_share:
        log_metric("legal_share", share)
    return episode_reward


@dataclass
class _Conversation:
    """Turns of one seat, each of whose prompts begins with all the tokens before it."""

    seat: str
    after: int
    """So many replies of the episode."""
    prompt: list[int]
    completion: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    is_sampled: list[int] = field(default_factory=list)
    was_legal: list[bool] = field(default_factory=list)

    def leads_to(self, prompt: list[int]) -> bool:
        return prompt[: len(self.prompt) + len(self.completion)] == self.prompt + self.completion

    def add(self, prompt: list[int], reply: list[int], logprobs: list[float]) -> None:
        between = prompt[len(self.prompt) + len(self.completion) :]
        self.completion += between + reply
        self.logprobs += [0.0] * len(between) + logprobs
        self.is_sampled += [0] * len(between) + [1] * len(reply)


class _Rollout:
    def __init__(self, env: "WorldEnv", seed: int, replies: Sequence[str] = ()) -> None:
        self.play, self.seed, self.replies = Play(env, seed), seed, list(replies)
        self.conversations: list[_Conversation] = []
        for reply in replies:
            self.play.answer(reply)

    def answer(self, text: str, prompt: list[int], reply: list[int], logprobs: list[float]) -> None:
        seat = self.play.seat
        last = next((own for own in reversed(self.conversations) if own.seat == seat), None)
        if not (last and last.leads_to(prompt)):
            self.conversations.append(last := _Conversation(seat, len(self.replies), prompt))
        last.add(prompt, reply, logprobs)
        last.was_legal.append(self.play.answer(text))
        self.replies.append(text)


def _roll_out(env: "WorldEnv", prompts: list[str], trainer: Any) -> dict[str, Any]:
    """TRL repeats a prompt for each member of its group."""
    firsts = {prompt: _deal_with_a_choice(env, int(prompt)) for prompt in prompts}
    _finish(firsts.values(), trainer)
    starts = {
        prompt: (first.seed, first.replies[: random.choice(first.conversations).after])
        for prompt, first in firsts.items()
    }
    rollouts = [_Rollout(env, *starts[prompt]) for prompt in prompts]
    _finish(rollouts, trainer)
    trained = [rollout.conversations[0] for rollout in rollouts]
    return {
        "prompt_ids": [own.prompt for own in trained],
        "completion_ids": [own.completion for own in trained],
        "logprobs": [own.logprobs for own in trained] if trainer.use_vllm else None,
        "env_mask": [own.is_sampled for own in trained],
        "episode_reward": [rollout.play.totals[own.seat] for rollout, own in zip(rollouts, trained, strict=True)],
        "legal_share": [sum(own.was_legal) / len(own.was_legal) for own in trained],
    }


def _deal_with_a_choice(env: "WorldEnv", seed: int) -> _Rollout:
    others = random.Random(seed)
    for _ in range(_MOST_DEALS):
        if not (rollout := _Rollout(env, seed)).play.is_over:
            return rollout
        seed = others.getrandbits(63)
    raise InputError(f"no agent had a choice in {_MOST_DEALS} deals, so there is nothing to train; check the settings")


def _finish(rollouts: Iterable[_Rollout], trainer: Any) -> None:
    """TRL has no public way to sample with its settings and its engine, so this calls two private methods."""
    from accelerate.utils import gather_object

    while any(gather_object([bool(playing := [rollout for rollout in rollouts if not rollout.play.is_over])])):
        # Processes that share an engine must all call it, even one whose episodes have ended.
        chats = [rollout.play.info["prompt"] for rollout in playing] or [[{"role": "user", "content": "Say OK."}]]
        prompts = trainer._tokenize_prompts(chats)[0]
        replies, logprobs, *_ = trainer._generate_single_turn(prompts, None, {}, 1)
        texts = trainer.processing_class.batch_decode(replies, skip_special_tokens=True)
        for at, rollout in enumerate(playing):
            rollout.answer(texts[at], prompts[at], replies[at], logprobs[at] if logprobs else [])
