"""Runs a planned job in the foreground."""

import time
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

from arena.cli.leaderboard import print_leaderboard
from arena.cli.output import print_json, say, wrapped
from arena.cli.progress import say_after
from arena.cli.signals import Signals
from arena.errors import FloorError
from arena.plan.job import JobPlan
from arena.records.job import Job
from arena.records.results import FloorResult
from arena.runner.job import JobRunner


def play_job(plan: JobPlan, *, as_json: bool, resume: Path | None = None) -> int:
    started = time.monotonic()

    def report(text: str) -> None:
        with suppress(OSError, SystemExit):  # a terminal that has gone away must not take the job with it
            say_after(started, text)

    running = JobRunner(plan, report, resume)
    signals = Signals(running)
    running.start()
    while not wait([running.result], timeout=0.2).done:  # a short wait, so that signals are heard
        pass
    report_job(job := running.result.result(), as_json)
    if signals.heard and job.record.state != "finished":
        return 128 + signals.heard[0]
    if job.record.state == "failed":
        raise FloorError(f"the job failed: {job.record.error}")
    if job.record.state == "finished" and not any(_has_a_result(run.floor) for run in job.runs()):
        raise FloorError(f"no seat played and was scored; see each seat's outcome, and its logs in {job.path}")
    return 0


def _has_a_result(floor: FloorResult) -> bool:
    if floor.task:
        return any(seat.outcome != "error" and floor.reward[seat.seat] is not None for seat in floor.results)
    return any(seat.moves for seat in floor.results)


def report_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job.leaderboard)
        return
    if skipped := job.record.skipped:
        say(f"Skipped, and so not in the ranking: {len(skipped)} task{'s' * (len(skipped) > 1)}")
        for task in skipped:
            say(wrapped(f"  {task.task}: {task.reason}", 4))
    print_leaderboard(job)
