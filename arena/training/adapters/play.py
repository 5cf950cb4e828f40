"""One episode as an adapter sees it: prompts, replies and each seat's total reward."""

from copy import copy
from typing import TYPE_CHECKING

from arena.records.events import Json

if TYPE_CHECKING:
    from arena.training.aec import WorldEnv


class Play:
    def __init__(self, env: "WorldEnv", seed: int) -> None:
        """`env` is left as it is, so that many episodes can share its checked settings."""
        self._env = copy(env)
        self._env.reset(seed)
        self.totals: dict[str, float] = dict.fromkeys(self._env.agents, 0.0)
        if self.info["observation"] is None:
            self.answer("")

    @property
    def seat(self) -> str:
        return self._env.agent_selection

    @property
    def info(self) -> Json:
        return self._env.infos[self.seat]

    @property
    def is_over(self) -> bool:
        return self._env.terminations[self.seat] or self._env.truncations[self.seat]

    def answer(self, reply: str) -> bool:
        """Whether the reply was a legal move."""
        seat = self.seat
        self._env.step(reply)
        for other, reward in self._env.rewards.items():
            self.totals[other] += reward
        return "refused" not in self._env.infos[seat]
