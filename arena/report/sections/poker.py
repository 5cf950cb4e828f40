"""Each agent's style at poker."""

from collections import Counter, defaultdict
from functools import partial

from matplotlib.ticker import MultipleLocator

from arena.report.canvas import COLOURS, Canvas
from arena.report.casino.poker import count_hands, has_one_street, is_poker
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject, own_seats

_RATIOS = {
    "VPIP": ("voluntary", "chances"),
    "PFR": ("raised", "chances"),
    "Aggression": ("raises", "calls"),
    "Went to showdown": ("showdowns", "flops"),
    "Won at showdown": ("won", "showdowns"),
}
_DEFINITIONS = (
    "VPIP is the share of hands in which an agent put chips in by choice before the flop, and PFR the share in which "
    "it bet or raised there. Blinds and antes are no choice, and hands in which it had no move before the flop are "
    "left out of both. Aggression is its bets and raises after the flop, divided by its calls. It went to showdown in "
    "a share of the hands in which it saw the flop, and won or split the pot in a share of those. A hand in which a "
    "move was made for it, because it was out of time or gone, is not counted."
)


def poker(subject: Subject) -> Section | None:
    charts, tables, notes = [], [], [_DEFINITIONS]
    for game in subject.games:
        title, known_as = subject.title_of(game), subject.id_of(game)
        if not (counts := _counts(subject, game) if is_poker(known_as) else {}):
            continue
        if has_one_street(known_as):
            notes.append(f"In {title} there is one street and no flop, so every figure is over that street.")
        elif known_as == "leduc-poker":
            notes.append(f"In {title} the shared card is the flop.")
        name, caption = f"style-{subject.slug_of(game)}", f"Style at {title}"
        charts.append(Chart(name, f"{caption}.", partial(_draw, title, known_as, counts)))
        any_forced = any(own["forced"] for own in counts.values())
        rows = (
            {AGENT: agent, Column("Hands"): f"{own['hands']:,}"}
            | {Column(ratio): _cell(ratio, own) for ratio in _RATIOS}
            | {Column("Not counted"): f"{own['forced']:,}" if any_forced else None}
            for agent, own in counts.items()
        )
        tables.append(Table.of(name, f"{caption}, with the counts behind each figure.", rows))
    return Section("Style at poker", [" ".join(notes)], charts, tables) if tables else None


def _counts(subject: Subject, game: str | None) -> dict[str, Counter[str]]:
    counts = defaultdict[str, Counter[str]](Counter)
    for floor in subject.floors_of(game):
        by_seat = count_hands(floor.run.events())
        for seat in own_seats(floor):
            counts[seat.entry] += by_seat[seat.seat]
    return {agent: counts[agent] for agent in subject.agents if counts[agent]}


def _ratio(title: str, counts: Counter[str]) -> tuple[float, str]:
    """The length of its bar, and its text."""
    part, whole = (counts[name] for name in _RATIOS[title])
    if not whole:
        return 0, "∞" if part else "–"
    return (
        (part / whole, f"{part / whole:.2f}") if title == "Aggression" else (100 * part / whole, f"{part / whole:.0%}")
    )


def _cell(title: str, counts: Counter[str]) -> str:
    return f"{_ratio(title, counts)[1]} ({'/'.join(f'{counts[name]:,}' for name in _RATIOS[title])})"


def _draw(heading: str, game: str | None, counts: dict[str, Counter[str]], canvas: Canvas) -> None:
    panels = canvas.panels(list(counts), len(_RATIOS), extra=0.85, across=len(_RATIOS))
    canvas.figure.suptitle(canvas.text(heading, 80, lines=1), fontsize=8)
    for axes, title in zip(panels, _RATIOS, strict=True):
        lengths, texts = zip(*(_ratio(title, own) for own in counts.values()), strict=True)
        bars = axes.barh(range(len(counts)), lengths, 0.6, color=COLOURS[4])
        end = max(1, *lengths) * 1.05 if title == "Aggression" else 100
        for at, (bar, text) in enumerate(zip(bars, texts, strict=True)):
            is_long = bar.get_width() > 0.62 * end
            place = bar.get_width() + end * (-0.02 if is_long else 0.02)
            axes.text(place, at, text, ha="right" if is_long else "left", va="center_baseline", fontsize=6.5)
        axes.set(title=title, xlim=(0, end))
        axes.grid(False)
        if title == "Aggression":
            axes.set_xlabel("ratio to calls")
        else:
            axes.xaxis.set_major_locator(MultipleLocator(50))
            whole = {"chances": "hands", "flops": "hands" if has_one_street(game) else "flops seen"}
            axes.set_xlabel(f"% of {whole.get(_RATIOS[title][1], 'showdowns')}")
