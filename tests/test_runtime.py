"""Programs that play several floors: from threads, in a warm Runtime, and as a job. Ray is real."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import arena
from arena import FloorConfig, JobConfig, Roster, Runtime, run_floor, run_job
from arena.world.verify import verify
from tests.support import KEY, PLAY, ROOT, bot, living, llm, outputs, shell_agent, until

TELLING = """
    def outcomes(self):
        import builtins, os
        builtins.floors_here = getattr(builtins, "floors_here", 0) + 1
        return {"edition": %d, "cwd": os.getcwd(), "mark": os.environ.get("MARK"), "floors_here": builtins.floors_here}
"""


def config(out, *agents, **settings):
    roster = Roster(agents=list(agents or [bot(count=2)]))
    return FloorConfig(**{"game": "european-roulette", "hands": 2, **settings}, roster=roster, out=out)


def keys_sent(model):
    """Since the last time that this was asked."""
    requests, model.requests[:] = list(model.requests), []
    return {value for request in requests for name, value in request.headers.items() if name.lower() == "authorization"}


def workers():
    return {child for child in psutil.Process().children(recursive=True) if child.name().startswith("ray::")}


def test_three_threads_play_three_floors_and_leave_the_process_as_it_was(tmp_path):
    before = dict(os.environ), os.getcwd(), list(sys.path), set(psutil.Process().children())
    with ThreadPoolExecutor(3) as threads:
        runs = list(threads.map(lambda hands: run_floor(config(tmp_path / str(hands), hands=hands)), (1, 2, 3)))
    assert [[seat.moves for seat in run.floor.results] for run in runs] == [[1, 1], [2, 2], [3, 3]]
    assert (dict(os.environ), os.getcwd(), sys.path) == before[:3]
    until(lambda: not living(set(psutil.Process().children()) - before[3]), "Ray to end", timeout=5)


def test_the_workers_of_a_job_share_what_its_game_loads(tmp_path):
    def has_numpy(process):
        return any("numpy" in region.path for region in process.memory_maps())

    roster = Roster(agents=[bot("optimal"), bot("random")])
    with Runtime():
        run_job(JobConfig(roster=roster, game="heads-up-no-limit-holdem", floors=2, hands=1, out=tmp_path / "job"))
        (fork_server,) = {worker.parent() for worker in workers()}
        assert has_numpy(fork_server)


def test_a_runtime_uses_its_workers_again_and_replaces_one_that_died_idle(tmp_path):
    with Runtime():
        run_floor(config(tmp_path / "first"))
        run_floor(config(tmp_path / "second"))
        kept = workers()
        files = {worker: worker.num_fds() for worker in kept}
        for n in range(8):
            run_floor(config(tmp_path / str(n)))
        assert workers() == kept
        assert all(worker.num_fds() < files[worker] + 8 for worker in kept)  # Ray may open a connection or two
        assert not [file for worker in kept for file in worker.open_files() if file.path.startswith(str(tmp_path))]
        for kind in ("ray::Service", "ray::FloorSup"):
            next(worker for worker in workers() if worker.name().startswith(kind)).kill()
            run = run_floor(config(tmp_path / kind))
            assert [seat.outcome for seat in run.floor.results] == ["finished"] * 2
            assert "actor_restarted" not in {event.type for event in run.events()}
        kept |= workers()
    until(lambda: not living(kept), "the workers to end", timeout=5)


def test_the_next_floor_sees_an_edited_world_and_nothing_of_the_last(tmp_path, monkeypatch):
    world = (ROOT / "services/worlds/rock_paper_scissors.py").read_text()
    seen = []
    with Runtime():
        for edition, mark in ((1, "first"), (2, None), (3, "third")):
            (tmp_path / "mine.py").write_text(world + TELLING % edition)
            os.utime(tmp_path / "mine.py", (0, 0))  # the same size and time, which Python's own cache goes by
            (here := tmp_path / str(edition)).mkdir()
            monkeypatch.chdir(here)
            monkeypatch.setenv("MARK", mark) if mark else monkeypatch.delenv("MARK")
            seen.append(run_floor(FloorConfig(benchmark="../mine.py", hands=1)).floor.outcomes)
    assert [(told["edition"], told["mark"]) for told in seen] == [(1, "first"), (2, None), (3, "third")]
    assert [told["cwd"] for told in seen] == [str(tmp_path / name) for name in "123"]
    assert len({told["floors_here"] for told in seen}) == 1


def test_keys_files_and_processes_stay_with_their_floor(tmp_path, model, monkeypatch):
    leaver = shell_agent("a", 'echo x > "$HOME/left"; echo x > left; (setsid sleep 986 &); ' + PLAY)
    finder = shell_agent("a", 'ls left "$HOME/left"; ' + PLAY)
    with Runtime():
        run_floor(config(tmp_path / "first", llm(), leaver))
        assert ["sleep", "986"] not in living(psutil.process_iter())
        assert keys_sent(model) == {f"Bearer {KEY}"}
        monkeypatch.setenv("OPENAI_API_KEY", "sk-another-key-0123456789")
        run_floor(config(tmp_path / "second", llm()))
        assert keys_sent(model) == {"Bearer sk-another-key-0123456789"}
        assert outputs(run_floor(config(tmp_path / "third", finder)), "a")[0].count("No such file") == 2


def test_run_job_plays_a_tournament_and_raises_on_bad_input(tmp_path):
    roster = Roster(agents=[bot("optimal"), bot("random")])
    settings = {"roster": roster, "games": ["kuhn-poker"], "hands": 4, "floors": 4, "concurrency": 2}
    job = run_job(JobConfig(**settings, out=tmp_path / "job"))
    assert job.record.state == "finished"
    assert [verify(run.path / "events.jsonl").status for run in job.runs()] == ["verified"] * 4
    assert job.leaderboard == arena.load_job(tmp_path / "job").leaderboard
    assert len(json.loads((job.path / "leaderboard.json").read_text())) == 2
    with pytest.raises(arena.InputError, match="job"):
        run_job(JobConfig(**settings, out=tmp_path / "job"))
