"""Each kind of world in real Chromium, and one hand of poker from close by."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from arena.benchmarks.speed.browser import serving
from arena.records.folder import SKILL
from arena.records.lines import LineReader
from tests.support import FIXTURES, bot, events, play
from tests.viewer import logs
from tests.viewer.conftest import aside
from tests.viewer.logs import SPEECH, event, opening
from tests.viewer.pages import at_event, on_a_phone, open_dossier


def shown_cards(page):
    return page.eval_on_selector_all("#table .player .card:not(.down)", "cards => cards.map(card => card.ariaLabel)")


def test_a_showdown_shows_its_pot_the_button_positions_and_stacks(page, played):
    showdown = events(run := played("poker"), "round_settled")[0]
    start = events(run, "hand_started")[0].payload
    with serving(run.path) as url:
        page.goto(f"{url}#seq={showdown.seq}")
        expect(page.locator("#table .pot")).to_have_text("Pot 445")
        for seat, position in zip(start["players"], ["SB", "BB", "UTG", "HJ", "CO", "BTN"], strict=True):
            plate = page.locator(f"#table .plate[title={seat}]")
            expect(plate.locator(".position")).to_have_text(position)
            left = float(plate.locator(".behind").text_content())
            assert left == start["stacks"][seat] + showdown.payload["net"][seat]
            assert plate.locator(".dealer").is_visible() == (position == "BTN")


def test_at_each_step_of_a_hand_only_the_seat_to_act_glows(page, played):
    end = events(run := played("poker"), "round_settled")[0].seq
    moves = [move for move in events(run, "action_applied") if move.seq < end and move.actor]
    moves = [move for move in moves if move.payload["action"]["verb"] != "join"][:12]
    assert "fold" in {move.payload["action"]["verb"] for move in moves}
    with serving(run.path) as url:
        page.goto(f"{url}#seq={moves[0].seq}")
        for move, following in pairwise(moves):
            at_event(page, move.seq)
            expect(page.locator("#table .player.thinking .plate")).to_have_attribute("title", following.actor)
            page.keyboard.press("ArrowRight")
        expect(page.locator("#table .pot")).to_be_visible()
        expect(page.locator("#table .player .stack").first).to_be_visible()


def test_a_log_line_brings_up_its_table_which_is_then_stepped_alone_and_a_link_keeps_it_all(page, tmp_path):
    with serving(logs.two_tables(tmp_path)) as url:
        page.goto(f"{url}#seq=9")
        page.locator("#log").get_by_text("bob draws card 2.").click()
        for seq in (4, 6, 8):
            at_event(page, seq)
            expect(page.locator("#table .card")).to_have_count(seq // 2)
            expect(page.locator("#table .plate")).to_have_text(re.compile("bob"))
            page.keyboard.press("ArrowRight")
        open_dossier(page, "ann")
        page.get_by_text("Mistakes", exact=True).click()
        page.get_by_text("Copy link").click()
        link = page.url
        page.goto("about:blank")
        page.goto(link)
        at_event(page, 10)
        expect(page.locator("#table .plate")).to_have_text(re.compile("bob"))
        expect(page.locator("#dossier h3")).to_have_text("ann")
        expect(page.locator("#dossier nav .on")).to_have_text("Mistakes")


def test_the_end_of_a_short_floor_gives_uncertainty_luck_and_games_and_crowns_nobody(page, played):
    with serving(played("poker").path) as url:
        page.goto(f"{url}#seq=999999")
        expect(page.locator(".outcome h3")).to_have_text("Too close to tell who played best")
    with serving((run := played("tour")).path) as url:
        page.goto(f"{url}#seq=999999")
        first = page.locator(".outcome tbody").first
        seat = first.locator(".who").text_content()
        rounds = [row for row in LineReader(run.path / SKILL).read() if row["seat"] == seat and row["kind"] == "round"]
        luck = first.locator("[data-column=Luck]").first.text_content()
        assert float(luck.replace("−", "-")) == pytest.approx(sum(row["luck"] for row in rounds), abs=0.06)
        expect(first.locator("[data-column=Skill]").first).to_contain_text("±")
        expect(first.locator(".game td:nth-child(2)")).to_have_text([*dict.fromkeys(row["game"] for row in rounds)])


def test_poker_moves_are_said_not_to_be_judged(page, played):
    with serving(played("poker").path) as url:
        page.goto(f"{url}#seq=60&seat=bot-reckless&page=mistakes")
        expect(page.locator("#dossier .remark")).to_contain_text("six-max-no-limit-holdem (8 rounds) are not judged")


def test_every_mistake_of_a_long_list_can_be_reached_and_brings_up_its_table(page, tmp_path):
    run = aside(play, tmp_path / "run", bot("random"), game="infinite-deck-blackjack", hands=90, bankroll=9000, seed=1)
    mistakes = [row for row in LineReader(run.path / SKILL).read() if row.get("regret", 0) >= 0.005]
    assert len(mistakes) > 50
    with serving(run.path) as url:
        page.goto(f"{url}#seq=0&seat=bot-random&page=mistakes")
        page.get_by_text(f"Show all {len(mistakes)}").click()
        expect(page.locator(".mistake")).to_have_count(len(mistakes))
        page.locator(".mistake").last.click()
        at_event(page, min(reversed(mistakes), key=lambda row: row["regret"])["seq"])
        expect(page.locator("#table .pin")).to_have_text("Stop following")


def test_a_dossier_counts_the_tokens_up_to_this_moment(page, casino):
    moves = [move for move in events(casino, "action_applied") if move.actor == "thinker"]
    with serving(casino.path) as url:
        page.goto(f"{url}#seq={moves[0].seq}&seat=thinker")
        for calls in range(1, 5):
            expect(page.locator("#dossier .figures dt:text('Tokens') + dd")).to_have_text(f"{110 * calls}")
            page.keyboard.press("ArrowRight")


def test_as_a_seat_the_others_cards_are_never_sent_to_the_page(page, played):
    run = played("poker")
    dealt = {seen.payload["to"][0]: seen for seen in events(run, "cards_dealt")[:6]}
    own, frames = dealt.pop("bot-reckless"), []
    moment = max(seen.seq for seen in (own, *dealt.values()))
    with serving(run.path) as url:
        page.goto(f"{url}#seq={moment}&seat=bot-reckless")
        expect(page.locator("#table .player .card:not(.down)")).to_have_count(12)
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
        page.get_by_text("See as this seat").click()
        expect(page.locator("#notices")).to_contain_text("only what bot-reckless could know")
        expect(page.locator("#table .card.down")).to_have_count(10)
        assert shown_cards(page) == own.payload["cards"]["bot-reckless"]
        page.keyboard.press("Escape")
        expect(page.locator("#standings .rank")).to_have_text([""] * 6)
        assert page.locator("#chart .future").evaluate("cover => getComputedStyle(cover).backgroundColor")[:4] == "rgb("
        page.keyboard.press("End")
        expect(page.locator(".outcome .who")).to_have_text(["bot-reckless"])
    assert [seen.payload["text"] in "".join(frames) for seen in (own, *dealt.values())] == [True] + [False] * 5


@pytest.mark.parametrize("is_phone", [False, True])
def test_a_conversation_has_whole_speeches_once_with_channels_votes_and_roles(page, played, is_phone):
    run = played("talk")
    vote = next(seen for seen in run.events() if seen.payload.get("ballots"))
    speeches = [seen for seen in run.events() if seen.payload.get("said") and seen.seq < vote.seq]
    wolves = [seat for seat in run.floor.standings if "werewolf" in run.floor.roles_of(seat)]
    villager = next(seat for seat in run.floor.standings if "villager" in run.floor.roles_of(seat))
    if is_phone:
        on_a_phone(page)
    with serving(run.path) as url:
        page.goto(f"{url}#seq={vote.seq}")
        expect(page.locator(".speech p")).to_have_text([SPEECH] * len(speeches))
        assert page.locator(".transcript").text_content().count("FIRST") == len(speeches)
        expect(page.locator(".speech.secret .channel").first).to_contain_text(wolves[1])
        expect(page.locator(".votes header")).to_contain_text(f"{vote.payload['winner']} is chosen")
        expect(page.locator(".member:has(.role:text('werewolf'))")).to_have_count(2)
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]

        page.select_option("#viewer", label=f"See as {villager}")
        expect(page.locator("#notices")).to_contain_text(villager)
        expect(page.locator(".speech")).to_have_count(len(speeches) - 2)
        assert page.locator(".member .role").all_text_contents().count("") == 6
        expect(page.locator(".transcript .secret")).to_have_count(0)


def test_an_alias_in_a_speech_is_read_as_its_seat_and_stands_beside_it(page, tmp_path):
    with serving(logs.under_aliases(tmp_path)) as url:
        page.goto(f"{url}#seq=1")
        expect(page.locator("#table")).to_contain_text(logs.SPEECH_WITH_NAMES)
        expect(page.locator("#standings .row[title=bob]")).to_contain_text("player-42")
        open_dossier(page, "ann")
        expect(page.locator(".member[title=ann]")).to_contain_text("player-17")
        expect(page.locator("#dossier .who")).to_contain_text("known as player-17")


def test_a_board_is_a_grid_or_else_the_games_own_text_and_scores_are_points(page, played):
    move = events(run := played("connect-four"), "action_applied")[4]
    with serving(run.path) as url:
        page.goto(f"{url}#seq={move.seq}")
        expect(page.locator("#table .cell")).to_have_count(42)
        expect(page.locator("#table .disc")).to_have_count(5)
        expect(page.locator("#table .cell.changed")).to_have_count(1)
        page.keyboard.press("End")
        expect(page.locator("#standings .unit")).to_have_text("Points")
        expect(page.locator("#standings .chips")).to_have_text(["1", re.compile("^[-−]1$")])
    with serving(played("othello").path) as url:
        page.goto(f"{url}#seq=40")
        expect(page.locator("#table .diagram")).to_contain_text("|B|")
    with serving(played("dice").path) as url:
        page.goto(f"{url}#seq=9")
        expect(page.locator("#table .diagram h4")).to_have_count(2)
        page.goto(f"{url}?as=bot-random-1#seq=9")
        expect(page.locator("#table .diagram h4")).to_have_text(["As bot-random-1 sees it"])


def test_a_market_shows_its_book_and_each_trade(page, played):
    run = played("market")
    trades = [seen for seen in run.events() if "price" in seen.payload and seen.payload.get("to") is None][:3]
    books = [seen for seen in events(run, "scene_drawn") if seen.seq > trades[-1].seq]
    book = next(seen for seen in books if all(seen.payload["book"].values()))
    with serving(run.path) as url:
        page.goto(f"{url}#seq={trades[-1].seq}")
        expect(page.locator(".trades > span")).to_have_count(3)
        expect(page.locator(".prices h4 b")).to_have_text(f"{trades[-1].payload['price']}")
        page.goto(f"{url}#seq={book.seq}")
        bids, asks = (sorted(book.payload["book"][side].values()) for side in ("bids", "asks"))
        expect(page.locator(".bids .order b")).to_have_text([*map(str, reversed(bids))])
        expect(page.locator(".asks .order b")).to_have_text([*map(str, asks)])


def test_a_phone_can_copy_a_link_and_shows_a_whole_caption(page, tmp_path):
    said = "ann shows " + "a very long hand, " * 12 + "and wins"
    deals = [
        event("dealt", place=place, text=said, cards={seat: ["As"]}) for seat, place in (("ann", "a"), ("bob", "b"))
    ]
    on_a_phone(page)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with serving(logs.write_log(tmp_path, opening("ann", "bob"), *deals)) as url:
        page.goto(f"{url}#seq=2&table=a")
        expect(caption := page.locator("#table .caption")).to_have_text(said)
        assert caption.evaluate("p => p.scrollHeight <= p.clientHeight && p.scrollWidth <= p.clientWidth")
        expect(page.get_by_text("Copy link")).to_be_in_viewport(ratio=1)
        page.get_by_text("Copy link").click()
        expect(page.get_by_text("Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()") == f"{url}#seq=2&table=a"


def test_space_plays_and_pauses_whichever_button_has_the_focus(page, casino):
    with serving(casino.path) as url:
        page.goto(f"{url}#seq=30")
        page.get_by_text("Keys", exact=True).first.focus()
        at_event(page, 30)
        for label in ("Pause", "Play"):
            page.keyboard.press("Space")
            expect(page.locator("#play")).to_have_attribute("aria-label", label)
            expect(page.locator("#keys")).to_be_hidden()


def test_the_releases_run_and_job_replay(page):
    with serving(FIXTURES / "format_1") as url:
        page.goto(url)
        page.select_option("#speed", "256")
        expect(page.locator(".outcome .who")).to_have_count(3)
        expect(page.locator("#standings .unit")).to_have_text("Chips")
        expect(page.locator("#notices")).to_be_empty()
    with serving(FIXTURES / "format_1_job") as url:
        page.goto(url)
        expect(page.locator("#leaderboard")).to_be_visible()
        page.locator("#floors a").last.click()
        page.select_option("#speed", "256")
        expect(page.locator(".outcome h3")).to_be_visible()
