"""A person's seat: a real floor in this event loop, played with Textual's pilot."""

import asyncio
import re
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from arena import FloorConfig, Roster, run_floor
from arena.errors import InputError
from arena.plan.floor import plan_floor
from arena.records.folder import EVENTS
from arena.records.lines import EventReader
from arena.viewer.tui.run_app import Person, RunApp
from arena.viewer.tui.spans import as_text
from arena.viewer.tui.words import hand
from tests.support import arena, bot, events, play_config, results
from tests.viewer.screens import shows, wait_for

HUMAN = {"agent": "human"}


@asynccontextmanager
async def seated(out, *agents, size=(140, 50), **settings):
    """Yields the pilot, and the task that ends with the floor."""
    supervisors, floor = [], SimpleNamespace(folder=out, human_url=None, has_ended=False)
    config = FloorConfig(roster=Roster(agents=[HUMAN, *agents]), out=out, seed=1, **settings)
    playing = asyncio.create_task(play_config(config, supervisors.append))
    playing.add_done_callback(lambda _: setattr(floor, "has_ended", True))
    await wait_for(lambda: supervisors or (playing.done() and playing.result()))
    while not floor.human_url:
        await asyncio.sleep(0.05)
        floor.human_url = await supervisors[0].seat_url("human")
    app = RunApp(floor, Person("human", 120), on_start=lambda: None, status=str, must_close=lambda: False)
    try:
        async with app.run_test(size=size) as pilot:
            yield pilot, playing
    finally:
        await supervisors[0].stop()
        await playing


async def choose(pilot, move):
    await shows(pilot.app, "Your turn", f"│ {move}")
    moves = pilot.app.screen.query_one("OptionList")
    row = next(row for row, option in enumerate(moves.options) if str(option.prompt).startswith(move))
    await pilot.press("home", *["down"] * row, "enter")


async def test_a_person_sees_only_their_own_cards_until_their_play_is_over(tmp_path):
    async with seated(tmp_path, bot("cautious"), game="heads-up-no-limit-holdem", hands=1) as (pilot, playing):
        screen = await shows(pilot.app, "Your turn", "human is dealt", "░░ ░░")
        dealt = {
            seat: cards
            for event in EventReader(tmp_path / EVENTS).events()
            if len(event.payload.get("to", ())) == 1
            for seat, cards in event.payload.get("cards", {}).items()
        }
        theirs = dealt["bot-cautious"]
        assert as_text(hand(dealt["human"])).plain in screen
        assert not [card for card in theirs if re.search(rf"\b{card}\b|{as_text(hand([card]))}", screen)]
        await choose(pilot, "leave")
        await shows(pilot.app, "Standings", f"bot-cautious is dealt {' '.join(theirs)}")
        assert results(await playing)["human"].outcome == "finished"


@pytest.mark.parametrize("drive", ["auto-loop", pytest.param("service-rounds", marks=pytest.mark.slow)])
async def test_a_person_types_an_amount_may_be_refused_and_is_never_idle(tmp_path, drive):
    settings = {"game": "casino-war", "hands": 1, "agent_idle_timeout": 0.05, "drive": drive}
    async with seated(tmp_path, **settings) as (pilot, playing):
        await shows(pilot.app, "Your turn · ", without=["2:00", "1:59"])  # many idle limits have passed
        await choose(pilot, "bet")
        await pilot.press(*"[lots]", "enter")
        await shows(pilot.app, "amount must be")
        await pilot.press("enter", *"17", "enter")
        await shows(pilot.app, "Standings")
        run = await playing
    assert [event.payload["action"]["args"]["amount"] for event in events(run, "action_applied")] == [17]
    assert results(run)["human"].outcome == "finished"


async def test_under_hidden_names_a_person_sees_aliases_and_long_speeches_whole(tmp_path):
    settings = {"benchmark": "werewolf", "names": "hidden", "options": {"seers": 0}}
    async with seated(tmp_path, bot(name="rival", count=4), **settings) as (pilot, _):
        await choose(pilot, "say")
        pilot.app.screen.query_one("Input").value = "[bold]" + "word " * 190 + "finally"
        await pilot.press("enter")
        screen = await shows(pilot.app, 'says: "[bold]word word', 'finally"')
        assert ("Table" in screen, screen.count("[bold]")) == (False, 1)
        assert "rival" not in screen and "human" not in screen and len(set(re.findall(r"player-\d\d", screen))) == 5


async def test_a_person_sees_a_board_line_by_line_at_80_by_24(tmp_path):
    settings = {"benchmark": "openspiel", "game": "connect_four", "hands": 1}
    async with seated(tmp_path, bot(), size=(80, 24), **settings) as (pilot, _):
        screen = await shows(pilot.app, "Your turn", "0 1 2 3 4 5 6", without=["Table"])
        assert len(re.findall(r"^│ +(?:[.xo] ){7}", screen, re.M)) == 6


def test_a_human_without_the_tui_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(InputError, match="in the TUI"):
        run_floor(FloorConfig(roster=Roster(agents=[HUMAN]), out=tmp_path / "run"))
    done = arena("run", "--agent", "human", "--out", tmp_path / "run")
    assert (done.returncode, "in the TUI" in done.stderr, (tmp_path / "run").exists()) == (2, True, False)


@pytest.mark.parametrize(
    "agents, complaint",
    [
        ([HUMAN, {**HUMAN, "name": "two"}], "one human"),
        ([{**HUMAN, "count": 2}], "one human"),
        ([{**HUMAN, "model": "x"}], "no model"),
    ],
)
def test_a_roster_has_one_human_with_no_model(agents, complaint):
    with pytest.raises(InputError, match=complaint):
        plan_floor(FloorConfig(roster=Roster(agents=agents)))
