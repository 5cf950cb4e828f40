"""Each agent's costliest kinds of mistake, in the games where the best move is known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from arena.records.folder import SKILL
from arena.records.lines import LineReader
from arena.report.canvas import COLOURS, Canvas, note_rows
from arena.report.casino.mistakes import find_mistakes
from arena.report.document import AGENT, Chart, Column, Section, Table
from arena.report.subject import Subject, own_seats
from arena.report.wording import listed, number

_MOST_LISTED, _MOST_DRAWN = 3, 5
_HATCHES = ("", "/////", "", "\\\\\\\\\\", "", "")
_DEFINITIONS = (
    "A mistake is a move that was worth less than the best one, on what the agent could see. Its cost is that gap in "
    "expected winnings, whatever the cards then did. A round that an agent left unplayed costs what it forfeited."
)


@dataclass
class Kind:
    count: int = 0
    cost: float = 0
    """In the game's stakes, as is `worst`."""
    worst: float = 0
    example: str = ""


@dataclass
class Record:
    """Of one agent in one game."""

    rounds: int = 0
    kinds: defaultdict[str, Kind] = field(default_factory=lambda: defaultdict(Kind))

    def per_100(self, kind: str) -> float:
        return 100 * self.kinds[kind].cost / self.rounds if kind in self.kinds else 0


def mistakes(subject: Subject) -> Section | None:
    charts, tables, notes = [], [], []
    for game in subject.games:
        title, unit, records = subject.title_of(game), subject.floors_of(game)[0].cell.unit, records_of(subject, game)
        if flawless := [agent for agent, record in records.items() if not record.kinds]:
            notes.append(f"At {title}, {listed(flawless)} made no mistake.")
        if len(flawless) == len(records):
            continue
        name = f"mistakes-{subject.slug_of(game)}"
        charts.append(Chart(name, f"What mistakes cost at {title}, by kind.", partial(_draw, title, records, unit)))
        caption = (
            f"Each agent's costliest kinds of mistake at {title}, at most {_MOST_LISTED}. The cost is in {unit}, and "
            "the example is the costliest of its kind."
        ) + " A slash in the betting is the shared card." * (subject.id_of(game) == "leduc-poker")
        if house := subject.games[game].house:
            caption += f" The best move is the best reply to the house bot {house}."
        tables.append(Table.of(name, caption, _rows(records)))
    return Section("Mistakes", [" ".join([_DEFINITIONS, *notes])], charts, tables) if tables or notes else None


def records_of(subject: Subject, game: str | None) -> dict[str, Record]:
    """Empty for a game in which no decision is judged."""
    records = defaultdict[str, Record](Record)
    floors = [floor for floor in subject.floors_of(game) if floor.cell.unit != "reward"]
    if not any(row["kind"] == "decision" for floor in floors for row in LineReader(floor.run.path / SKILL).read()):
        return {}
    for floor in floors:
        rows = LineReader(floor.run.path / SKILL).read()
        agents = {seat.seat: seat.entry for seat in own_seats(floor)}
        for seat, agent in agents.items():
            records[agent].rounds += floor.run.floor.skill[seat].rounds
        stakes, unit = floor.cell.scale * floor.game.units_a_floor, floor.cell.unit.partition(" per ")[0]
        for found in (found for found in find_mistakes(floor.run.events(), rows) if found.seat in agents):
            kind, cost = records[agents[found.seat]].kinds[found.kind], found.chips * stakes
            kind.count, kind.cost = kind.count + 1, kind.cost + cost
            if cost > kind.worst:
                where = f"{subject.name_of(floor)}, round {found.round}"
                where += f", seat {found.seat}" * (found.seat != agents[found.seat])
                what = "; ".join(filter(None, (found.situation, f"cost {cost:,.{2 if cost >= 0.1 else 3}f} {unit}")))
                kind.worst, kind.example = cost, f"{what} ({where})"
    return {agent: records[agent] for agent in subject.agents if records[agent].rounds}


def _rows(records: dict[str, Record]) -> Iterator[dict[Column, str | None]]:
    for agent, record in records.items():
        for at, name in enumerate(sorted(record.kinds, key=record.per_100, reverse=True)[:_MOST_LISTED]):
            yield {
                AGENT: "" if at else agent,
                Column("Rounds"): "" if at else f"{record.rounds:,}",
                Column("Mistake", "name"): name,
                Column("Times"): f"{record.kinds[name].count:,}",
                Column("Cost"): number(record.per_100(name)),
                Column("Example", "prose"): record.kinds[name].example,
            }


def _draw(title: str, records: dict[str, Record], unit: str, canvas: Canvas) -> None:
    [axes] = canvas.panels(list(records), extra=0.72)
    axes.set_title(canvas.text(title, 28))
    kinds = sorted({kind for record in records.values() for kind in record.kinds})
    kinds.sort(key=lambda kind: -sum(record.per_100(kind) for record in records.values()))
    groups = [(kind, [kind], colour) for kind, colour in zip(kinds[:_MOST_DRAWN], COLOURS, strict=False)]
    groups += [("other kinds", kinds[_MOST_DRAWN:], "#bbbbbb")] * (len(kinds) > _MOST_DRAWN)
    ends, bars = [0.0] * len(records), []
    for (_, members, colour), hatch in zip(groups, _HATCHES, strict=False):
        costs = [sum(map(record.per_100, members)) for record in records.values()]
        bars.append(axes.barh(range(len(records)), costs, 0.65, ends, color=colour, hatch=hatch, ec="white", lw=0.3))
        ends = [end + cost for end, cost in zip(ends, costs, strict=True)]
    axes.set(xlim=(0, 1.03 * max(ends)), xlabel=canvas.text(f"Cost ({unit})", 32))
    note_rows(axes, [number(end, 1) for end in ends], "Total")
    canvas.legend(bars, [canvas.text(kind, 44) for kind, _, _ in groups])
