"""`bot`: one of the world's own policies."""

import random
from functools import cached_property

from arena.agents.builtin.player import Player
from arena.records.events import Json
from arena.world.base import Policy, World
from arena.world.registry import load_world


class Bot(Player):
    @cached_property
    def _policy(self) -> Policy:
        world = load_world(self.context.world) if self.context.world else World
        return world.policies[str(self.context.model)](random.Random(self.context.seed))

    async def take(self, turn: Json) -> Json | None:
        answer = await self.send(turn, self._policy(turn))
        following: Json = answer["next"]
        return following if answer["ok"] or following["request_id"] != turn["request_id"] else None
