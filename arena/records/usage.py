"""Adds up the rows of llm_trajectory.jsonl."""

from collections import Counter
from dataclasses import dataclass, field

from arena.records.events import Json


@dataclass
class Spend:
    calls: int = 0
    answers: int = 0
    """Calls that the model answered in full."""
    failures: int = 0
    """Calls that were refused for the agent's own reasons."""
    last_error: str | None = None
    tokens: Counter[str] = field(default_factory=Counter)
    cost_usd: float | None = None
    price_source: str | None = None
    estimated_tokens: int = 0
    estimated_usd: float = 0
    """For calls whose usage is unknown. Only budgets count these two."""
    lost_calls: int = 0
    """Calls that were sent, and whose end a crash or a full disk kept from the record."""
    lost_usd: float = 0
    """Their part of `estimated_usd`."""

    def add(self, row: Json) -> None:
        facts = row["metadata"]
        self.calls += 1
        self.tokens.update(facts.get("usage") or {})
        if facts.get("cost_usd") is not None:
            self.cost_usd = round((self.cost_usd or 0) + facts["cost_usd"], 10)
            self.price_source = facts["price_source"]
        if facts.get("error"):
            if not facts.get("provider_trouble"):
                self.failures, self.last_error = self.failures + 1, facts["error"]
        elif facts.get("call_type") == "completion" and not facts.get("aborted"):
            self.answers += 1
        if estimate := facts.get("estimate"):
            self.estimated_tokens += estimate["tokens"]
            self.estimated_usd += estimate["cost_usd"] or 0
            if facts.get("lost"):
                self.lost_calls += 1
                self.lost_usd = round(self.lost_usd + (estimate["cost_usd"] or 0), 10)

    @property
    def total_tokens(self) -> int | None:
        """None, not 0, if no call reported its usage."""
        return self.tokens["input"] + self.tokens["output"] if self.tokens else None

    def totals(self) -> Json:
        return {"llm_calls": self.calls, "total_tokens": self.total_tokens, "cost_usd": self.cost_usd}


@dataclass(frozen=True)
class Budget:
    usd: float | None = None
    tokens: int | None = None

    def __bool__(self) -> bool:
        return self.usd is not None or self.tokens is not None

    def exhausted_by(self, spend: Spend) -> str | None:
        """Why a seat that has spent this may call no more, or None if it may."""
        if self.usd is not None and (spend.cost_usd or 0) + spend.estimated_usd >= self.usd:
            return f"this seat has spent its budget of ${self.usd:g}"
        if self.tokens is not None and (spend.total_tokens or 0) + spend.estimated_tokens >= self.tokens:
            return f"this seat has spent its budget of {self.tokens} tokens"
        return None
