"""From job folders to the files of their report."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.errors import InputError
from arena.ranking.leaderboard import leaderboard, write_leaderboard_csv
from arena.ranking.league import load_league
from arena.report.document import Document
from arena.report.figures import draw_charts
from arena.report.folder import check_outside, write_files
from arena.report.formats.latex import latex
from arena.report.formats.markdown import markdown
from arena.report.formats.page import page
from arena.report.sections.cost import cost
from arena.report.sections.faults import faults
from arena.report.sections.games import games
from arena.report.sections.head_to_head import head_to_head
from arena.report.sections.methods import methods
from arena.report.sections.mistakes import mistakes
from arena.report.sections.poker import poker
from arena.report.sections.ranking import ranking
from arena.report.subject import Subject
from arena.report.wording import counted, listed

_SECTIONS = (ranking, games, head_to_head, cost, faults, poker, mistakes, methods)


class Written(NamedTuple):
    files: list[str]
    lacking: set[str]
    """The characters for which the PDF figures found no font."""


def write_report(jobs: Sequence[Path], out: Path) -> Written:
    check_outside(out, jobs)
    subject = load_subject(jobs)
    document = compose(subject)
    figures, lacking = draw_charts(document.charts, subject.agents)
    write_leaderboard_csv(table := io.StringIO(), subject.rows)
    texts = {
        "report.html": page(document, figures),
        "leaderboard.tex": latex(document),
        "leaderboard.md": markdown(document),
        "leaderboard.csv": table.getvalue(),
    }
    files = {name: text.encode(errors="backslashreplace") for name, text in texts.items()} | figures
    write_files(out, files)
    return Written(list(files), lacking)


def load_subject(jobs: Sequence[Path]) -> Subject:
    league = load_league(jobs)
    if not (rows := leaderboard(league)):
        raise InputError(f"{jobs[0]}: only unranked bots have played so far; use `arena resume`")
    return Subject(league, rows)


def compose(subject: Subject) -> Document:
    records = [job.record for job in subject.league.jobs]
    names = listed(dict.fromkeys("the suite " * bool(record.suite) + record.name for record in records))
    kinds = {floor.cell.task for floor in subject.floors} if subject.league.is_tasks else subject.games
    summary = (
        f"{counted(len(subject.rows), 'agent')}, {counted(len(kinds), 'task' if subject.league.is_tasks else 'game')} "
        f"and {counted(len(subject.floors), 'floor')}."
    )
    for job in (job for job in subject.league.jobs if job.record.state != "finished"):
        summary += f" The job {job.path.resolve().name} has not finished, so these results are partial."
    sections = (section for make in _SECTIONS if (section := make(subject)))
    return Document(f"Results of {names}", summary, list(sections))
