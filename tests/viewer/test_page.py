"""The web town, in real Chromium. Every test also fails on an error in the console."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from arena.benchmarks.speed.browser import serving
from arena.ranking.job_summary import write_standing
from arena.records.folder import EVENTS, FLOOR, SKILL
from arena.records.job import Cell, JobRecord, load_job
from arena.records.lines import LineReader
from arena.scoring.places import merits
from tests.support import arena
from tests.viewer import logs
from tests.viewer.logs import event, opening
from tests.viewer.pages import at_event, open_dossier

# Keeps the page's sockets, so that a test can cut them.
KEEP_SOCKETS = (
    "window.sockets = []; WebSocket = class extends WebSocket { constructor(url) { super(url); sockets.push(this); } }"
)


@pytest.fixture(scope="module")
def url(casino):
    with serving(casino.path) as url:
        yield url


def standings(page):
    rows = page.eval_on_selector_all(
        "#standings .row", "rows => rows.map(r => [r.title, r.querySelector('.chips').textContent])"
    )
    return {name: float(chips.replace(",", "")) for name, chips in rows}


def scores_at(run, seq):
    scores = dict.fromkeys(run.floor.standings, 1000)
    for seen in run.events():
        scores |= seen.payload.get("scores", {}) if seen.seq <= seq else {}
    return scores


def test_it_plays_to_the_standings_of_floor_json(page, url, casino):
    page.goto(url)
    expect(page.get_by_label("Pause")).to_be_visible()
    page.select_option("#speed", "64")
    expect(page.locator("#state")).to_have_text("finished")
    expect(page.get_by_label("Play", exact=True)).to_be_visible()
    assert standings(page) == casino.floor.standings
    expect(page.locator(".outcome .who").first).to_have_text(next(iter(merits(casino.floor))))
    skill = casino.floor.skill["bot-random-0"]
    shown = page.locator("#standings [title=bot-random-0] .skill span").text_content()
    assert float(shown.replace("−", "-")) == pytest.approx(skill.value, abs=0.5)


def test_it_seeks_back_and_forth_and_links_to_a_moment(page, url, casino):
    rounds = [seen for seen in casino.events() if seen.type == "round_settled"]
    page.goto(f"{url}#seq={rounds[0].seq}")
    at_event(page, rounds[0].seq)
    for moment in (rounds[-1], rounds[3], rounds[20]):
        page.locator("#scrubber").fill(str(moment.seq))
        at_event(page, moment.seq)
        assert standings(page) == scores_at(casino, moment.seq)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#log .row").first).not_to_have_class(re.compile("round"))
    page.keyboard.press("ArrowRight")
    at_event(page, moment.seq)
    expect(page.locator("#log .row").first).to_contain_text(moment.payload["text"])

    page.locator(f"#playing [title='{moment.payload['place']}']").click()
    page.get_by_text("Copy link").click()
    expect(page).to_have_url(re.compile(f"#seq={moment.seq}&table="))
    page.reload()
    at_event(page, moment.seq)
    cards = page.eval_on_selector_all("#table .card", "cards => cards.map(card => card.ariaLabel)")
    assert sorted(cards) == sorted(card for hand in moment.payload["cards"].values() for card in hand if card != "|")


def test_a_resumed_floor_plays_through_its_stop(page, tmp_path):
    with serving(logs.resumed_run(tmp_path)) as url:
        page.goto(f"{url}#seq=6")
        expect(page.locator("#state")).to_have_text("failed")
        expect(page.locator("#log .row.trouble")).to_contain_text(["stops (disk full)", "Restarting the proxy of ann"])
        page.get_by_label("Play", exact=True).click()
        expect(page.locator("#state")).to_have_text("finished")
        assert standings(page) == {"ann": 130, "bob": 70}


def test_the_log_is_filtered(page, url):
    page.goto(f"{url}#seq=150")
    page.get_by_placeholder("Filter").fill("BETS thinker")
    expect(page.locator("#log .row:not(:has-text('thinker bets'))")).to_have_count(0)
    page.keyboard.press("Enter")
    page.keyboard.press("End")
    expect(page.locator("#log .row")).to_have_count(12)


def test_a_dossier_keeps_step_and_puts_each_thought_beside_its_move(page, url, casino):
    moves = [seen for seen in casino.events() if seen.type == "action_applied" and seen.actor == "thinker"]
    page.goto(f"{url}#seq={moves[4].seq}&seat=thinker")
    turns = page.locator("#dossier .turn:has(.move)")
    expect(turns.locator(".thought")).to_have_count(5)
    for turn, move in zip(turns.all(), moves[4::-1], strict=True):
        verb = move.payload["action"]["verb"]
        expect(turn.locator(".thought")).to_have_text(f"The first legal action is {verb}.")
        expect(turn.locator(".move")).to_contain_text(verb)
    page.keyboard.press("ArrowRight")
    at_event(page, moves[5].seq)
    expect(turns).to_have_count(6)
    page.get_by_text("Model calls", exact=True).click()
    expect(page.locator("#dossier .call").first).to_contain_text("100 in · 10 out")
    page.get_by_text("Agents", exact=True).click()
    expect(page.locator("#dossier .agent")).to_contain_text(f"{len(moves)} calls")


def test_the_costliest_mistake_comes_first_and_leads_to_its_moment(page, url, casino):
    rows = [row for row in LineReader(casino.path / SKILL).read() if row["seat"] == "bot-random-0"]
    worst = max(rows, key=lambda row: row.get("regret", 0))
    page.goto(f"{url}#seq=0")
    open_dossier(page, "bot-random-0")
    page.get_by_text("Mistakes", exact=True).click()
    expect(page.locator(".mistake .best").first).to_contain_text(worst["best"]["verb"])
    page.locator(".mistake").first.click()
    at_event(page, worst["seq"])


def test_a_click_on_a_figure_opens_its_dossier(page, tmp_path):
    with serving(logs.write_log(tmp_path, opening("ann"), event("sat", places={"ann": "table"}))) as url:
        page.goto(f"{url}#seq=1")
        at_event(page, 1)
        box = page.locator("#town canvas").bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2 + 213, box["y"] + box["height"] / 2 - 75)  # the table's head
        expect(page.locator("#dossier h3")).to_have_text("ann")


def test_it_follows_a_live_floor_through_a_lost_connection(page, casino, tmp_path):
    drafts = [seen.draft for seen in casino.events()]
    journal = logs.start_log(tmp_path, *drafts[:50])
    page.add_init_script(KEEP_SOCKETS)
    with serving(tmp_path) as url:
        page.goto(f"{url}#seat=thinker")
        expect(page.locator("#state")).to_have_text("live")
        journal.append(drafts[50:100])
        logs.append_rows(tmp_path, "thinker", "acp", {"type": "agent_thought", "ts": 2e10, "text": "Before"})
        at_event(page, 99)
        expect(page.locator(".thought")).to_have_text(["Before"])

        page.evaluate("sockets.forEach(socket => socket.close())")
        journal.append(drafts[100:-1])
        logs.append_rows(tmp_path, "thinker", "acp", {"type": "agent_thought", "ts": 2e10, "text": "After"})
        at_event(page, len(drafts) - 2)
        expect(page.locator(".thought")).to_have_text(["Before", "After"])
        assert page.evaluate("sockets.length") == 4

        journal.append(drafts[-1:])
        journal.close()
        for name in (SKILL, FLOOR):
            shutil.copy(casino.path / name, tmp_path / "part").rename(tmp_path / name)
        page.keyboard.press("Escape")
        expect(page.locator("#standings.skilled")).to_be_visible()
        expect(page.locator("#state")).to_have_text("finished")
        expect(page.locator("#scrubber")).to_have_attribute("max", str(len(drafts) - 1))
        assert standings(page) == casino.floor.standings
        page.close()


def test_the_exported_file_replays_with_no_network(page, casino, tmp_path):
    out = tmp_path / "floor.html"
    assert arena("view", casino.path, "--export", out).returncode == 0
    fetched = []
    page.on("request", lambda request: request.url.startswith("data:") or fetched.append(request.url))
    page.context.set_offline(True)
    page.goto(out.as_uri())
    page.get_by_text("End", exact=True).first.click()
    expect(page.locator("#state")).to_have_text("finished")
    assert standings(page) == casino.floor.standings
    open_dossier(page, "thinker")
    expect(page.locator(".thought").first).to_contain_text("The first legal action")
    assert fetched == [out.as_uri()]


def test_a_jobs_leaderboard_plots_each_interval(page, casino, tmp_path):
    cells = [Cell(name=f"f{n}", example=n, game="g", seats=[], unit="stakes per 100 rounds") for n in range(3)]
    floors = {}
    for n, cell in enumerate(cells):
        shutil.copytree(casino.path, tmp_path / cell.name)
        skill = {seat: own.model_copy(update={"value": own.value + 4 * n}) for seat, own in casino.floor.skill.items()}
        floors[cell.name] = casino.floor.model_copy(update={"skill": skill})
    write_standing(tmp_path, JobRecord(format=1, kind="tournament", name="t", state="finished", floors=cells), floors)
    rows = load_job(tmp_path).leaderboard
    with serving(tmp_path) as url:
        page.goto(url)
        expect(page.locator("#leaderboard .ranking .seat-name")).to_have_text([row["agent"] for row in rows])
        bars = [bar.bounding_box() for bar in page.locator("#leaderboard .bar").all()]
        pixels = bars[0]["width"] / (rows[0]["high"] - rows[0]["low"])
        starts = [bars[0]["x"] + pixels * (row["low"] - rows[0]["low"]) for row in rows]
        assert [bar["x"] for bar in bars] == pytest.approx(starts, abs=3)
        expect(page.locator("#leaderboard p").first).to_contain_text(rows[0]["agent"])


def test_a_job_lists_its_floors_and_a_log_can_be_dropped(page, casino):
    def drop(name, text):
        script = "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name)); return t; }"
        page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])})

    with serving(casino.path.parent) as url:
        page.goto(url)
        expect(page.locator("#floors a")).to_contain_text(max(casino.floor.reward, key=casino.floor.reward.get))
        page.locator("#floors a").click()
        expect(page.locator("#title")).to_have_text("floor-1")
        drop("notes.txt", "hello\n")
        expect(page.locator("#notices")).to_contain_text("notes.txt:1: this line is not a JSON object")
        drop("cut.jsonl", (casino.path / EVENTS).read_text()[:-20])
        expect(page.locator("#title")).to_have_text("cut.jsonl")
        expect(page.locator("#notices")).to_contain_text("last line is cut short")
        page.keyboard.press("End")
        at_event(page, len(list(casino.events())) - 2)
        assert standings(page) == casino.floor.standings
        page.close()


def test_markup_html_and_escapes_stay_text(page, tmp_path):
    out = tmp_path / "floor.html"
    assert arena("view", logs.hostile_run(tmp_path / "run"), "--export", out).returncode == 0
    page.goto(f"{out.as_uri()}#seq=1")
    text = logs.ESCAPE_SHOWN + logs.MARKUP
    expect(page.locator("#notices")).to_contain_text("unknown type: mystery")
    expect(page.locator("#standings .seat-name").first).to_have_text(logs.ODD_NAME_SHOWN)
    expect(page.locator("#log .row span").first).to_have_text(text)
    expect(page.locator("#table .holder")).to_have_text("<q>[i][b]")
    open_dossier(page, logs.ODD_NAME_SHOWN)
    expect(page.locator(".thought, .command pre")).to_have_text([text, text])
    expect(page.locator(".move").last).to_have_text("[u]<s>")
    page.get_by_text("Model calls", exact=True).click()
    expect(page.locator(".call pre").last).to_have_text(text)
    expect(page.locator("img:not(.portrait), s, q")).to_have_count(0)


@pytest.mark.parametrize("width", [390, 1440])
def test_200_long_names_fit_the_window_and_the_last_can_be_reached(page, tmp_path, width):
    seats = [f"{'long-' * 18}{number}" for number in range(200)]
    page.set_viewport_size({"width": width, "height": 844})
    with serving(logs.write_log(tmp_path, opening(*seats), event("sat", places=dict.fromkeys(seats, "ring")))) as url:
        page.goto(f"{url}#seq=1")
        at_event(page, 1)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.eval_on_selector("#standings .scroll", "list => list.scrollTo(0, list.scrollHeight)")
        open_dossier(page, seats[-1])
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.close()


def test_end_pressed_while_a_long_log_is_coming_goes_to_its_true_end(page, tmp_path):
    said = [event("said", text="a word")] * 40_000
    logs.write_log(tmp_path, opening("ann"), *said, event("floor_closed", standings={"ann": 7}))
    page.add_init_script("""
        new MutationObserver((_, watcher) => {
            if (!document.querySelector("#floor:not([hidden])")) return;
            watcher.disconnect();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "End", bubbles: true }));
        }).observe(document, { subtree: true, attributes: true });""")
    with serving(tmp_path) as url:
        page.goto(url)
        at_event(page, 40_001)
        assert standings(page) == {"ann": 7}
        page.goto("about:blank")


def test_it_says_who_waits_for_what_and_shows_faults_beside_the_score(page, tmp_path):
    with serving(logs.held_up_run(tmp_path)) as url:
        page.goto(f"{url}#seq=3")
        expect(page.locator("#notices")).to_contain_text("ann and bob wait for acme: HTTP 529 [b]<i>")
        expect(page.locator("#standings .doing").first).to_have_text("held up · 2 illegal · 5 unreadable")
        page.keyboard.press("End")
        expect(page.locator("#notices")).not_to_contain_text("acme")
