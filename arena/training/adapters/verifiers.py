"""Any world as a taskset, an environment and a harness of verifiers. A task is a deal, and each seat has one trace."""

from collections.abc import Iterator
from contextlib import AsyncExitStack
from itertools import count
from typing import Any, Self

import aiohttp
import verifiers.v1 as vf
from pydantic import model_validator
from verifiers.v1.dialects.chat import message_to_wire

from arena.errors import InputError
from arena.training.adapters.play import Play
from arena.training.make import make_env


class Deal(vf.TaskData):
    seed: int


class DealTask(vf.Task[Deal, vf.State, vf.TaskConfig]):
    pass


class WorldConfig(vf.TasksetConfig):
    world: str = "casino-tournament"
    """A world's name or file."""
    settings: dict[str, Any] = {}
    """The other arguments of `arena.make_env`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            make_env(self.world, **self.settings)
        except InputError as error:
            raise ValueError(str(error)) from None  # which verifiers shows without a traceback
        return self


class VerifiersTaskset(vf.Taskset[DealTask, WorldConfig]):
    INFINITE = True

    def load(self) -> Iterator[DealTask]:
        return (DealTask(Deal(name=f"{self.config.world}#{seed}", seed=seed), self.config.task) for seed in count())


class VerifiersHarness(vf.Harness[vf.HarnessConfig]):
    """Sends each turn's messages as the whole prompt. The built-in harnesses can only add to a conversation."""

    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(self, *_: Any) -> Any:
        raise InputError("the harness arena plays only arena's own taskset")

    async def resume(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, urls: Any, data: Any, turn: Any, *_: Any
    ) -> Any:
        """`endpoint` is verifiers' own proxy, which adds the sampling settings and records the call."""
        body = {"model": ctx.model, "messages": list(map(message_to_wire, turn))}
        headers, patience = {"Authorization": f"Bearer {secret}"}, aiohttp.ClientTimeout()
        async with aiohttp.request(
            "POST", f"{endpoint}/chat/completions", json=body, headers=headers, timeout=patience
        ) as response:
            return vf.ProgramResult(int(not response.ok), await response.text(), "")


class SeatsConfig(vf.EnvConfig):
    # By default verifiers would rent a sandbox in its makers' cloud, and no code runs here.
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.player.harness and self.player.harness.id != "arena":
            raise ValueError("the world writes each whole prompt, which no other harness can send; leave harness out")
        if self.taskset.system_prompt:
            raise ValueError("the world writes the system prompt; leave system_prompt out")
        return self


class VerifiersEnv(vf.Env[SeatsConfig]):
    def __init__(self, config: SeatsConfig) -> None:
        super().__init__(config)
        self._env = make_env(config.taskset.world, **config.taskset.settings)

    async def run(self, task: DealTask, agents: Any) -> None:
        play = Play(self._env, task.data.seed)
        was_legal: dict[str, list[bool]] = {seat: [] for seat in play.totals}
        stopped = set()
        async with AsyncExitStack() as held:
            talks = {seat: await held.enter_async_context(agents.player.interaction(task)) for seat in play.totals}
            while not play.is_over:
                reply, seat = "", play.seat
                # A seat that verifiers has stopped goes on with empty replies, or running into a limit could pay.
                if seat not in stopped:
                    talks[seat].trace.info["role"] = play.info["role"]
                    segment = await talks[seat].turn(play.info["prompt"])
                    reply = segment.last_reply
                    if segment.terminated:
                        if talks[seat].trace.errors:
                            return
                        stopped.add(seat)
                was_legal[seat].append(play.answer(reply))
            for seat, talk in talks.items():
                talk.trace.info["seat"] = seat
                talk.trace.record_reward("arena_reward", play.totals[seat])
                if was_legal[seat]:
                    talk.trace.record_metric("legal_share", sum(was_legal[seat]) / len(was_legal[seat]))
