"""Reads what a verifier left in /logs/verifier, in the forms that Harbor and BenchFlow take."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from arena.config.model import explain

_MAX_BYTES = 1 << 20

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Method = Annotated[
    Literal["mean", "weighted_mean", "weighted_sum", "all_pass", "any_pass", "threshold"],
    BeforeValidator(lambda name: str(name).strip().lower().replace("-", "_")),
]


class NoReward(Exception):
    """The verifier gave no score that can be believed, which is not a score of 0."""


class Aggregate(BaseModel):
    """How several scores become one reward."""

    method: Method
    weights: dict[str, Weight] | None = None
    threshold: float = Field(0.7, ge=0, le=1)
    criteria: list[str] | None = None

    def of(self, scores: Mapping[str, float]) -> float:
        if self.criteria is not None and set(self.criteria) != scores.keys():
            raise NoReward(f"it should have scored exactly {', '.join(self.criteria):.200}")
        if self.method in ("all_pass", "any_pass"):
            return float((all if self.method == "all_pass" else any)(score >= 0.5 for score in scores.values()))
        weights = dict.fromkeys(scores, 1.0) if self.method == "mean" or self.weights is None else self.weights
        if weights.keys() != scores.keys() or (self.method == "weighted_sum" and self.weights is None):
            raise NoReward(f"{self.method} needs one weight for each of {', '.join(scores):.200}, and no other")
        total = sum(score * weights[name] for name, score in scores.items())
        if self.method == "weighted_sum":
            return total
        if not (weight := sum(weights.values())):
            raise NoReward("its weights are all 0")
        return float(total / weight >= self.threshold) if self.method == "threshold" else total / weight


def read_rewards(logs: Path, low: float, high: float, policy: Mapping[str, Any] = {}) -> dict[str, float]:
    """`reward`, and the other numbers of reward.json. `policy` is the task's own way to aggregate them."""
    plain, rich = _text(logs / "reward.txt"), _text(logs / "reward.json")
    if plain is None and rich is None:
        raise NoReward("it wrote no /logs/verifier/reward.txt or reward.json")
    data = {} if rich is None else _object(rich)
    metrics = _numbers(data.get("metrics"))
    numbers, scores = metrics | _numbers(data), metrics or _numbers(data)
    outside = [name for name, score in scores.items() if not low <= score <= high]
    reward = _declared(data, scores, policy)
    if plain is not None:
        try:
            number = float(plain)
        except ValueError:
            raise NoReward(f"reward.txt holds {plain!r:.60}, which is no number") from None
        if reward is None and len(scores) == 1 and not outside:
            (reward,) = scores.values()
        if reward is not None and not math.isclose(reward, number, abs_tol=1e-9):
            raise NoReward(f"reward.txt says {number:g}, but reward.json says {reward:g}")
        reward = number if reward is None else reward
    elif reward is None and "score" in numbers:
        reward = numbers["score"]
    elif reward is None:
        if not scores or (outside and len(scores) > 1):
            raise NoReward('reward.json needs a number under "reward", or else only scores within the reward_range')
        reward = sum(scores.values()) / len(scores)
    if not low <= reward <= high:
        raise NoReward(f"its reward of {reward:g} lies outside the reward_range [{low:g}, {high:g}]")
    return {"reward": reward} | numbers | {"reward": reward}


def _declared(data: dict[str, Any], scores: dict[str, float], policy: Mapping[str, Any]) -> float | None:
    """The reward that reward.json states, or says how to work out."""
    if "reward" in data:
        if "reward" not in (numbers := _numbers(data)):
            raise NoReward('reward.json has no number under "reward"')
        return numbers["reward"]
    own = data["aggregate"] if isinstance(data.get("aggregate"), dict) else {}
    rules = {name: value for source in (own, policy) for name, value in source.items() if value is not None}
    if not (scores and (own or policy.get("method") or policy.get("fallback"))):
        return None
    try:
        return Aggregate.model_validate({"method": policy.get("fallback")} | rules).of(scores)
    except ValidationError as error:
        raise NoReward(f"its scores cannot be aggregated: {next(explain(error))[1]}") from None


def _text(path: Path) -> str | None:
    if not path.is_file() or path.name not in os.listdir(path.parent):  # on macOS it could be Reward.txt
        return None
    with path.open("rb") as file:
        return file.read(_MAX_BYTES).decode("utf-8-sig", errors="replace").strip()


def _object(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        raise NoReward("reward.json is not JSON") from None
    if not isinstance(data, dict):
        raise NoReward('reward.json must be an object, such as {"reward": 1}')
    if "reward" not in data and any(isinstance(value, float) and not math.isfinite(value) for value in data.values()):
        raise NoReward("reward.json has a score that is not finite")
    return data


def _numbers(data: object) -> dict[str, float]:
    pairs = data.items() if isinstance(data, dict) else ()
    return {name: float(value) for name, value in pairs if isinstance(value, float | bool) and math.isfinite(value)}
