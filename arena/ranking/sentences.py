"""A leaderboard in plain words, for the terminal and the page alike."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from arena.records.events import Json

_ENDINGS = {
    "idle": "was ejected as idle",
    "timeout": "reached its deadline",
    "budget": "spent its budget",
    "error": "ended with an error",
}
_NOTABLE_RATE = 0.05
_MOST_FLOORS = 10_000


def verdicts(rows: Sequence[Json]) -> Iterator[str]:
    """A sentence for each agent whose score needs one, and for each agent and the one below it."""
    for row in (row for row in rows if row["skill"] is None):
        yield f"{row['agent']} has no place, since it lacks a score in some game."
    yield from filter(None, map(_caveat, rows))
    for upper, lower in pairwise(row for row in rows if row["skill"] is not None):
        one, other = upper["agent"], lower["agent"]
        match = next(match for match in upper["versus"] if match["agent"] == other)
        if match["low"] is None:
            yield f"{one} and {other} cannot be told apart: that takes at least two samples of each game."
            continue
        if match["difference"] < 0:  # on the samples that both have, which need not be all
            one, other = other, one
        low, high = sorted(bound if match["difference"] >= 0 else -bound for bound in (match["low"], match["high"]))
        gap = f"{abs(match['difference']):,.2f} (95%: {low:,.2f} to {high:,.2f})"
        if match["separated"]:
            yield f"{one} is better than {other}, by {gap}."
        elif match["more_floors"] is None:
            yield f"{one} and {other} cannot be told apart: they scored the same."
        elif match["more_floors"] > _MOST_FLOORS:
            yield f"{one} and {other} cannot be told apart: the gap is {gap}, and too small for any job to show."
        else:
            more = int(float(f"{match['more_floors']:.2g}"))
            yield (
                f"{one} and {other} cannot be told apart: the gap is {gap}. "
                f"If it is real, about {more:,} more floor{'s' * (more != 1)} would show it."
            )


def _caveat(row: Json) -> str | None:
    """What else than its choices has gone into an agent's score."""
    endings = [(row.get("outcomes", {}).get(outcome, 0), words) for outcome, words in _ENDINGS.items()]
    facts = [f"it {words} {count:,} time{'s' * (count != 1)}" for count, words in endings if count]
    if (rate := row.get("illegal_rate") or 0) >= _NOTABLE_RATE:
        facts.append(f"{rate:.0%} of its tries at a move were illegal or unreadable")
    return f"Read the score of {row['agent']} with care: {', and '.join(facts)}." if facts else None
