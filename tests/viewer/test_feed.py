import shutil

import pytest

from arena.errors import InputError
from arena.records.folder import EVENTS, FLOOR, PRIVATE, STREAMS, holding
from arena.viewer.dossier import MAX_TEXT, Dossier
from arena.viewer.feed import Feed
from tests.viewer.logs import append_rows, command, event, model_call, opening, start_log, write_log


def read(path):
    (feed := Feed.open(path)).read_all()
    return feed


def dossier_of(feed, seat=0):
    dossier = Dossier(feed, feed.timeline.seats[seat])
    while dossier.poll():
        pass
    return dossier


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_reads_like_a_clean_one(casino, tmp_path, encoding):
    text = (casino.path / EVENTS).read_text().replace("\n", "\r\n\r\n")
    (log := tmp_path / "saved.jsonl").write_bytes(text.encode(encoding))
    assert (read(log).timeline.frames, read(log).notices) == (read(casino.path).timeline.frames, [])


@pytest.mark.parametrize(
    "content, complaint",
    [
        (b"", "begins with floor_opened"),
        (b"name,chips\nann,3\n", "log.jsonl:1: this line is not a JSON object"),
        (b'{"type": "agent_message"}\n', "this is no arena event"),
        (b"\x89PNG\xff\xfe\n", "not UTF-8"),
        (b'{"seq":0,"ts":0,"type":"floor_opened","payload":{"format":2}}\n', "has format 2"),
    ],
)
def test_a_file_that_is_no_log_is_refused_by_name(tmp_path, content, complaint):
    (log := tmp_path / "log.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=complaint) as refusal:
        Feed.open(log)
    assert str(log) in str(refusal.value)


def test_half_a_line_is_awaited_while_live_and_noticed_once_the_writer_is_gone(tmp_path):
    journal = start_log(tmp_path, opening("ann"))
    with (tmp_path / EVENTS).open("a") as log:
        log.write('{"seq":1,"ts":')
    feed = read(tmp_path)
    assert (feed.live, feed.notices) == (True, [])
    journal.close()
    feed.poll()
    assert not feed.live
    assert ["cut short" in feed.notices[0], "before the floor closed" in feed.notices[1]] == [True, True]


def test_a_resume_that_drops_half_a_line_is_followed(tmp_path):
    whole = (write_log(tmp_path, opening("ann")) / EVENTS).read_bytes()
    (tmp_path / EVENTS).write_bytes(whole + b'{"seq":1,"text":"' + "é".encode() * 99 + b"\xc3")
    feed = read(tmp_path)
    (tmp_path / EVENTS).write_bytes(whole + b'{"seq":1,"ts":1,"type":"floor_closed","payload":{}}\n')
    feed.poll()
    assert (feed.timeline.floor.ending.last, feed.notices) == ("finished", [])


def test_a_damaged_line_ends_the_replay_with_a_notice_that_hides_the_folder(tmp_path):
    write_log(tmp_path, opening("ann"), event("said", text="one"))
    with (tmp_path / EVENTS).open("a") as log:
        log.write("junk\n")
    feed = read(tmp_path)
    assert feed.timeline.frames.text[-1] == "one"
    assert feed.notices == ["events.jsonl:3: this line is not a JSON object. What follows is not shown."]


def test_a_log_that_is_replaced_is_not_mixed_with_the_old_one(tmp_path):
    feed = read(write_log(tmp_path, opening("ann"), event("said", text="one")))
    (tmp_path / EVENTS).unlink()
    write_log(tmp_path, opening("b"))
    feed.poll()
    assert "removed or replaced" in feed.notices[0]


def test_a_floor_that_has_not_opened_yet_is_waited_for(tmp_path):
    (tmp_path / PRIVATE).write_text("{}")
    with pytest.raises(InputError, match=r"no events\.jsonl"):  # its driver died, so nothing will come
        read(tmp_path)
    with holding(tmp_path):
        feed = read(tmp_path)
    assert (feed.live, len(feed.timeline)) == (True, 0)
    write_log(tmp_path, opening("ann"))
    feed.poll()
    assert [seat.name for seat in feed.timeline.seats] == ["ann"]


def test_a_floor_is_live_while_its_service_is_being_replaced(tmp_path):
    with holding(write_log(tmp_path, opening("ann"))):
        feed = read(tmp_path)
        assert (feed.live, feed.notices) == (True, [])


def test_a_resume_takes_the_old_skill_off_the_screen(casino, tmp_path):
    feed = read(shutil.copytree(casino.path, tmp_path / "run"))
    assert feed.skill.final
    with holding(tmp_path / "run"), (tmp_path / "run" / EVENTS).open("a") as log:
        print('{"seq":99999,"ts":1,"type":"floor_resumed","payload":{}}', file=log, flush=True)
        feed.read_all()
    assert (feed.live, feed.skill.final) == (True, {})


def test_a_floor_that_plays_on_after_it_stopped_is_live_again(tmp_path):
    journal = start_log(tmp_path, opening("ann"), event("floor_stopped", state="interrupted"))
    feed = read(tmp_path)
    assert not feed.live
    journal.append([event("seat_status", "ann", status="starting"), event("seat_status", "ann", status="playing")])
    feed.poll()
    assert (feed.live, feed.timeline.seats[0].state.last) == (True, "playing")
    journal.close()


def test_a_damaged_summary_costs_only_the_skill(casino, tmp_path):
    (shutil.copytree(casino.path, tmp_path / "run") / FLOOR).write_text("{")
    feed = read(tmp_path / "run")
    assert feed.timeline.floor.ending.last == "finished"
    assert feed.notices == ["Skill is not shown: floor.json: this is not a floor.json that arena wrote"]


def test_a_dossier_reads_nothing_outside_the_run_folder(tmp_path):
    append_rows(tmp_path, "outside", "acp", {"type": "agent_message", "text": "secret"})
    seats = ["../outside", "own/../../outside", str(tmp_path / "outside"), "linked", "own"]
    run = write_log(tmp_path / "run", opening(*seats))
    append_rows(run, "own", "acp", {"type": "agent_message", "text": "mine"})
    (run / "linked").symlink_to(tmp_path / "outside")
    assert [[step.text for step in dossier_of(read(run), seat).steps] for seat in range(5)] == [
        [],
        [],
        [],
        [],
        ["mine"],
    ]


def test_long_calls_come_a_few_at_a_time_so_that_the_viewer_keeps_answering(tmp_path):
    feed = read(write_log(tmp_path, opening("ann")))
    append_rows(tmp_path, "ann", "llm", *(model_call(f"{n} " + "x" * 1_000_000) for n in range(10)))
    (dossier := Dossier(feed, feed.timeline.seats[0])).poll()
    assert 0 < len(dossier.calls) < 5
    assert [call.reply.split()[0] for call in dossier_of(feed).calls] == [*"0123456789"]


def test_a_dossier_has_commands_calls_and_the_agent_tree_and_survives_odd_rows(tmp_path):
    write_log(tmp_path, opening("ann"))
    long = {"type": "agent_thought", "text": "x" * (MAX_TEXT + 7)}
    append_rows(tmp_path, "ann", "acp", {}, {"type": []}, command("ls", "a\r\nb"), long)
    calls = model_call("hi", agent_id="boss"), {"request": 5}, model_call("", agent_id="aide", parent_agent_id="boss")
    append_rows(tmp_path, "ann", "llm", *calls)
    with (tmp_path / "ann" / STREAMS["llm"]).open("a") as file:
        file.write("junk\n")
    dossier = dossier_of(read(tmp_path))
    assert (dossier.steps[0].text, dossier.steps[0].output) == ("ls", "a\nb")
    assert dossier.steps[1].text.endswith("and 7 more characters")
    assert [(call.agent, call.prompt, call.reply) for call in dossier.calls] == [
        ("boss", "Your move", "hi"),
        ("aide", "Your move", ""),
    ]
    assert [(branch.depth, branch.name, branch.usage) for branch in dossier.tree] == [
        (0, "boss", (1, 100, 0.25)),
        (1, "aide", (1, 100, 0.25)),
    ]
    assert dossier.notices == ["ann/trajectory/llm_trajectory.jsonl:4: this line is not a JSON object"]
