import socket
import tomllib

import psutil
import pytest

from arena import InputError, load_job
from tests.support import arena, bot, counter_service, events, need, outputs, play, results, shell_agent, write_roster

ACT = 'curl -s -o /dev/null -w "%{{http_code}} " "$ARENA_SERVICE_URL/act" -d \'{{"request_id": "{}", "action": {}}}\''
ADD = '{{"verb": "add", "args": {{"n": {}}}}}'


def test_the_gate_supplies_status_codes_and_repeats(tmp_path):
    need("curl")
    tries = [("t9", ADD.format(1)), ("t0", '{"verb": "win"}'), ("t0", ADD.format(7)), *[("t0", ADD.format(2))] * 2]
    script = "; ".join(ACT.format(*attempt) for attempt in tries)
    admin = 'curl -s -o /dev/null -w "%{http_code}" "$ARENA_SERVICE_URL/_admin/standings"'
    run = play(tmp_path / "run", shell_agent("a", f"{script}; {admin}"), environment_manifest=counter_service(tmp_path))
    assert outputs(run, "a")[0] == "409 422 422 200 200 404"
    assert (run.floor.reward, len(events(run, "action_applied"))) == ({"a": 2}, 1)


def test_the_services_own_start_counts_and_a_crashed_seat_holds_up_nobody(tmp_path):
    seats = (shell_agent("crasher", before_start="exit 3"), bot(name="bot"))
    run = play(tmp_path / "run", *seats, environment_manifest=counter_service(tmp_path), service_env={"START": "40"})
    assert [(result.outcome, result.moves) for result in run.floor.results] == [("error", 0), ("finished", 3)]
    assert run.floor.starting_bankroll == 40
    assert run.floor.reward["bot"] == run.floor.standings["bot"] - 40 >= 3
    assert not [child for child in psutil.Process().children(recursive=True) if "service.py" in child.cmdline()]


def test_a_service_that_dies_fails_the_floor_with_what_was_recorded(tmp_path):
    run = play(
        tmp_path / "run", bot(count=2), environment_manifest=counter_service(tmp_path), service_env={"CRASH_AT": "2"}
    )
    assert (run.floor.state, run.floor.reward) == ("failed", {})
    assert sum(result.moves for result in results(run).values()) == 2
    assert "the counter broke" in (run.path / "service.log").read_text()


def test_standings_that_cannot_be_read_fail_the_floor_before_play(tmp_path):
    run = play(tmp_path / "run", bot(), environment_manifest=counter_service(tmp_path), standings_path="/nowhere")
    assert run.floor.state == "failed"
    assert "--standings-path" in run.floor.error


def test_a_service_that_never_starts_fails_the_floor_with_its_log(tmp_path):
    manifest = counter_service(tmp_path)
    (tmp_path / "service.py").write_text("raise SystemExit('no database')")
    run = play(tmp_path / "run", bot(), environment_manifest=manifest)
    assert run.floor.state == "failed"
    assert "no database" in run.floor.error


def test_a_port_in_use_is_never_played(tmp_path):
    manifest = counter_service(tmp_path)
    with socket.create_server(("127.0.0.1", tomllib.loads(manifest.read_text())["environment"]["services"][0]["port"])):
        assert "is in use" in play(tmp_path / "run", bot(), environment_manifest=manifest).floor.error


def test_several_services_need_a_choice(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    other = f'name = "files"\ncommand = "python3 -m http.server -b 127.0.0.1 {port}"\nport = {port}\nhealth_path = "/"'
    manifest = counter_service(tmp_path, f"[[environment.services]]\n{other}")
    with pytest.raises(InputError, match="--service: counter, files"):
        play(tmp_path / "run", bot(), environment_manifest=manifest)
    assert play(tmp_path / "run", bot(), environment_manifest=manifest, service="counter").floor.results[0].moves == 3


@pytest.mark.parametrize("score", ["float('nan')", "10**400"])
def test_a_score_that_is_no_finite_number_is_put_down_to_the_service(tmp_path, score):
    manifest, program = counter_service(tmp_path), tmp_path / "service.py"
    program.write_text(program.read_text().replace('+= move["action"]["args"]["n"]', f"= {score}"))
    error = play(tmp_path / "run", bot(name="a"), environment_manifest=manifest).floor.error
    assert error == "the service counter failed: GET /_admin/standings gives no finite number for a"


def test_the_floors_of_a_job_take_turns_at_the_services_port(tmp_path):
    flags = ["--environment-manifest", counter_service(tmp_path), "--agents", write_roster(tmp_path, bot(count=2))]
    done = arena("tournament", *flags, "--floors", 3, "--out", "job", cwd=tmp_path)
    assert done.returncode == 0 and "play one at a time" in done.stderr, done.stderr
    assert [(cell.state, cell.attempts) for cell in load_job(tmp_path / "job").record.floors] == [("finished", 1)] * 3
