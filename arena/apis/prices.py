"""Prices from LiteLLM's table, read without importing LiteLLM, which costs seconds and hundreds of MiB."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from arena.apis.base import Json, Usage

_TIER = re.compile(r"_above_(\d+)k_tokens")


@cache
def model_table() -> dict[str, Json]:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    table: dict[str, Json] = json.loads(
        Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    )
    return table


@dataclass(frozen=True)
class Price:
    rates: dict[str, float]
    """Dollars a token, under LiteLLM's names."""
    source: str

    def cost(self, usage: Usage) -> float:
        fresh = self._rate("input_cost_per_token", usage, 0)
        return (
            (usage.input - usage.cache_read - usage.cache_write) * fresh
            + usage.cache_read * self._rate("cache_read_input_token_cost", usage, fresh)
            + usage.cache_write * self._rate("cache_creation_input_token_cost", usage, fresh)
            + usage.output * self._rate("output_cost_per_token", usage, 0)
        )

    def _rate(self, name: str, usage: Usage, otherwise: float) -> float:
        """A long prompt moves the whole call to a dearer tier."""
        tiers = {-1: self.rates.get(name, otherwise)}
        for key, rate in self.rates.items():
            if key.startswith(name) and (found := _TIER.fullmatch(key, len(name))):
                tiers[int(found[1]) * 1000] = rate
        return tiers[max(start for start in tiers if usage.input > start)]


def find_price(provider: str, model: str) -> Price | None:
    table = model_table()
    entry = table.get(f"{provider}/{model}") or table.get(model) or {}
    if not {"input_cost_per_token", "output_cost_per_token"} <= entry.keys():
        return None
    return Price(
        {key: rate for key, rate in entry.items() if "cost" in key and isinstance(rate, int | float)}, "litellm"
    )
