from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import pytest
from playwright.sync_api import expect

from arena.benchmarks.speed.browser import chromium
from arena.scripted.script import Reply, follow_script, legal_actions
from arena.scripted.server import ScriptedModel
from tests.support import KEY, bot, llm, need, play
from tests.viewer.logs import SPEECH

expect.set_options(timeout=60_000)

FLOORS = {
    "poker": {"game": "six-max-no-limit-holdem", "hands": 8},
    "tour": {"hands": 22},
    "talk": {"benchmark": "werewolf", "options": {"messages": 1, "night_messages": 1}},
    "market": {"benchmark": "market", "hands": 1},
    "connect-four": {"benchmark": "openspiel", "game": "connect_four", "hands": 1},
    "dice": {"benchmark": "openspiel", "game": "liars_dice", "hands": 1},
    "othello": {"benchmark": "textarena", "game": "Othello-v0", "hands": 1},
}


def aside(work, *args, **settings):
    """In another thread, since no floor can be played in this one while Playwright has its loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *args, **settings).result()


@contextmanager
def scripted(script):
    with ScriptedModel(script) as model, pytest.MonkeyPatch.context() as patch:
        for name, value in model.environment(KEY).items():
            patch.setenv(name, value)
        yield


def talk(messages, _tools):
    actions = legal_actions(messages)
    can_speak = any(action["verb"] == "say" for action in actions)
    return Reply(calls=[("move", {"verb": "say", "args": {"text": SPEECH}} if can_speak else actions[0])])


@pytest.fixture(scope="session")
def casino(tmp_path_factory):
    """A finished floor with bots that blunder and a model that thinks aloud."""
    with scripted(follow_script):
        seats = bot("optimal"), bot("random", count=2), {"agent": "llm", "model": "openai/gpt-4o", "name": "thinker"}
        out = tmp_path_factory.mktemp("job") / "floor-1"
        return aside(play, out, *seats, game="infinite-deck-blackjack", hands=12, seed=1)


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """Gives the finished `Run` of one of `FLOORS`."""

    @cache
    def floor(name):
        seats = [llm(f"p{number}") for number in range(7)] if name == "talk" else []
        with scripted(talk):
            return aside(play, tmp_path_factory.mktemp("played") / name, *seats, seed=3, **FLOORS[name])

    return floor


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Its test also fails on an error in the console, unless that is a connection to a server that was stopped."""
    page, problems = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("dialog", lambda dialog: problems.append(f"a script ran: {dialog.message}"))
    yield page
    page.close()
    assert [
        problem for problem in problems if "net::ERR_" not in problem and "WebSocket connection" not in problem
    ] == []
