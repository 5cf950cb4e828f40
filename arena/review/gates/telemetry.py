"""Timing and usage are present, and equal to the trajectories, and no model call was lost."""

from collections.abc import Iterator

from arena.records.folder import RESULT
from arena.records.results import SeatResult
from arena.records.usage import Spend
from arena.review.evidence import Evidence
from arena.review.findings import Found, unless

NAME = "R-TELEMETRY"


def check(floor: Evidence) -> Iterator[Found]:
    for seat in floor.seats:
        counts = f"{seat.acp_tool_calls} tool calls and {seat.llm_calls} model calls"
        spend = floor.spend(seat.seat)
        yield unless(_problems(floor, seat, spend), seat.seat, f"timing is there, and {counts} match the trajectories")
        if spend.lost_calls:
            cost = f", by about ${spend.lost_usd:.4f}" if spend.lost_usd else ""
            lost = f"{spend.lost_calls} of its {spend.calls} model calls started and got lost in a crash or a full disk"
            yield Found("quarantine", seat.seat, f"{lost}, so its tokens and cost may be too low{cost}")


def _problems(floor: Evidence, seat: SeatResult, spend: Spend) -> Iterator[str]:
    result = floor.read(f"{seat.seat}/{RESULT}")
    total = (result.get("timing") or {}).get("total")
    if not (isinstance(total, int | float) and total > 0 and result.get("started_at") and result.get("finished_at")):
        yield "result.json has no timing"
    calls, own = sum(1 for _ in floor.tool_calls(seat.seat)), result.get("agent_result") or {}
    claims = [
        *((f"floor.json's {name}", getattr(seat, name), value) for name, value in spend.totals().items()),
        ("floor.json's acp_tool_calls", seat.acp_tool_calls, calls),
        ("result.json's n_tool_calls", result.get("n_tool_calls"), calls),
        ("result.json's total_tokens", own.get("total_tokens"), spend.total_tokens),
        ("result.json's cost_usd", own.get("cost_usd"), spend.cost_usd),
    ]
    for what, claimed, found in claims:
        if claimed != found:
            yield f"{what} is {claimed}, but the trajectory gives {found}"
