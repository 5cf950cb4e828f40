"""Each pair of agents."""

from functools import partial
from itertools import combinations, pairwise

from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from arena.records.events import Json
from arena.report.canvas import COLUMN, PAGE, TICKS, Canvas
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject
from arena.report.wording import bounds, decimals, number

_MOST_LISTED = 8
"""With more agents, the table has only neighbours."""
_MOST_IN_A_COLUMN, _MOST_WITH_NUMBERS = 5, 12


def head_to_head(subject: Subject) -> Section | None:
    if len(placed := subject.placed) < 2:
        return None
    is_whole = len(placed) <= _MOST_LISTED
    pairs = [(row, _match(row, rival)) for row, rival in (combinations(placed, 2) if is_whole else pairwise(placed))]
    places, samples = decimals(match["difference"] for _, match in pairs), f"{subject.sample}s"
    rows = (
        {
            AGENT: row["agent"],
            Column("Rival", "name"): match["agent"],
            Column("Lead"): number(match["difference"], places),
            Column("95% interval"): bounds(match, places),
            Column("Told apart"): None if match["low"] is None else "yes" if match["separated"] else "no",
            Column("Won–lost–tied"): f"{match['won']}–{match['lost']}–{match['tied']}",
        }
        for row, match in pairs
    )
    caption = (
        f"{'Each pair' if is_whole else 'Each agent and the next'}: the lead in {subject.unit}, and the {samples} "
        "in which the agent did better than its rival, worse, and the same."
    )
    figure = f"The lead of each row's agent over each column's, in {subject.unit}."
    if subject.has_intervals:
        caption += " The intervals hold for all pairs at once."
    if len(placed) > _MOST_WITH_NUMBERS:
        figure += " A dot has the colour of a lead that may be chance."
    if any(match["separated"] for row in placed for match in row["versus"]):
        figure += " A filled cell with a star is a lead whose interval excludes zero, at 95% for all pairs at once."
    else:
        figure += " No pair is told apart."
    chart = Chart("head-to-head", figure, partial(_draw, subject))
    return Section("Head to head", charts=[chart], tables=[Table.of("head-to-head", caption, rows)])


def _match(row: Json, rival: Json) -> Json:
    return dict(next(match for match in row["versus"] if match["agent"] == rival["agent"]))


def _draw(subject: Subject, canvas: Canvas) -> None:
    placed, count = subject.placed, len(subject.placed)
    [axes] = canvas.panels([row["agent"] for row in placed])
    names = [canvas.name(row["agent"], numbered=True) for row in placed]
    has_numbers, is_narrow = count <= _MOST_WITH_NUMBERS, count <= _MOST_IN_A_COLUMN
    matches = {(x, y): _match(row, rival) for y, row in enumerate(placed) for x, rival in enumerate(placed) if x != y}
    has_colour = not has_numbers or any(match["separated"] for match in matches.values())
    step = 0.25 if has_numbers or any("\n" in name for name in names) else 0.17
    canvas.figure.set_size_inches(COLUMN if is_narrow else PAGE, 0.6 + 0.35 * has_colour + step * count)
    largest = max(abs(match["difference"]) for match in matches.values()) or 1
    shades = ScalarMappable(Normalize(-largest, largest), "RdBu")
    places = max(0, decimals([largest]) - (largest >= 10))
    for (x, y), match in matches.items():
        lead, is_apart = match["difference"], match["separated"]
        shade = shades.cmap(shades.norm(lead))
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=shade if is_apart else "#eeeeee", ec="white", lw=0.8))
        if text := number(lead, places) * has_numbers + "*" * is_apart:
            ink = "white" if is_apart and abs(lead) > 0.62 * largest else "black"
            axes.text(x, y, text, ha="center", va="center_baseline", color=ink, fontsize=6.5, in_layout=False)
        else:
            axes.plot(x, y, "o", color=shade, markersize=3.5, mew=0)
    axes.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5))
    axes.set_yticks(range(count), names)
    axes.set_xticks(range(count), [f"{'#' * (count <= 16)}{at}" for at in range(1, count + 1)])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    label = canvas.text(f"Lead of row over column ({subject.unit})", 30 if is_narrow else 80, 3)
    if not has_colour:
        axes.set_xlabel(label)
        return
    # A few hundred shades would be drawn as a bitmap.
    bar = canvas.figure.colorbar(
        shades,
        ax=axes,
        location="bottom",
        label=label,
        format=TICKS,
        aspect=30,
        pad=0.02,
        boundaries=[largest * (at / 20 - 1) for at in range(41)],
        ticks=MaxNLocator(4, steps=[1, 2, 5, 10]),
    )
    bar.minorticks_off()
