"""The shapes of roster.json and floor.json."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, PositiveInt

from arena.records.skill import Skill

Outcome = Literal["finished", "timeout", "idle", "budget", "interrupted", "error"]
State = Literal["finished", "interrupted", "failed"]
ErrorCategory = Literal["service", "infrastructure", "provider"]


class SeatCard(BaseModel):
    seat: str
    agent: str
    model: str | None
    protocol: str
    byoa: bool
    """Whether the user brought the agent."""
    entry: str
    """The seat's id without its count suffix."""
    raw: bool
    """Whether it has a proxy."""
    reasoning_effort: str | None = None
    subscription: bool = False
    """Whether it plays on the user's login, straight at its provider."""
    network: str = "none"
    """`public` if its commands can reach whatever the host can."""
    budget_usd: float | None = None
    budget_tokens: int | None = None
    trainable: bool = True

    @property
    def caution(self) -> str | None:
        """What the user is told before and after the seat plays."""
        text = "plays on your login: it can reach the network, and its model calls are not recorded"
        return f"{self.seat} {text}" if self.subscription else None


class SeatResult(SeatCard):
    outcome: Outcome
    status: str
    """The outcome in BenchFlow's words."""
    error: str | None
    moves: int
    timeouts: int
    nudges: int
    acp_tool_calls: int
    llm_calls: int
    total_tokens: int | None
    cost_usd: float | None
    casino_actions: int
    """BenchFlow's name for `moves`, on any service."""
    casino_timeouts: int
    verifier_error: str | None = None
    illegal_moves: int | None = None
    """This and the next three are None in a folder that was written before they were counted."""
    unreadable_replies: int | None = None
    forced_moves: int | None = None
    """Of its `moves`, those that `llm` played with no call, since there was no choice."""
    provider_wait_sec: float | None = None
    move_protocol: str | None = None
    """This and the next three say what an `llm` seat used last."""
    params: dict[str, Any] | None = None
    prompt_sha256: str | None = None
    memory_tokens: int | None = None


class RoleResult(BaseModel):
    rounds: PositiveInt
    score: float


class FloorResult(BaseModel):
    format: int
    arena_version: str | None = None
    """Of the arena that wrote this file; None in a folder from before it was recorded."""
    state: State
    error: str | None
    error_category: ErrorCategory | None
    """Whose fault a failed floor is. Trying again can mend only the infrastructure's."""
    service: str
    service_url: str | None
    drive: str
    sandbox: str
    isolation: str
    reward_mode: str
    starting_bankroll: int | float
    """Where scores start."""
    options: dict[str, Any] = {}
    aliases: dict[str, str] = {}
    """By seat, if names were hidden."""
    seed_guessable: bool
    standings: dict[str, int | float]
    reward: dict[str, float | None]
    """None where a task's verifier gave no score."""
    task: str | None = None
    skill: dict[str, Skill]
    skill_per_stake: dict[str, Skill] = {}
    """For 100 opening bets, big blinds or antes."""
    has_stakes: bool = True
    """False if skill was measured and no round had a stake. Each round then counts as a stake of 1."""
    ranking: list[str] | None = None
    """The seats, best player first; None in a folder from before it was recorded."""
    outcomes: dict[str, Any]
    results: list[SeatResult]

    @property
    def headline(self) -> dict[str, float]:
        """The numbers in `outcomes` that its list `headline` names."""
        names = names if isinstance(names := self.outcomes.get("headline"), list) else []
        return {name: value for name in map(str, names) if isinstance(value := self.outcomes.get(name), int | float)}

    def roles_of(self, seat: str) -> dict[str, RoleResult]:
        """From `outcomes.by_role`, where that has the form that a `SocialWorld` gives it."""
        try:
            return {role: RoleResult(**total) for role, total in self.outcomes["by_role"][seat].items()}
        except (LookupError, TypeError, AttributeError, ValueError):
            return {}


def illegal_rate(results: Sequence[SeatResult]) -> float | None:
    """The share of these seats' tries at a move that were illegal or unreadable."""
    if any(result.illegal_moves is None for result in results):
        return None
    failed = sum((result.illegal_moves or 0) + (result.unreadable_replies or 0) for result in results)
    tries = failed + sum(result.moves - (result.forced_moves or 0) for result in results)
    return round(failed / tries, 6) if tries else None
