from arena.cli.progress import Progress
from tests.viewer.logs import event, opening, write_log


def test_a_thousand_seats_that_fail_take_a_few_lines(tmp_path, capsys):
    seats, progress = [f"seat-{number}" for number in range(1000)], Progress()
    failures = [event("seat_status", seat, status="ended", outcome="error", text=f"{seat} failed") for seat in seats]
    progress.follow(write_log(tmp_path, opening(*seats), *failures, event("floor_closed", text="It closes")))
    lines = [line.partition(" ")[2] for line in capsys.readouterr().err.splitlines()]
    assert lines[1:3] == ["It opens", "seat-0 failed"]
    assert lines[-3:] == ["seat-15 failed", "… and 984 more such lines, which are in events.jsonl", "It closes"]
