"""`arena rank`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.output import note, print_json


def rank(
    jobs: Annotated[list[Path], typer.Argument(metavar="JOB...", help="The folders of jobs that are comparable.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print it in the form of leaderboard.json.")] = False,
) -> None:
    """Join jobs into one leaderboard. It plays nothing and changes no file."""
    from arena.cli.leaderboard import print_ranking
    from arena.ranking.leaderboard import leaderboard
    from arena.ranking.league import load_league
    from arena.ranking.outcomes import mean_outcomes

    rows = leaderboard(league := load_league(jobs))
    if as_json:
        print_json(rows)
    else:
        print_ranking(rows, league.is_tasks, mean_outcomes(league.floors))
    for sentence in league.left_out:
        note(sentence)
