"""Jobs in the browser, in an exported file and in the TUI."""

import re
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from arena.benchmarks.speed.browser import serving
from arena.records.folder import EVENTS, FAILED, PRIVATE, holding
from arena.viewer.web import recording
from arena.viewer.web.export import export_page
from tests.support import ARENA, arena, family, living, need, play_tasks, start, until, write_task
from tests.tasks.test_steps import stepped_task
from tests.viewer import logs
from tests.viewer.conftest import aside
from tests.viewer.logs import event, opening, write_job
from tests.viewer.pages import at_event, open_dossier


def card(page, name):
    return page.locator(f"#floors .floor:has(h3:text-is('{name}'))")


@contextmanager
def viewer(path, port, state):
    command = ["env", f"XDG_STATE_HOME={state}", ARENA, "view", path, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def test_a_job_appears_before_its_first_floor_and_is_partial_until_its_last(page, casino, tmp_path):
    with serving(tmp_path) as url, holding(tmp_path):
        page.goto(url)
        expect(page.locator("#notices")).to_contain_text("Waiting for the run to start")
        (tmp_path / PRIVATE).write_text("{}")
        write_job(tmp_path, casino, done=0)
        expect(card(page, "floor-1")).to_contain_text("planned")
        write_job(tmp_path, casino, done=2)
        expect(page.locator("#notices")).to_contain_text("These results are partial: 2 of 3 floors have finished.")
        expect(page.locator("#leaderboard h2")).to_contain_text("so far")
        for words in ("finished", "infinite-deck-blackjack · 4 seats", *casino.floor.standings):
            expect(card(page, "floor-1")).to_contain_text(words)
        best = max(own.value for own in casino.floor.skill_per_stake.values())
        assert float(card(page, "floor-1").locator(".seat b").first.text_content().replace("−", "-")) == pytest.approx(
            best, abs=0.01
        )
    with serving(tmp_path) as url:
        page.goto(url)
        expect(page.locator("#state")).to_have_text("stalled")
        write_job(tmp_path, casino, done=2, state="interrupted")
        expect(page.locator("#state")).to_have_text("partial")
        write_job(tmp_path, casino, done=3, state="finished")
        expect(page.locator("#state")).to_have_text("finished")
        expect(page.locator("#notices")).to_be_empty()


def test_pages_say_that_the_server_is_gone_and_recover_at_the_same_address(page, browser, casino, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    job = write_job(tmp_path / "job", casino, done=1)
    journal, floor = logs.start_log(job / "floor-3", opening("ann")), browser.new_page()
    with viewer(job, port, tmp_path) as url:
        page.goto(url)
        floor.goto(f"{url}?floor=floor-3")
        expect(page.locator("#facts")).to_contain_text("1 of 3")
        at_event(floor, 0)
    for own in (page, floor):
        expect(own.locator("#notices")).to_contain_text("server is gone")
    write_job(job, casino, done=2)
    journal.append([event("said", text="a word")])
    with viewer(job, port, tmp_path) as again:
        assert again == url
        expect(page.locator("#facts")).to_contain_text("2 of 3")
        at_event(floor, 1)
        for own in (page, floor):
            expect(own.locator("#notices")).not_to_contain_text("server is gone")
        assert floor.goto(f"http://127.0.0.1:{port}/an-old-secret/").status == 404
        expect(floor.locator("body")).to_contain_text("Open the address that `arena view` printed")
    floor.close()
    journal.close()


def test_an_open_page_follows_a_real_floor_that_is_stopped_resumed_and_killed(page, tmp_path):
    flags = ("--agent", "bot", "--game", "dragon-tiger", "--bankroll", 10**7, "--deadline", 600, "--out", "run")
    driver, run, left = start("run", *flags, cwd=tmp_path), tmp_path / "run", set()
    try:
        until((run / EVENTS).exists, "the floor to open")
        with serving(run) as url:
            page.goto(url)
            expect(page.locator("#facts")).to_contain_text("round")
            driver.send_signal(signal.SIGINT)
            driver.communicate()
            expect(page.locator("#state")).to_have_text("interrupted")
            driver = start("resume", "run", cwd=tmp_path)
            expect(page.locator("#state")).to_have_text("live")
            left = family(driver)
            driver.kill()
            expect(page.locator("#state")).to_have_text("stalled")
            expect(page.locator("#notices")).to_contain_text("arena resume plays on")
        with serving(tmp_path) as url:
            page.goto(url)
            expect(card(page, "run").locator(".pill")).to_have_text("stalled")
    finally:
        left |= family(driver)
        driver.kill()
        driver.communicate()
        until(lambda: not living(left), "the floor's processes to end")


def test_a_failed_verifier_shows_its_error_and_output_and_then_the_attempt_that_counts(page, tmp_path):
    need("bwrap")
    attempts = []
    for name, script in (
        ("bad", "echo 'no module named <b>x</b>'; exit 3"),
        ("good", "echo 1 > /logs/verifier/reward.txt"),
    ):
        task = write_task(tmp_path / name / "sum", script, **{"oracle/solve.sh": "true"})
        attempts += aside(play_tasks, tmp_path / name / "job", task, {"agent": "oracle"})
    job, folder = attempts[0].path.parent, attempts[0].path
    with serving(job) as url:
        page.goto(url)
        expect(page.locator("#floors .floor")).to_contain_text("the verifier failed")
        expect(page.locator("#floors .pill")).to_have_text("finished with errors")
        page.goto(f"{url}?floor={folder.name}#seq=999")
        expect(page.locator(".outcome h3")).to_have_text("The verifier failed for oracle")
        expect(page.locator(".outcome .down")).to_contain_text(attempts[0].floor.results[0].verifier_error[:40])
        expect(page.locator(".outcome pre")).to_have_text("no module named <b>x</b>")
        expect(page.locator("#standings .unit")).to_have_text("Reward")
        expect(page.locator("#standings .chips")).to_have_text("–")

        (job / FAILED).mkdir()
        folder.rename(job / FAILED / folder.name)
        attempts[1].path.rename(folder)
        expect(page.locator(".outcome [data-column=Reward]").last).to_have_text("1")
        expect(page.locator(".outcome h3")).to_have_text("The verifier has scored sum")


def test_a_job_of_tasks_shows_the_skipped_ones_and_each_steps_reward(page, tmp_path):
    need("bwrap")
    stepped_task(tmp_path / "tasks" / "stepped", **{"steps/two/solution/solve.sh": "true"})
    write_task(tmp_path / "tasks" / "large", "true", "sandbox: {gpus: 8}")
    done = arena("run", "--tasks-dir", tmp_path / "tasks", "--agent", "oracle", "--out", tmp_path / "job")
    assert done.returncode == 0, done.stderr
    with serving(tmp_path / "job") as url:
        page.goto(url)
        expect(card(page, "large")).to_contain_text("skipped")
        expect(card(page, "large").locator(".down")).to_contain_text(re.compile("^large/task.md.*gpus"))
        page.locator("#floors a").click()
        page.get_by_text("End", exact=True).first.click()
        expect(page.locator(".outcome .game")).to_have_text(["one1", "two0", "three1"])


def test_one_file_holds_a_jobs_leaderboard_and_floors(page, casino, tmp_path):
    job, out = write_job(tmp_path / "job", casino, done=3, state="finished"), tmp_path / "job.html"
    assert (done := arena("view", job, "--export", out)).returncode == 0
    assert not done.stderr
    page.context.set_offline(True)
    page.goto(out.as_uri())
    expect(page.locator("#leaderboard .ranking .seat-name")).to_have_count(3)
    card(page, "floor-2").click()
    page.get_by_text("End", exact=True).first.click()
    open_dossier(page, "thinker")
    expect(page.locator(".thought").first).to_contain_text("The first legal action")
    page.get_by_text("See as this seat").click()
    expect(page.locator("#notices")).to_contain_text("only what thinker could know")
    page.get_by_text("All floors").click()
    expect(page.locator("#floors .floor")).to_have_count(3)


def test_a_file_that_would_be_too_large_says_what_it_leaves_out(page, casino, tmp_path, monkeypatch):
    job, out = write_job(tmp_path / "job", casino, done=3, state="finished"), tmp_path / "job.html"
    replay = next(part for part in recording.record_floor(casino.path)[0] if part.part == "replay")
    monkeypatch.setattr(recording, "MAX_BYTES", 2 * len(replay.data) + 100)
    [notice] = export_page(job, out)
    assert "the replays of 1 floor, and the seats' details of 2 floors" in notice
    page.goto(out.as_uri())
    expect(page.locator("#notices")).to_have_text(notice)
    expect(page.locator("#floors .floor")).to_have_count(3)
    expect(page.locator("#floors a.floor")).to_have_count(2)
