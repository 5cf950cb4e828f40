"""One seat against bots, as a Gymnasium environment."""

from os import PathLike
from typing import Any

from gymnasium import Env

from arena.errors import InputError
from arena.records.events import Json
from arena.records.run import Run
from arena.training.aec import WorldEnv


class SeatEnv(Env[Json, Any]):
    metadata = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(self, world: WorldEnv) -> None:
        self._world, [self._agent], self.render_mode = world, world.possible_agents, "ansi"
        self.observation_space, self.action_space = (
            world.observation_space(self._agent),
            world.action_space(self._agent),
        )
        self._is_playing = False

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Json, Json]:
        super().reset(seed=seed)
        self._world.reset(seed)
        self._is_playing = True
        return self._world.observe(self._agent), self._world.infos[self._agent]

    def step(self, action: Any) -> tuple[Json, float, bool, bool, Json]:
        if not self._is_playing:
            raise InputError("no episode is in play; call reset() first")
        self._world.step(action)
        observation, reward, terminated, truncated, info = self._world.last()
        self._is_playing = not (terminated or truncated)
        return observation, reward, terminated, truncated, info

    def save(self, folder: str | PathLike[str]) -> Run:
        """Write the episode that has ended as a run folder."""
        return self._world.save(folder)

    def render(self) -> Any:
        return self._world.render()
