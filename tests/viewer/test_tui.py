"""The TUI, driven by Textual's pilot."""

import re
from types import SimpleNamespace

import pytest

from arena.records.folder import holding
from arena.viewer.feed import Feed
from arena.viewer.job import JobFeed
from arena.viewer.tui import tables
from arena.viewer.tui.app import WatchApp
from arena.viewer.tui.job_app import JobApp
from arena.viewer.tui.run_app import RunApp
from tests.viewer import logs
from tests.viewer.logs import event, opening
from tests.viewer.screens import shows, wait_for


def watch(path):
    return WatchApp(Feed.open(path))


def standings(screen):
    rows = re.findall(r"^│ +\d+ (\S+) +([\d,.]+) ", screen, re.M)
    return {seat: float(chips.replace(",", "")) for seat, chips in rows}


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_a_finished_floor_plays_to_the_standings_of_floor_json(casino, size):
    async with watch(casino.path).run_test(size=size) as pilot:
        await shows(pilot.app, "▶ 2×", "Dossier", "Quit")
        await pilot.press("+", "+", "+", "+")
        screen = await shows(pilot.app, "casino  finished", "±", "The floor closes", without=["Tables"])
        assert standings(screen) == casino.floor.standings
        assert f"${casino.floor.results[-1].cost_usd:.4f}" in screen


async def test_it_steps_jumps_and_shows_the_cards_of_that_moment(tmp_path):
    deal = event(
        "dealt", text="A deal", place="felt", cards={"ann": ["As", "Td"], "dealer": ["??"]}, bets={"ann": 5}, pot=9
    )
    settle = event("round_settled", text="ann wins", place="felt", net={"ann": 7}, scores={"ann": 107})
    async with watch(logs.write_log(tmp_path, opening("ann"), deal, settle)).run_test() as pilot:
        await shows(pilot.app, "Standings")
        await pilot.press("end")
        assert standings(await shows(pilot.app, "ann wins", "+7")) == {"ann": 107}
        await pilot.press("left")
        screen = await shows(pilot.app, "paused", "felt", "A♠ T♦", "░░", "● 5", "pot 9", without=["ann wins"])
        assert standings(screen) == {"ann": 100}
        await pilot.press("[")
        await shows(pilot.app, "paused", without=["pot 9"])
        await pilot.press("space")
        await shows(pilot.app, "ann wins")


async def test_a_resumed_floor_is_shown_through_its_stop(tmp_path):
    async with watch(logs.resumed_run(tmp_path)).run_test(size=(200, 50)) as pilot:
        await shows(pilot.app, "Standings")
        await pilot.press("end")
        screen = await shows(pilot.app, "test  finished", "Waiting for the service", "Restarting the proxy of ann")
        assert standings(screen) == {"ann": 130, "bob": 70}
        await pilot.press("left")
        await shows(pilot.app, "paused", "is resumed", "starting", "finished", without=["interrupted", " left"])
        await pilot.press("left")
        await shows(pilot.app, "test  failed", "The floor stops (disk full)")


async def test_the_filter_takes_keys_that_would_otherwise_act(tmp_path):
    lines = [event("said", text=text) for text in ("a [q] quip", "something else")]
    async with watch(logs.write_log(tmp_path, opening("ann"), *lines)).run_test() as pilot:
        await shows(pilot.app, "something else")
        await pilot.press("/", *"[Q] q", "enter")
        await shows(pilot.app, "a [q] quip", without=["something else"])
        await pilot.press("escape")
        await shows(pilot.app, "something else")


async def test_the_log_keeps_to_its_end_unless_it_is_scrolled_back(tmp_path):
    journal = logs.start_log(tmp_path, opening("ann"), *(event("said", text=f"line {n}.") for n in range(99)))
    async with watch(tmp_path).run_test(size=(80, 40)) as pilot:
        await shows(pilot.app, "line 98.")
        await pilot.resize_terminal(80, 24)
        journal.append([event("said", text="line 99.")])
        await shows(pilot.app, "line 99.", without=["line 75."])
        await pilot.press("l", "up", "up")
        journal.append([event("said", text="line 100.", scores={"ann": 123})])
        await shows(pilot.app, "123", "line 97.", without=["line 100."])
        await pilot.press("down", "down", "down")
        await shows(pilot.app, "line 100.")
        pilot.app.focused.action_scroll_up()
        pilot.app.screen.redraw()  # before the view has moved
        await shows(pilot.app, "line 99.", without=["line 100."])
        journal.append([event("said", text="line 101.", scores={"ann": 456})])
        await shows(pilot.app, "456", "line 99.", without=["line 100."])
    journal.close()


async def test_a_live_floor_and_an_open_dossier_are_followed(tmp_path):
    journal = logs.start_log(tmp_path, opening("ann", "bob"), event("play_started", asked=["bob"]))
    async with watch(tmp_path).run_test() as pilot:
        await shows(pilot.app, "● live", "starting")
        journal.append([event("seat_status", "bob", status="playing", ends_at=2e10)])
        await shows(pilot.app, "thinking", " left")
        await pilot.press("down", "enter")
        await shows(pilot.app, "Nothing yet")
        thought = {"type": "agent_thought", "ts": 1, "text": "A weak hand"}
        logs.append_rows(tmp_path, "bob", "acp", thought, logs.command("casino observe", "your_turn", ts=2))
        logs.append_rows(tmp_path, "bob", "llm", logs.model_call("I fold", agent_id="boss"))
        journal.append([event("action_applied", "bob", action={"verb": "fold"})])
        screen = await shows(pilot.app, "A weak hand", "$ casino observe", "your_turn", "▶ fold")
        assert screen.index("A weak hand") < screen.index("▶ fold")
        await pilot.press("2")
        await shows(pilot.app, "90 in · 10 out · $0.2500", "I fold")
        await pilot.press("4")
        await shows(pilot.app, "boss  1 call")
        await pilot.press("escape")
        journal.close()
        await shows(pilot.app, "Standings", "no floor is writing it")


