"""Derives a job's summaries from its floors' folders."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from arena.ranking.leaderboard import leaderboard, write_leaderboard_csv
from arena.ranking.league import league_of
from arena.ranking.outcomes import mean_outcomes
from arena.records.episodes import job_episodes
from arena.records.events import Json
from arena.records.folder import JOB, LEADERBOARD, METRICS, OUTCOMES, RESULTS, replacing, write_json
from arena.records.job import Job, JobRecord
from arena.records.results import FloorResult
from arena.scoring.metrics import measure


def write_standing(folder: Path, record: JobRecord, floors: Mapping[str, FloorResult]) -> list[Json]:
    """What is kept fresh while a job runs. `floors` are those that have ended, by name. Returns the leaderboard."""
    rows = leaderboard(league := league_of(Job(folder, record), floors))
    if means := mean_outcomes(league.floors):
        write_json(folder / OUTCOMES, means)
    write_json(folder / LEADERBOARD, rows)
    with replacing((folder / LEADERBOARD).with_suffix(".csv")) as file:
        write_leaderboard_csv(file, rows)
    write_json(folder / JOB, record.model_dump())
    return rows


def write_job_summaries(folder: Path, record: JobRecord, floors: Mapping[str, FloorResult]) -> None:
    with replacing(folder / RESULTS) as joined:
        for name in (cell.name for cell in record.floors if cell.name in floors):
            with (folder / name / RESULTS).open(encoding="utf-8") as rows:
                shutil.copyfileobj(rows, joined)
    write_json(folder / METRICS, measure(job_episodes(Job(folder, record)), "eval"))
    write_standing(folder, record, floors)  # last, since job.json says that the job has ended
