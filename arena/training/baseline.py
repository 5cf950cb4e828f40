"""A baseline for each role, for self-play."""

from collections.abc import Hashable, Iterable
from statistics import fmean

from arena.errors import InputError


class RoleBaseline:
    """A moving mean of each role's rewards.

    Where one seat wins what the other loses, a group's mean is always zero, and a weak position looks like bad play.
    """

    def __init__(self, decay: float = 0.9) -> None:
        """`decay` is the weight that the past keeps with each batch."""
        if not 0 <= decay < 1:
            raise InputError(f"decay must be at least 0 and under 1, not {decay}")
        self._decay = decay
        self.means: dict[Hashable, float] = {}

    def advantages(self, roles: Iterable[Hashable], rewards: Iterable[float]) -> list[float]:
        """Each reward less its role's mean over earlier batches, or over this one if the role is new."""
        pairs, batch = list(zip(roles, rewards, strict=True)), dict[Hashable, list[float]]()
        for role, reward in pairs:
            batch.setdefault(role, []).append(reward)
        before = {role: self.means.get(role, fmean(own)) for role, own in batch.items()}
        self.means |= {role: self._decay * before[role] + (1 - self._decay) * fmean(own) for role, own in batch.items()}
        return [reward - before[role] for role, reward in pairs]
