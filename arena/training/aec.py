"""A world as a PettingZoo environment, in which seats take turns."""

import json
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from arena.errors import InputError
from arena.records.events import Json
from arena.records.run import Run
from arena.training.episode import Episode
from arena.training.saving import save_episode
from arena.training.settings import EnvPlan
from arena.world.chance import Chance, new_seed

_NO_CHOICE = "The episode ended before you had a choice."


class AnyText(spaces.Text):
    """Gymnasium's own must list its characters, and seats may say any."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class WorldEnv(AECEnv):  # type: ignore[misc]
    """All agents end together, since a seat that is out of play may yet win with its team."""

    def __init__(self, plan: EnvPlan) -> None:
        super().__init__()
        self.metadata = {"name": plan.world.name, "render_modes": ["ansi"], "is_parallelizable": False}
        self.render_mode = "ansi"
        self.possible_agents, self._plan, size = list(plan.agents), plan, plan.config.max_actions
        self.action_spaces = {agent: spaces.Discrete(size) for agent in plan.agents}
        self.observation_spaces = {
            agent: spaces.Dict(text=AnyText(1 << 20, min_length=0), action_mask=spaces.MultiBinary(size))
            for agent in plan.agents
        }
        self._mask = np.repeat(np.array([1, 0], np.int8), size)  # any mask is a window of it
        self._seed, self._is_guessable = new_seed(), False
        self._episode: Episode | None = None

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Json | None = None) -> None:
        """`seed` deals as `--seed` does. Without one, the deals follow from the last seed, or else are secret."""
        self._seed = Chance(self._seed).sub_seed("next") if seed is None else new_seed(seed)
        self._is_guessable |= seed is not None
        self._episode = episode = Episode(self._plan, self._seed)
        self.agents = agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = dict.fromkeys(agents, 0.0), dict.fromkeys(agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(agents, False), dict.fromkeys(agents, False)
        self.infos: dict[str, Json] = {agent: _idle() for agent in agents}
        self._skip_agent_selection = None
        self.agent_selection = episode.seat or agents[0]
        self.infos[self.agent_selection] = episode.info or _no_choice()

    def observe(self, agent: str) -> Json:
        info, size = self.infos.get(agent) or _idle(), self._plan.config.max_actions
        start = size - min(len(info["legal_actions"]), size)
        text = info["prompt"][-1]["content"] if info["prompt"] else ""
        return {"text": text, "action_mask": self._mask[start : start + size].copy()}

    def step(self, action: Any) -> None:
        episode, agent = self._playing(), self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            return self._was_dead_step(action)  # type: ignore[no-any-return]
        refusal = episode.step(self._as_move(action, episode.info["legal_actions"])) if episode.seat else None
        self.infos[agent] = _idle()
        self.rewards, owed = episode.take_rewards(), self._cumulative_rewards
        owed[agent] = 0.0
        for other, reward in self.rewards.items():
            owed[other] += reward
        if episode.seat:
            self.agent_selection, self.infos[episode.seat] = episode.seat, episode.info
        else:
            (self.truncations if episode.truncated else self.terminations).update(dict.fromkeys(self.agents, True))
        if refusal:
            self.infos[agent]["refused"] = refusal
        return None

    def save(self, folder: str | PathLike[str]) -> Run:
        """Write the episode that has ended as a run folder."""
        return save_episode(self._playing(), Path(folder), self._is_guessable)

    def render(self) -> str:
        """All that has happened, secrets too."""
        return "\n".join(str(draft.payload.get("text", "")) for draft in self._playing().log)

    def close(self) -> None:
        pass

    def _playing(self) -> Episode:
        if self._episode is None:
            raise InputError("there is no episode yet; call reset() first")
        return self._episode

    @staticmethod
    def _as_move(action: Any, legal_actions: list[Json]) -> Json | str:
        """What is no move at all is passed on as an empty reply."""
        if isinstance(action, str) or any(action is entry for entry in legal_actions):
            return action  # type: ignore[no-any-return]
        if isinstance(action, dict):  # as it would go over HTTP
            try:
                return dict(json.loads(json.dumps(action, default=lambda number: number.tolist(), allow_nan=False)))
            except (AttributeError, TypeError, ValueError, RecursionError):
                return ""
        index = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
        is_listed = isinstance(index, Integral) and 0 <= int(index) < len(legal_actions)
        return legal_actions[int(index)] if is_listed else ""


def _idle() -> Json:
    return {"prompt": [], "legal_actions": []}


def _no_choice() -> Json:
    """Neither PettingZoo nor Gymnasium lets an episode end at its reset, so it gets one step that does nothing."""
    prompt = [{"role": "system", "content": _NO_CHOICE}, {"role": "user", "content": "Answer pass."}]
    return {"prompt": prompt, "legal_actions": [{"verb": "pass", "args": {}}], "observation": None, "role": None}
