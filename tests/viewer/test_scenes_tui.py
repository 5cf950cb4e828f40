"""Each kind of world in the TUI, at 80 by 24."""

import re
from types import SimpleNamespace

import pytest

from arena.cli.closing import print_closing
from arena.records.events import SCENE
from arena.services.worlds.market.world import Market
from arena.viewer.feed import Feed
from tests.services.worlds.casino.harness import Floor
from tests.support import FIXTURES, events
from tests.viewer.logs import SPEECH, SPEECH_WITH_NAMES, two_tables, under_aliases
from tests.viewer.screens import paused_at, shows


def prose(screen):
    return " ".join(re.sub("[│▁▂▃▄▅▆▇]", " ", screen).split())


async def test_a_hand_shows_all_its_players_and_as_a_seat_only_its_own_cards(played):
    showdown = events(run := played("poker"), "round_settled")[0]
    async with paused_at(run, showdown.seq).run_test() as pilot:
        await shows(pilot.app, "pot 445", "SB ", "BB ", "UTG ", "HJ ", "CO ", "BTN ", "222.50", without=["▸"])
        await pilot.press("left", "left")
        assert (await shows(pilot.app, "▸", "6♠ 7♦", "7♠ 9♠", "●")).count("▸") == 1
        await pilot.press("v")
        await shows(pilot.app, " as bot-", "paused", "░░ ░░", without=["6♠ 7♦", "7♠ 9♠"])
        await pilot.press("v")
        await shows(pilot.app, "paused", "6♠ 7♦", without=[" as bot-"])


async def test_a_click_on_a_log_line_follows_its_table_and_steps_keep_to_it(tmp_path):
    async with paused_at(SimpleNamespace(path=two_tables(tmp_path)), 5).run_test() as pilot:
        lines = (await shows(pilot.app, "Tables (2)", "ann draws card 3.")).splitlines()
        await pilot.click(offset=(20, max(row for row, line in enumerate(lines) if "bob draws card 2." in line)))
        await shows(pilot.app, "t stops following", "bob draws card 2.", without=["ann draws"])
        await pilot.press("right", "right")
        await shows(pilot.app, "bob draws card 4.", without=["ann draws", "card 5."])
        await pilot.press("escape")
        await shows(pilot.app, "Tables (2)")


async def test_the_keys_choose_a_line_of_a_filtered_log(tmp_path):
    async with paused_at(SimpleNamespace(path=two_tables(tmp_path)), 12).run_test() as pilot:
        await shows(pilot.app, "Tables (2)")
        await pilot.press("/", *"zz", "enter", "l", "up", "enter")
        await shows(pilot.app, "No line so far", without=["t stops following"])
        await pilot.press("escape", "/", *"bob", "enter", "l", *["up"] * 9, "down", "enter")
        await shows(pilot.app, "t stops following", "bob draws card 2.", without=["card 3."])


async def test_an_alias_in_a_speech_is_read_as_its_seat_and_stands_beside_it(tmp_path):
    async with paused_at(SimpleNamespace(path=under_aliases(tmp_path)), 1).run_test() as pilot:
        assert re.search(r"bob +player-42", await shows(pilot.app, SPEECH_WITH_NAMES, "player-17"))
        await pilot.press("enter")
        await shows(pilot.app, "known as player-17")


async def test_where_nothing_is_staked_skill_is_given_for_each_round(played, capsys):
    floor = (run := played("market")).floor
    best = floor.skill[floor.ranking[0]]
    async with paused_at(run, 10**6).run_test(size=(160, 50)) as pilot:
        await shows(pilot.app, "skill per round", without=["%", "stake"])
    print_closing(run)
    closing = capsys.readouterr().out
    assert f"{best.value / best.rounds:+,.1f} ±" in closing and "skill per round" in closing
    assert "%" not in closing and "stake" not in closing


async def test_the_end_gives_uncertainty_and_luck_and_poker_is_not_judged(played):
    async with paused_at(played("poker"), 10**6).run_test() as pilot:
        await shows(pilot.app, "Too close to tell who played best", "luck", " ± ")
        await pilot.press("enter")
        await shows(pilot.app, "Story")
        await pilot.press("3")
        await shows(pilot.app, "are not judged")


async def test_a_dossier_counts_tokens_up_to_the_moment_and_a_mistake_brings_up_its_table(casino):
    third = [move for move in events(casino, "action_applied") if move.actor == "thinker"][2]
    async with paused_at(casino, third.seq).run_test() as pilot:
        screen = await shows(pilot.app, "thinker")
        row = re.findall(r"^│ +\d+ (\S+) ", screen, re.M).index("thinker")
        await pilot.press(*["down"] * row, "enter")
        await shows(pilot.app, "tokens 330")
        await pilot.press("3")
        await shows(pilot.app, "best was")
        await pilot.press("enter")
        await shows(pilot.app, "t stops following")
        assert pilot.app.playhead.frame == pilot.app.playhead.feed.skill.mistakes[3][0].frame


async def test_a_speech_is_shown_whole_and_once_and_a_vote_with_its_voters(played):
    run = played("talk")
    speech = next(seen for seen in run.events() if seen.payload.get("said"))
    async with paused_at(run, speech.seq).run_test() as pilot:
        screen = await shows(pilot.app, "Conversation", "seer", "FIRST", "LAST", without=["Nobody is at", "chips"])
        assert (SPEECH in prose(screen), screen.count("FIRST")) == (True, 1)
    vote = next(seen for seen in run.events() if seen.payload.get("ballots"))
    async with paused_at(run, vote.seq).run_test() as pilot:
        await shows(pilot.app, f"Vote: {vote.payload['winner']} is chosen", f"for {vote.payload['winner']}: p")


async def test_a_board_and_a_market_are_drawn(played):
    move = events(run := played("connect-four"), "action_applied")[4]
    async with paused_at(run, move.seq).run_test() as pilot:
        screen = await shows(pilot.app, "points", "0  1  2  3  4  5  6", without=["1,00"])
        cells = "".join(re.findall(r"^│ +((?:[·xo]  ){7})", screen, re.M))
        assert [cells.count(mark) for mark in "xo·"] == [3, 2, 37]
    async with paused_at(played("othello"), 40).run_test() as pilot:
        await shows(pilot.app, "0|.|", "7|.|")
    trade = next(seen for seen in played("market").events() if "price" in seen.payload)
    async with paused_at(played("market"), trade.seq + 12).run_test() as pilot:
        await shows(pilot.app, "profit", "Bids  Asks", "Last trade")


@pytest.mark.parametrize("log", sorted((FIXTURES / "adapters_v1").glob("*.jsonl")), ids=lambda log: log.stem)
def test_a_log_from_before_there_were_scenes_is_read_whole(log):
    (feed := Feed.open(log)).read_all()
    assert (feed.notices, len(feed.timeline)) == ([], len(log.read_bytes().splitlines()))


def test_no_seat_is_sent_a_scene():
    floor = Floor("abcd", world=Market, hands=1)
    heard = [*floor.referee.heard]
    while waiting := floor.to_act():
        floor.send(waiting[0], floor.observe(waiting[0])["legal_actions"][0])
        heard += floor.referee.heard
    assert len(floor.events) - len(heard) == len(floor.of_type(SCENE)) > 0
    assert SCENE not in {draft.type for draft in heard}