async def test_a_dossier_lists_mistakes_with_the_best_move(casino):
    async with watch(casino.path).run_test() as pilot:
        await shows(pilot.app, "Standings")
        await pilot.press("end")
        row = list(standings(await shows(pilot.app, "±"))).index("bot-random-0")
        await pilot.press(*["down"] * row, "enter")
        await shows(pilot.app, "Story")
        await pilot.press("3")
        worst = pilot.app.playhead.feed.skill.mistakes[1][0]
        await shows(pilot.app, f"{-worst.regret:.2f}  {worst.action}  best was {worst.best}")


async def test_markup_and_escapes_stay_text(tmp_path):
    text = logs.ESCAPE_SHOWN + logs.MARKUP
    async with watch(logs.hostile_run(tmp_path)).run_test(size=(200, 50)) as pilot:
        screen = await shows(pilot.app, text, logs.ODD_NAME_SHOWN, "<i>[/b]", "<q>[i]", "unknown type: mystery")
        await pilot.press("enter")
        screen += await shows(pilot.app, f"$ {text}", logs.ODD_NAME_SHOWN, "[u]<s>")
        await pilot.press("2")
        screen += await shows(pilot.app, "Your move", text)
    assert "\x1b" not in screen


async def test_the_last_of_200_long_names_can_be_reached_at_80_by_24(tmp_path):
    seats = [f"{'long-' * 18}{number}" for number in range(200)]
    async with watch(logs.write_log(tmp_path, opening(*seats))).run_test(size=(80, 24)) as pilot:
        await shows(pilot.app, "long-0 ", "Floor log")
        await pilot.press(*["pagedown"] * 14)
        await shows(pilot.app, "long-199 ", without=["long-0 "])


async def test_the_runs_own_tui_asks_before_it_stops_and_closes_when_the_floor_ends(tmp_path):
    floor = SimpleNamespace(folder=logs.write_log(tmp_path, opening("ann")), human_url=None, has_ended=False)

    def app():
        return RunApp(floor, None, on_start=lambda: None, status=str, must_close=lambda: False)

    async with app().run_test() as pilot:
        await shows(pilot.app, "Standings")
        await pilot.press("q")
        await shows(pilot.app, "Stop this floor?")
        await pilot.press("n")
        await shows(pilot.app, "Standings")
        assert (pilot.app.stop_asked, pilot.app.return_code) == (False, None)
        await pilot.press("ctrl+c")
        await shows(pilot.app, "Stop this floor?")
        await pilot.press("y")
        await wait_for(lambda: pilot.app.stop_asked)
    async with app().run_test() as pilot:
        await shows(pilot.app, "Standings")
        floor.has_ended = True
        await wait_for(lambda: pilot.app.return_code == 0)
        assert not pilot.app.stop_asked


async def test_a_long_log_of_1000_seats_is_read_to_its_end_and_only_tables_in_sight_are_drawn(tmp_path, monkeypatch):
    drawn, table = set(), tables.table_lines
    monkeypatch.setattr(tables, "table_lines", lambda *args: drawn.add(args[1].name) or table(*args))
    seats = [f"seat-{number}" for number in range(1000)]
    bets = [event("bet", seat, place=f"at-{seat}", bets={seat: 1}) for seat in seats]
    journal = logs.start_log(tmp_path, opening(*seats), *bets * 12, event("won", scores={"seat-999": 777}))
    async with watch(tmp_path).run_test(size=(200, 50)) as pilot:
        assert standings(await shows(pilot.app, "● live", "777", "Tables (1,000)"))["seat-999"] == 777
        assert len(drawn) < 40
        await pilot.press("tab", "pagedown", "pagedown")
        await shows(pilot.app, "─ at-seat-44 ", without=["─ at-seat-0 "])
    journal.close()


async def test_it_says_who_waits_for_what_and_shows_faults_beside_the_score(tmp_path):
    async with watch(logs.held_up_run(tmp_path)).run_test() as pilot:
        await shows(pilot.app, "Standings")
        await pilot.press("end", "left", "left")
        await shows(pilot.app, "ann and bob wait for acme: HTTP 529 [b]<i>", "held up        7", "illegal")
        await pilot.press("end")
        await shows(pilot.app, "illegal", without=["acme", "held up"])


async def test_a_job_shows_its_leaderboard_and_its_floors_in_play_each_of_which_opens(casino, tmp_path):
    job = logs.write_job(tmp_path / "job", casino, done=1)
    journal = logs.start_log(job / "floor-3", opening("ann"), event("said", text="a first attempt"))
    async with JobApp(JobFeed(job)).run_test() as pilot:
        with holding(job):
            await shows(pilot.app, "job  live", "Leaderboard so far", "thinker", "(1 in play)", "1 of 3 floors have")
            await pilot.press("enter")
            await shows(pilot.app, "● live", "a first attempt")
            journal.close()
            await shows(pilot.app, "stalled")
            (job / "floor-3").rename(tmp_path / "discarded")
            logs.write_log(job / "floor-3", opening("ann"), event("said", text="a second attempt"))
            await shows(pilot.app, "a second attempt", without=["a first attempt"])
            await pilot.press("escape")
            await shows(pilot.app, "floor-3  stalled", "floor-2  planned", "floor-1  finished")
        await shows(pilot.app, "job  stalled", "`arena resume`")
