"""Makes the pictures of the viewers: `python docs/screenshots.py`.

With `--survey DIR` it writes to DIR both screens at their smallest and largest sizes, for 2, 10, 200 and 1,000 seats
and for each scene. The floors are real; their model seats talk to the scripted model on loopback, and the
two largest are played without Ray.
"""

import argparse
import asyncio
import os
import random
import re
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from arena import FloorConfig, Roster, run_floor
from arena.benchmarks.speed.browser import chromium, serving
from arena.benchmarks.speed.viewer.bare_floor import BareFloor
from arena.records.events import Json
from arena.scripted.script import Reply, legal_actions
from arena.scripted.server import ScriptedModel
from arena.viewer.feed import Feed
from arena.viewer.fields import action_words
from arena.viewer.timeline import LOBBY
from arena.viewer.tui.app import WatchApp

IMAGES = Path(__file__).with_name("images")
LONG_NAME = "a-seat-with-a-very-long-name-that-says-which-agent-and-which-model-and-which-prompt"


SPEECHES = (
    "{} has hardly said a word, and I would like to know why.",
    "I was ready to trust {}, but that last answer came too quickly.",
    "Let us not split the vote. I am for {}, unless somebody has a better reason.",
    "I have no special role, and nothing to hide. Ask {} the same question.",
    "If I were a werewolf, I would be saying just what {} is saying.",
)


def narrate(messages: list[Json], _tools: list[Json]) -> Reply:
    """A script for the model: it picks a legal action by chance, never leaves, and says what it could do."""
    legal = [action for action in legal_actions(messages) if action["verb"] != "leave"]
    action = (rng := random.Random(messages[-1]["content"])).choice(legal)
    if any(own["verb"] == "say" for own in legal):
        others = sorted(
            set(re.findall(r"llm-\w", str(messages))) - set(re.findall(r"[Yy]ou are (llm-\w)", str(messages)))
        )
        action = {"verb": "say", "args": {"text": rng.choice(SPEECHES).format(rng.choice(others))}}
    verbs = ", ".join(dict.fromkeys(own["verb"] for own in legal))
    return Reply(calls=[("move", action)], thought=f"My choices are {verbs}, and I will {action_words(action)}.")


def play(out: Path, *agents: Json, **settings: Any) -> Path:
    with ScriptedModel(narrate) as model:
        os.environ.update(model.environment())
        return run_floor(
            FloorConfig(roster=Roster.model_validate({"agents": agents}), out=out, seed=7, **settings)
        ).path


def bots(policy: str, count: int, **entry: str) -> Json:
    return {"agent": "bot", "model": policy, "count": count, **entry}


def models(names: str) -> list[Json]:
    return [{"agent": "llm", "model": "openai/scripted", "name": f"llm-{name}"} for name in names]


def ten_seats(out: Path, **last: str) -> Path:
    seats = *models("abcd"), bots("optimal", 2), bots("cautious", 2), bots("reckless", 2, **last)
    return play(out, *seats, hands=22, seats_per_actor=10)


def werewolf(out: Path) -> Path:
    return play(out, *models("abcdefg"), benchmark="werewolf", options={"messages": 1}, seats_per_actor=7)


def crowd(out: Path, seats: int) -> Path:
    BareFloor(out, seats, hands=3).finish()
    return out


