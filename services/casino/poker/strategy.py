"""How the bots play hold'em and Omaha: by their equity and the price of a call. It is sound, and no equilibrium."""

import math
import random
from collections.abc import Sequence

from arena.records.events import Json
from arena.services.casino.poker.equity import equity_against_any

_SAMPLES = {2: 300, 4: 100}
"""By the number of hole cards: an Omaha hand costs far more to rank."""
_BLUFFS = 0.12


def advise(view: Json, actions: Sequence[Json], rng: random.Random, daring: float, blind: float) -> Json:
    options = {action["verb"]: action for action in actions}
    own = next(player for player in view["players"] if player["seat"] == view["to_act"])
    rivals = sum(not player["folded"] for player in view["players"]) - 1
    equity = equity_against_any(view["cards"], view["board"], rivals, _SAMPLES[len(view["cards"])], rng.getrandbits(64))
    pot, to_call = view["pot"], view["to_call"]
    # As if against one rival, so that the same thresholds serve a table of any size.
    strength = equity ** (1 / math.log2(rivals + 1)) + 0.12 * daring
    # Chips that others put in by choice show better hands than the random ones that equity is counted against.
    pressure = math.log2(max(1, (pot + to_call) / (blind * (rivals + 1))))
    if raising := options.get("raise") or options.get("bet"):
        needed = 0.54 + (0.07 if to_call else 0.03) * pressure
        bluffing = not to_call and rivals == 1 and rng.random() < _BLUFFS * (1 + daring)
        if strength > min(needed, 0.95) or bluffing:
            wish = round(own["bet"] + to_call + (0.65 + 0.3 * daring) * (pot + to_call))
            limit = raising.get("limits", {}).get("amount")
            return {**raising, "args": {"amount": min(max(wish, limit["min"]), limit["max"])}} if limit else raising
    if not to_call:
        return options["check"]
    discounted = equity ** (1 + 0.3 * pressure) + 0.12 * daring
    return options["call" if discounted >= to_call / (pot + to_call) else "fold"]
