"""Skill against cost."""

from collections import defaultdict
from functools import partial
from itertools import cycle
from statistics import fmean

from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from arena.records.events import Json
from arena.report.canvas import COLOURS, COLUMN, GREY, PAGE, TICKS, Canvas
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject
from arena.report.wording import decimals, dollars, estimate, listed

_MARKERS = "osD^vP<X"
_MOST_IN_A_COLUMN = 8


def cost(subject: Subject) -> Section | None:
    costs = {agent: usual_cost(subject, agent) for agent in subject.agents}
    if not (known := [(row, usd) for row in subject.placed if (usd := costs[row["agent"]]) is not None]):
        return None
    per = "per 100 rounds" if _by_rounds(subject) else "per attempt" if subject.league.is_tasks else "per floor"
    places, best = decimals(row["skill"] for row in subject.rows), [row["agent"] for row, _ in _frontier(known)]
    rows = (
        {
            Column("#"): str(subject.agents.index(row["agent"]) + 1),
            AGENT: row["agent"],
            Column(subject.measure): estimate(row, "skill", places),
            Column(f"Cost {per}"): dollars(usd),
            Column("Total cost"): dollars(row["cost_usd"]),
            Column("Total tokens"): None if row["total_tokens"] is None else f"{row['total_tokens']:,}",
        }
        for row, usd in known
    )
    what = f"{subject.axis} against the cost of one seat's model calls {per}, in US dollars."
    what += " The games are weighted equally in both." * (len(subject.games) > 1)
    figure = what + " The bars are 95% intervals." * subject.has_intervals
    figure += " The dashed line is the best mean to be had at each cost." * (len(best) > 1)
    bots = [agent for agent in subject.agents if all(s.agent == "bot" for _, s in subject.seats_of(agent))]
    unknown = [row["agent"] for row in subject.placed if costs[row["agent"]] is None and row["agent"] not in bots]
    notes = ["Bots call no model, so they have no cost to compare."] * any(
        row["agent"] in bots for row in subject.placed
    )
    notes += [f"The cost of {listed(unknown)} is unknown."] if unknown else []
    caption = (
        f"What each agent's model calls cost, {per} for one seat and in all. The totals cover every floor that ended."
    )
    chart = Chart("cost", figure, partial(_draw, subject, known, per))
    return Section(
        f"{subject.measure} against cost",
        [" ".join(notes)] if notes else [],
        [chart],
        [Table.of("cost", caption, rows)],
    )


def usual_cost(subject: Subject, agent: str) -> float | None:
    """For one seat, and for the same amount of play whatever the number and the length of the agent's floors."""
    by_game = defaultdict(list)
    for floor, seat in subject.seats_of(agent):
        if seat.cost_usd is None and seat.total_tokens:
            return None
        if seat.cost_usd is not None:
            length = 1 if _by_rounds(subject) else subject.games[floor.game.name].units_a_floor
            by_game[floor.game.name].append(seat.cost_usd * length / floor.game.units_a_floor)
    return fmean(map(fmean, by_game.values())) if len(by_game) == len(subject.games) else None


def _by_rounds(subject: Subject) -> bool:
    return all(floor.cell.unit != "reward" for floor in subject.floors)


def _frontier(known: list[tuple[Json, float]]) -> list[tuple[Json, float]]:
    """Those who beat all that cost no more, cheapest first."""
    best: list[tuple[Json, float]] = []
    for row, usd in sorted(known, key=lambda point: (point[1], -point[0]["skill"])):
        if not best or row["skill"] > best[-1][0]["skill"]:
            best.append((row, usd))
    return best


def _draw(subject: Subject, known: list[tuple[Json, float]], per: str, canvas: Canvas) -> None:
    is_wide = len(known) > _MOST_IN_A_COLUMN
    canvas.figure.set_size_inches(*((PAGE, 3.6) if is_wide else (COLUMN, 2.3)))
    axes, marks, names = canvas.figure.add_subplot(), [], []
    for (row, usd), colour, marker in zip(known, cycle(COLOURS), cycle(_MARKERS)):
        if row["low"] is not None:
            axes.plot([usd, usd], [row["low"], row["high"]], "_-", color=colour, linewidth=0.7, markersize=3)
        marks += axes.plot(usd, row["skill"], marker, color=colour, markersize=5.5, mec="white", mew=0.4, zorder=3)
        names.append(canvas.name(row["agent"], numbered=is_wide))
        if is_wide:
            at = str(canvas.numbers[row["agent"]])
            axes.annotate(at, (usd, row["skill"]), xytext=(3.5, 1.5), textcoords="offset points", fontsize=6.5)
    if not subject.has_intervals:
        axes.axhline(0, color=GREY, linewidth=0.6)
    best = _frontier(known)
    axes.step([usd for _, usd in best], [row["skill"] for row, _ in best], "--", where="post", color=GREY, lw=0.7)
    least, most = min(usd for _, usd in known), max(usd for _, usd in known)
    if is_log := 0 < least < most / 10:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if most < 100 * least else (1,)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(-0.03 * (most or 1), 1.1 * (most or 1))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda usd, _: f"${TICKS(usd)}"))
    axes.yaxis.set_major_formatter(TICKS)
    axes.set(xlabel=f"Cost {per} (USD{', log scale' * is_log})", ylabel=canvas.text(subject.axis, 32, lines=3))
    axes.grid()
    canvas.legend(marks, names)
