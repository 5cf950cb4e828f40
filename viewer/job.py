"""Follows a job, or any folder of runs: its leaderboard, how far it has come, and a card for each floor."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.errors import InputError
from arena.ranking.sentences import verdicts
from arena.records.events import Json
from arena.records.folder import EVENTS, FLOOR, JOB, LEADERBOARD, PRIVATE, ROSTER
from arena.records.job import Cell, Job, Skipped, is_job, load_job
from arena.records.journal import is_being_written
from arena.records.lines import EventReader
from arena.records.paths import checked_path
from arena.records.results import FloorResult
from arena.records.run import load_run
from arena.records.text import one_line
from arena.scoring.places import measure, merits
from arena.viewer.colors import seat_color
from arena.viewer.feed import Feed, is_live
from arena.viewer.fields import mapping, sequence

MOST_SEATS = 6
"""On a card."""


@dataclass(frozen=True)
class CardSeat:
    name: str
    color: str
    figure: float | None = None


@dataclass(frozen=True)
class FloorCard:
    name: str
    state: str
    """`planned`, `live`, `stalled`, `unreadable`, `skipped`, `finished with errors`, or the state in its floor.json."""
    game: str = ""
    count: int = 0
    """Of its seats."""
    seats: list[CardSeat] = field(default_factory=list)
    """The first few; the best first, once it has ended."""
    measure: str = ""
    """What their figures are, if they have any."""
    error: str = ""
    opens: bool = True


@dataclass(frozen=True)
class JobSummary:
    title: str
    state: str
    """`live`, `stalled`, `partial` or `finished`; empty for a folder of runs that is no job."""
    progress: str
    notices: list[str]
    leaderboard: list[Json]
    verdicts: list[str]
    floors: list[FloorCard]
    """Those in play first."""


class JobFeed:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._ended: dict[str, tuple[int, FloorCard]] = {}
        """By floor: the time of its floor.json, and the card that was made from it."""

    def feed(self, name: str) -> Feed:
        """Of the floor whose card has this name, even if it has not begun."""
        for folder in self._cells(self._job()[0]):
            if one_line(folder) == name:
                return Feed.of_folder(self.path / folder)
        raise InputError(f"There is no floor '{one_line(name)}' here.")

    def summary(self) -> JobSummary:
        is_held = is_being_written(self.path)  # asked first, so that a job that is just ending is not taken for stalled
        job, notices = self._job()
        cards = [self._card(self.path / name, cell) for name, cell in self._cells(job).items()]
        cards.sort(key=lambda card: card.state != "live")
        done = sum(card.state.startswith("finished") for card in cards)
        total = f"{len(cards):,} floor{'s' * (len(cards) != 1)}"
        progress = total if done == len(cards) else f"{done:,} of {total} finished"
        state, rows, sentences = "live" if is_held else "", list[Json](), list[str]()
        if job:
            record = job.record
            state = state or {"running": "stalled", "finished": "finished"}.get(record.state, "partial")
            progress += f" · ${record.cost_usd:,.2f}" if record.cost_usd else ""
            notices += _caveats(state, record.error, done, len(cards))
            rows, sentences = self._leaderboard(job)
            progress += f" · {len(record.skipped):,} skipped" if record.skipped else ""
            cards += map(_skipped, record.skipped)
        return JobSummary(one_line(self.path.resolve().name), state, progress, notices, rows, sentences, cards)

    def _job(self) -> tuple[Job | None, list[str]]:
        try:
            return load_job(self.path) if is_job(self.path) and not (self.path / JOB).is_symlink() else None, []
        except InputError as error:  # the floors are still worth listing
            return None, [one_line(str(error).replace(f"{self.path}/", ""))]

    def _cells(self, job: Job | None) -> dict[str, Cell | None]:
        return {cell.name: cell for cell in job.record.floors} if job else dict.fromkeys(_runs_in(self.path))

    def _leaderboard(self, job: Job) -> tuple[list[Json], list[str]]:
        with suppress(OSError, ValueError, LookupError, TypeError, StopIteration, RuntimeError):
            if not (self.path / LEADERBOARD).is_symlink() and any(row["floors"] for row in job.leaderboard):
                return (rows := job.leaderboard), [*map(one_line, verdicts(rows))]
        return [], []

    def _card(self, folder: Path, cell: Cell | None) -> FloorCard:
        try:
            changed = (folder / FLOOR).stat().st_mtime_ns
        except OSError:
            changed = None
        time, ended = self._ended.get(folder.name, (None, None))
        if ended and time == changed and ended.state.startswith("finished"):
            return ended
        card = _planned(folder, cell)
        if folder.exists() and is_live(folder):
            return replace(card, state="live")
        if changed is None:
            if (folder / EVENTS).exists():
                return replace(card, state="stalled")
            error = one_line(cell.error or "") if cell else ""
            return replace(card, state="failed" if error else "planned", error=error, opens=False)
        try:
            card = _scored(card, load_run(folder).floor)
        except InputError:
            card = replace(card, state="unreadable")
        self._ended[folder.name] = changed, card
        return card


def holds_floors(path: Path) -> bool:
    return is_job(path) or (not (path / EVENTS).exists() and bool(_runs_in(path)))


def is_undecided(path: Path) -> bool:
    """A driver may yet take an empty folder, and claims it a moment before it writes what tells a job from a floor."""
    if checked_path(path).is_dir() and not any(path.iterdir()):
        return True
    written = (JOB, ROSTER, EVENTS)
    return (path / PRIVATE).exists() and not any((path / name).exists() for name in written) and is_being_written(path)


def _runs_in(path: Path) -> list[str]:
    """In the order in which people count."""
    names = [log.parent.name for log in path.glob(f"*/{EVENTS}") if log.is_file()]
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))


def _caveats(state: str, error: str | None, done: int, planned: int) -> list[str]:
    if state == "finished":
        return []
    partial = f"These results are partial: {done:,} of {planned:,} floors have finished."
    if state == "live":
        return [partial]
    why = "Nothing is playing this job" if state == "stalled" else f"The job stopped{f': {error}' if error else ''}"
    return [one_line(f"{partial} {why.removesuffix('.')}. `arena resume` plays the rest.")]


def _planned(folder: Path, cell: Cell | None) -> FloorCard:
    game, names = (cell.task or cell.game, cell.seats) if cell else (None, [])
    if not game and folder.exists():
        with suppress(InputError, StopIteration):
            opened = next(EventReader(folder / EVENTS).events()).payload
            settings = mapping(opened.get("settings"))
            game = settings.get("task") or settings.get("game") or opened.get("service")
            names = [str(mapping(card).get("seat")) for card in sequence(opened.get("roster"))]
    seats = [CardSeat(one_line(name), seat_color(index)) for index, name in enumerate(names[:MOST_SEATS])]
    game = "task" if game == folder.name else game
    return FloorCard(one_line(folder.name), "planned", one_line(game or ""), len(names), seats)


def _skipped(task: Skipped) -> FloorCard:
    reason = re.sub(rf"\S*/(?={re.escape(task.task)}[/:])", "", task.reason)  # a page may be shared
    return FloorCard(one_line(task.task), "skipped", error=one_line(reason), opens=False)


def _scored(card: FloorCard, floor: FloorResult) -> FloorCard:
    """Its seats are in the floor's own order, which is by skill for each chip staked where that is measured."""
    colors = {result.seat: seat_color(index) for index, result in enumerate(floor.results)}
    figures, title = floor.reward, "reward"
    if floor.skill_per_stake and not floor.task:
        per, unit, by_seat = measure(floor)
        figures = {seat: own.value for seat, own in by_seat.items()}
        title = f"skill per {per}{unit and f', in {unit}'}"
    seats = [CardSeat(one_line(seat), colors[seat], figures.get(seat)) for seat in [*merits(floor)][:MOST_SEATS]]
    faults = (
        f"{result.seat}: {fault}"
        for result in floor.results
        if (fault := result.error or (result.verifier_error and f"the verifier failed: {result.verifier_error}"))
    )
    error = one_line(floor.error or next(faults, ""))[:300]
    state = "finished with errors" if error and floor.state == "finished" else floor.state
    return replace(card, state=state, count=len(colors), seats=seats, measure=title, error=error)
