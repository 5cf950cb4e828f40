"""Numbers, names and cards as styled text. It is built from plain strings and never parsed, so markup stays text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from arena.viewer.timeline import Place
from arena.viewer.tui.spans import Line, joined

GROUND, RAISED, LINE = "#0c0f1c", "#252d4a", "#39425f"
INK, DIM, GOLD, UP, DOWN = "#e9ecf6", "#939cb8", "#ffc85c", "#5fe0a2", "#ff858f"
SECRET = "#cdb4ff"
KIND_STYLES = {"move": "", "round": "#ffdf9e", "trouble": DOWN, "note": DIM, "world": "#b3bad1"}
STATE_COLORS = {"thinking": GOLD, "playing": UP, "finished": UP, "waiting": DIM, "starting": DIM, "out": DIM}
UNKNOWN = "–"

_SUITS = {"s": "♠", "h": "♥", "d": "♦", "c": "♣"}
_BARS = "▁▂▃▄▅▆"


def chips(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.2f}".removesuffix(".00")


def signed(value: float | None, decimals: int = 2) -> tuple[str, str]:
    if value is None or not (value := round(value, decimals)):
        return UNKNOWN if value is None else "0", DIM
    return f"{value:+,.{decimals}f}".removesuffix("." + "0" * decimals), UP if value > 0 else DOWN


def estimate(value: float | None, error: float | None) -> Line:
    decimals = int(abs(value or 0) < 10)
    return [signed(value, decimals), ("" if error is None else f" ±{error:,.{int(error < 10)}f}", DIM)]


def compact(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value / 1e6:.1f}M" if value >= 999_950 else f"{value / 1e3:.1f}k" if value >= 1000 else f"{value:.0f}"


def dollars(value: float | None) -> str:
    return UNKNOWN if value is None else f"${value:.{4 if value < 1 else 2}f}"


def plural(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def clock(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def place_title(place: Place) -> str:
    return place.name.removesuffix("/1")


def shorten(name: str, width: int) -> str:
    """Cuts the middle, since seats often differ only at their ends."""
    if cell_len(name) <= width:
        return name
    tail = name[len(name) - width // 3 :]
    return f"{set_cell_size(name, max(0, width - cell_len(tail) - 1))}…{tail}"


def brief(text: str) -> str:
    """Shortens very long names, which would leave no room on a line for what happened."""
    return re.sub(r"[\w.-]{37,}", lambda word: shorten(word[0], 24), text)


def hand(cards: Sequence[str]) -> Line:
    return joined([_card(card)] for card in cards)


@lru_cache(maxsize=256)
def _card(card: str) -> tuple[str, str]:
    if re.fullmatch("[2-9TJQKA][shdc]", card):
        return card[0] + _SUITS[card[1]], f"bold {'#c9202f' if card[1] in 'hd' else '#14182b'} on #fdfaf2"
    if card == "??":
        return "░░", "#fdfaf2 on #a83746"
    return (card, DIM) if card == "|" else (f" {card} ", "#14182b on #fdf0cf")


def sparkline(values: Sequence[float]) -> str:
    low, high = min(values, default=0), max(values, default=0)
    return "".join(
        _BARS[round((value - low) / (high - low) * (len(_BARS) - 1)) if high > low else 2] for value in values
    )
