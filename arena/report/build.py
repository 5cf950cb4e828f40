"""From job folders to the files of their report."""

import io
from collections.abc import Sequence
from pathlib import Path

from arena.ranking.leaderboard import leaderboard, write_leaderboard_csv
from arena.ranking.league import load_league
from arena.report.folder import check_outside, write_files


def write_report(jobs: Sequence[Path], out: Path) -> list[str]:
    """Returns the names of the files."""
    check_outside(out, jobs)
    write_leaderboard_csv(table := io.StringIO(), leaderboard(load_league(jobs)))
    write_files(out, files := {"leaderboard.csv": table.getvalue().encode()})
    return list(files)
