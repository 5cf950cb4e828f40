"""A table with one row a seat."""

from collections.abc import Iterator
from pathlib import Path

from arena.cli.export_file import write_new
from arena.cli.export_formats import Written
from arena.records.csv_file import write_csv
from arena.records.episodes import Episode, load_episodes
from arena.records.events import Json

UNIT = "seats"
_COLUMNS = (
    *("floor", "state", "task", "example_id", "seat", "role", "agent", "model", "trainable", "outcome"),
    *("standing", "reward", "skill", "skill_stderr", "rounds"),
    *("moves", "timeouts", "nudges", "llm_calls", "total_tokens", "cost_usd", "error"),
)


def write(source: Path, out: Path) -> Written:
    rows = (row for episode in load_episodes([source]) for row in _rows(episode))
    return Written(write_new(out, lambda file: write_csv(file, _COLUMNS, rows)))


def _rows(episode: Episode) -> Iterator[Json]:
    if not (floor := episode.floor):
        return
    for trace in episode.traces():
        seat, skill = trace.seat, floor.skill.get(trace.seat.seat)
        error = seat.error or trace.summary["verifier_error"] or floor.error
        yield {
            **seat.model_dump(),
            "floor": episode.path.resolve().name,
            "state": floor.state,
            "task": trace.summary.get("task_name"),
            "example_id": episode.example,
            "role": seat.entry,
            "standing": floor.standings.get(seat.seat),
            "reward": floor.reward.get(seat.seat),
            **({"skill": skill.value, "skill_stderr": skill.stderr, "rounds": skill.rounds} if skill else {}),
            "error": error,
        }
