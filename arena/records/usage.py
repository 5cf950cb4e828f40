"""Adds up the rows of llm_trajectory.jsonl."""

from collections import Counter
from dataclasses import dataclass, field

from arena.records.events import Json


@dataclass
class Spend:
    calls: int = 0
    failures: int = 0
    last_error: str | None = None
    tokens: Counter[str] = field(default_factory=Counter)
    cost_usd: float | None = None
    price_source: str | None = None

    def add(self, row: Json) -> None:
        facts = row["metadata"]
        self.calls += 1
        self.tokens.update(facts.get("usage") or {})
        if facts.get("cost_usd") is not None:
            self.cost_usd = round((self.cost_usd or 0) + facts["cost_usd"], 10)
            self.price_source = facts["price_source"]
        if facts.get("error"):
            self.failures += 1
            self.last_error = facts["error"]

    @property
    def total_tokens(self) -> int | None:
        """None, not 0, if no call reported its usage."""
        return self.tokens["input"] + self.tokens["output"] if self.tokens else None

    def totals(self) -> Json:
        return {"llm_calls": self.calls, "total_tokens": self.total_tokens, "cost_usd": self.cost_usd}