def lively_frame(feed: Feed) -> int:
    """A moment past the first third with cards on a full table, other tables open, and a seat that has just won.

    In a world with votes, it is the first vote.
    """
    seats, places = feed.timeline.seats, feed.timeline.places
    remarks = (zip(place.remark.frames, place.remark.values, strict=True) for place in places)
    if votes := [frame for own in remarks for frame, remark in own if remark and remark.kind == "votes"]:
        return votes[0]

    def liveliness(frame: int) -> float:
        where = [place for seat in seats if (place := seat.place.at(frame))] or [LOBBY]
        fullest = max(set(where), key=where.count)
        board = sum(map(len, (places[fullest].board.at(frame) or {}).values()))
        held = sum(bool(seat.cards.at(frame)) for seat in seats if seat.place.at(frame) == fullest)
        won = any((seat.net.at(frame) or 0) > 0 for seat in seats)
        out = sum(seat.state.at(frame) == "out" for seat in seats)
        return 2 * min(len(set(where)), 5) + 2 * min(held, 4) + 1.5 * min(board, 4) + 2 * won - out

    count = len(feed.timeline)
    return max(range(count // 3, count * 4 // 5, max(1, count * len(seats) // 30_000)), key=liveliness)


def shoot_page(browser: Browser, run: Path, out: Path, width: int, seat: str = "") -> None:
    (feed := Feed.open(run)).read_all()
    page = browser.new_page(viewport={"width": width, "height": 900 if width > 500 else 844}, reduced_motion="reduce")
    with serving(run) as url:
        page.goto(f"{url}#seq={feed.timeline.frames.seq[lively_frame(feed)]}&seat={seat}")
        page.wait_for_selector("#standings.skilled" if feed.skill.final else "#standings .row", state="attached")
        if seat:
            page.wait_for_selector("#dossier .thought")
        page.screenshot(path=out, full_page=not seat, quality=80 if out.suffix == ".jpg" else None)
        page.close()


async def terminal_svg(run: Path, size: tuple[int, int]) -> str:
    (feed := Feed.open(run)).read_all()
    app = WatchApp(feed)
    async with app.run_test(size=size) as pilot:
        assert app.playhead
        app.playhead.seek(lively_frame(feed))
        app.playhead.playing = False
        await app.tick()
        await pilot.pause()
        while not app.screen.query("FooterKey"):  # the footer fills in some frames after its screen
            await pilot.pause(0.1)
        await pilot.pause()
        return app.export_screenshot(title="arena watch")


def shoot_terminal(browser: Browser, svg: str, out: Path) -> None:
    page = browser.new_page()
    svg = re.sub(r"@font-face\s*{.*?}", "", svg, flags=re.DOTALL)  # it would fetch a font
    width = int(float(re.findall(r'viewBox="0 0 ([\d.]+)', svg)[0]) * 0.75)
    svg = svg.replace("Fira Code", "JetBrains Mono, DejaVu Sans Mono")
    page.set_content(f'<body style="margin: 0; width: {width}px; font-variant-ligatures: none">{svg}')
    page.locator("svg").screenshot(path=out, omit_background=True)
    page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--survey", type=Path, metavar="DIR")
    survey = parser.parse_args().survey
    with tempfile.TemporaryDirectory() as scratch:
        job = Path(scratch)
        if survey:
            survey.mkdir(parents=True, exist_ok=True)
            runs = [
                play(job / "2-seats", bots("optimal", 1), bots("random", 1, name=LONG_NAME), hands=30),
                ten_seats(job / "10-seats", name=LONG_NAME),
                crowd(job / "200-seats", 200),
                crowd(job / "1000-seats", 1000),
                play(job / "rock-paper-scissors", bots("random", 5), benchmark="rock-paper-scissors"),
                werewolf(job / "werewolf"),
                play(job / "market", bots("random", 8), benchmark="market"),
                play(job / "chess", bots("random", 2), benchmark="openspiel", game="chess", hands=1),
            ]
            pages = [(run, survey / f"{run.name}-{width}.png", width, "") for run in runs for width in (390, 1440)]
            sizes = ((80, 24), (200, 50))
            terminals = [(run, survey / f"{run.name}-{w}x{h}.png", (w, h)) for run in runs for w, h in sizes]
        else:
            run = ten_seats(job / "casino-night")
            pages = [(run, IMAGES / "town.jpg", 1440, ""), (run, IMAGES / "dossier.jpg", 1440, "llm-c")]
            pages.append((werewolf(job / "werewolf-night"), IMAGES / "werewolf.jpg", 1440, ""))
            terminals = [(run, IMAGES / "tui.png", (150, 36))]
        svgs = {out: asyncio.run(terminal_svg(run, size)) for run, out, size in terminals}
        with chromium() as browser:
            for out, svg in svgs.items():
                shoot_terminal(browser, svg, out)
            for run, out, width, seat in pages:
                shoot_page(browser, run, out, width, seat)


if __name__ == "__main__":
    main()
