"""What is measured of one seat, before metrics pool it with others."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from arena.records.branches import find_branches
from arena.records.episodes import Episode, Trace
from arena.records.events import Json
from arena.records.exchanges import read_exchanges, started_at
from arena.records.usage import Spend

COUNTS = ("num_total_tokens", "num_input_tokens", "num_output_tokens", "num_turns", "num_branches")


@dataclass(frozen=True)
class Measured:
    trace: Trace
    values: dict[str, float]
    """By the key under which each is logged. What is unknown is left out."""


def measure_seats(episode: Episode) -> list[Measured]:
    traces = episode.traces()
    ends = {trace.seat.seat: end for trace in traces if (end := _ended(trace))}
    last = max(ends.values(), default=0)
    return [Measured(trace, _values(trace, last - ends.get(trace.seat.seat, last))) for trace in traces]


def _values(trace: Trace, waited: float) -> dict[str, float]:
    spend, spans = Spend(), list[tuple[float, float]]()

    def noted(rows: Iterable[Json]) -> Iterator[Json]:
        for row in rows:
            spend.add(row)
            spans.append((start := started_at(row), start + row["duration_ms"] / 1000))
            yield row

    with trace.calls() as rows:
        branches = len(find_branches(read_exchanges(noted(rows))))
    seat, summary, timing = trace.seat, trace.summary, trace.summary["timing"]
    phases = {"setup": timing["agent_setup"], "agent": timing["agent_execution"], "finalize": waited}
    phases["scoring"] = timing.get("verifier", 0)
    metrics = {name: summary.get(name) for name in ("n_tool_calls", "n_prompts")}
    metrics |= seat.model_dump(include={"moves", "timeouts", "nudges", "cost_usd"})
    values = {
        **({"reward": trace.rewards["reward"]} if "reward" in trace.rewards else {}),
        **{f"timing/{phase}": seconds for phase, seconds in phases.items()},
        "timing/total": sum(phases.values()),
        **{f"metrics/{name}": value for name, value in metrics.items() if value is not None},
        **{f"rewards/{name}": value for name, value in trace.rewards.items()},
    }
    untracked = seat.raw and not spend.calls and summary.get("usage_tracking") == {"requested": "off"}
    if seat.subscription or untracked:
        return values
    in_model = min(_covered(spans), phases["agent"])
    values |= {"timing/agent/model": in_model, "timing/agent/harness": phases["agent"] - in_model}
    values |= {"num_turns": spend.answers, "num_branches": branches}
    if spend.tokens or not spend.answers:
        values |= {f"num_{side}_tokens": spend.tokens[side] for side in ("input", "output")}
        values["num_total_tokens"] = spend.total_tokens or 0
    return values


def _ended(trace: Trace) -> float | None:
    try:
        return datetime.fromisoformat(trace.summary["finished_at"]).timestamp()
    except (KeyError, TypeError, ValueError):  # a seat that never started has no time
        return None


def _covered(spans: list[tuple[float, float]]) -> float:
    """The seconds in which at least one call was open."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return round(total, 4)
