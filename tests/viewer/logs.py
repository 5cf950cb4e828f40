"""Run folders for the viewers' tests: written by hand, or copied from a real floor a piece at a time."""

import json
import shutil
from datetime import UTC, datetime

from arena.ranking.job_summary import write_standing
from arena.records.events import Draft
from arena.records.folder import EVENTS, ROSTER, STREAMS
from arena.records.job import Cell, JobRecord
from arena.records.journal import Journal

MARKUP = "[b]x[/INST] [As Kd] [@click=app.quit]<img src=x onerror=alert(1)></script>"
ESCAPE, ESCAPE_SHOWN = "\x1b[2J\u202e", "\\x1b[2J\\u202e"
SPEECH = "FIRST " + "I have watched how everybody voted, and I do not like what I see. " * 4 + "LAST"
SPEECH_WITH_NAMES = "bob lies, so vote bob and not player-4 or player-420."
ODD_NAME = "[red]<b>x\x1b[0m"
ODD_NAME_SHOWN = "[red]<b>x\\x1b[0m"


def event(kind, actor="", **payload):
    return Draft(kind, actor, payload)


def opening(*seats, **more):
    facts = {"roster": [{"seat": seat, "agent": "bot"} for seat in seats], "settings": {"bankroll": 100}, **more}
    return event("floor_opened", format=1, service="test", text="It opens", **facts)


def start_log(folder, *drafts):
    """A live run folder: it has a writer until the journal that is returned is closed."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ROSTER).write_text("[]")
    (journal := Journal(folder / EVENTS)).append(drafts)
    return journal


def write_log(folder, *drafts):
    start_log(folder, *drafts).close()
    return folder


def write_job(folder, run, done, state="running"):
    """A tournament of three floors, of which the first few are copies of a finished run."""
    seats, game = list(run.floor.standings), "infinite-deck-blackjack"
    cells = [Cell(name=f"floor-{n + 1}", example=n, game=game, seats=seats, unit="stakes") for n in range(3)]
    folder.mkdir(exist_ok=True)
    for cell in cells[:done]:
        cell.state = "finished"
        if not (folder / cell.name).exists():
            shutil.copytree(run.path, folder / ".new").rename(folder / cell.name)
    record = JobRecord(format=1, kind="tournament", name="t", state=state, floors=cells)
    write_standing(folder, record, {cell.name: run.floor for cell in cells[:done]})
    return folder


def append_rows(folder, seat, stream, *rows):
    (path := folder / seat / STREAMS[stream]).parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def command(text, output, ts=0):
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    return {"type": "tool_call", "ts": ts, "status": "completed", "command": text, "content": content}


def model_call(reply, **tags):
    body = {"model": "m", "messages": [{"role": "user", "content": "Your move"}], "bf": tags}
    return {
        "request": {
            "timestamp": datetime.fromtimestamp(0, UTC).isoformat(),
            "path": "/v1/chat/completions",
            "body": body,
        },
        "response": {"body": {"choices": [{"message": {"role": "assistant", "content": reply}}]}},
        "duration_ms": 1500,
        "metadata": {"usage": {"input": 90, "output": 10}, "cost_usd": 0.25, "price_source": "test"},
    }


def resumed_run(folder):
    """A floor that is slow, loses an actor, fails, and is resumed; `bob` had finished by then."""
    return write_log(
        folder,
        opening("ann", "bob"),
        event("floor_waiting", text="Waiting for the service"),
        event("seat_status", "ann", status="playing", ends_at=9e9),
        event("seat_status", "bob", status="ended", outcome="finished"),
        event("actor_restarted", "ann", role="proxy", count=1, text="Restarting the proxy of ann"),
        event("seat_status", "ann", status="ended", outcome="interrupted"),
        event("floor_stopped", state="failed", error="disk full", standings=None, text="The floor stops"),
        event("floor_resumed", time_left={"ann": 60}, text="The floor is resumed"),
        event("floor_closed", standings={"ann": 130, "bob": 70}, text="The floor closes"),
    )


def two_tables(folder):
    """Event 1 is at table `a`, 2 at `b`, 3 at `a` again, and so on."""
    deals = [
        event("dealt", seat, place=seat[0], text=f"{seat} draws card {number}.", cards={seat: ["As"] * number})
        for number in range(1, 7)
        for seat in ("ann", "bob")
    ]
    return write_log(folder, opening("ann", "bob"), *deals)


def under_aliases(folder):
    said = "Player 42 lies, so vote player-42 and not player-4 or player-420."
    speech = event("speech", "ann", place="town", said=said, text="ann speaks")
    return write_log(folder, opening("ann", "bob", aliases={"ann": "player-17", "bob": "player-42"}), speech)


def hostile_run(folder):
    """Markup, HTML and escapes wherever text can stand."""
    text = ESCAPE + MARKUP
    write_log(
        folder,
        opening(ODD_NAME, "plain"),
        event(
            "action_applied", ODD_NAME, text=text, place="<i>[/b]", action={"verb": "[u]<s>"}, cards={"<q>[i]": ["[b]"]}
        ),
        event("mystery", unheard_of=1),
    )
    append_rows(folder, ODD_NAME, "acp", {"type": "agent_thought", "ts": 1, "text": text}, command(text, text, ts=2))
    append_rows(folder, ODD_NAME, "llm", model_call(text, agent_id="a", agent_name=text[:20]))
    return folder


def held_up_run(folder):
    """At event 3, two seats wait for a provider whose error holds markup, and one has made faults."""
    waits = [
        event("seat_provider_wait", seat, waiting=True, reason="acme: HTTP 529 [b]<i>", lost=0, text="waits")
        for seat in ("ann", "bob")
    ]
    counts = event("seat_counts", "ann", illegal_moves=2, unreadable_replies=5, forced_moves=0)
    over = [event("seat_provider_wait", seat, waiting=False, seconds=1, text="waited") for seat in ("ann", "bob")]
    return write_log(folder, opening("ann", "bob"), counts, *waits, *over)
