"""Standings as a reward vector."""

from collections.abc import Mapping


def rewards(standings: Mapping[str, float], start: float, mode: str) -> dict[str, float]:
    """`pvp`: each seat's gain. `coop`: every seat gets the gain of the seat that did worst."""
    gains = {seat: float(round(score - start, 9)) for seat, score in standings.items()}
    return dict.fromkeys(gains, min(gains.values(), default=0.0)) if mode == "coop" else gains
