import json

from hypothesis import given, strategies as st

from arena.records.events import Event
from arena.viewer.events import Payload, ViewEvent, ViewEventReader
from arena.viewer.feed import Feed
from arena.viewer.fold import Fold
from arena.viewer.timeline import LOBBY
from arena.viewer.web.messages import FloorMessages
from arena.world.referee import NOTES
from tests.viewer.logs import event, opening


def fold(*drafts, viewer=None):
    folded = Fold(viewer)
    for seq, draft in enumerate([opening("ann", "bob"), *drafts]):
        folded.add(ViewEvent.of(Event(seq, seq, *draft, "")))
    folded.pause()
    return folded.timeline


def test_a_real_floor_folds_to_the_figures_of_floor_json(casino):
    (feed := Feed.open(casino.path)).read_all()
    last = len(feed.timeline) - 1
    for seat, result in zip(feed.timeline.seats, casino.floor.results, strict=True):
        assert seat.score.at(0) == 1000
        assert seat.score.at(last - 1) == casino.floor.standings[seat.id]  # before floor_closed repeats them
        assert abs(feed.skill.at(seat, last) - casino.floor.skill[seat.id].value) < 1e-4
        assert (seat.outcome.at(last), len(seat.move.frames)) == (result.outcome, result.moves)
        assert (seat.usage.at(last) or (0, None, None)) == (result.llm_calls, result.total_tokens, result.cost_usd)
    assert feed.notices == []


def test_a_settled_round_stays_on_the_table_until_the_next_begins():
    timeline = fold(
        event("dealt", place="t", cards={"ann": ["As"], "board": ["Kd"]}, bets={"ann": 2, "bob": 4}, pot=6),
        event("round_settled", place="t", net={"ann": 4, "bob": -4}, scores={"ann": 104, "bob": 96}),
        event("dealt", place="t", bets={"bob": 1}),
    )
    (ann, bob), table = timeline.seats, timeline.places[1]
    assert (ann.place.at(0), ann.place.at(1), bob.place.at(1)) == (LOBBY, 1, 1)
    assert (ann.cards.at(2), ann.net.at(2), table.board.at(2), table.pot.at(2)) == (("As",), 4, {"board": ("Kd",)}, 6)
    assert (ann.cards.at(3), ann.net.at(3), ann.bet.at(3), table.board.at(3), table.pot.at(3)) == (None,) * 5
    assert (bob.bet.at(3), bob.score.at(1), bob.score.at(3)) == (1, 100, 96)


def test_a_seat_thinks_from_being_asked_until_it_moves_and_is_out_once_it_leaves():
    timeline = fold(
        event("play_started", asked=["ann"]),
        event("seat_status", "ann", status="playing", ends_at=99),
        event("action_timeout", "ann", action=None, asked=[]),
        event("action_applied", "ann", action={"verb": "raise", "args": {"amount": 5}}, asked=["bob"]),
        event("gone", "ann", places={"ann": None}),
    )
    ann = timeline.seats[0]
    assert [ann.state.at(frame) for frame in range(1, 6)] == ["starting", "thinking", "thinking", "waiting", "out"]
    assert (ann.move.values, ann.place.at(5), timeline.floor.ends_at.at(2)) == (["raise 5"], None, 99)


def test_every_event_of_the_runtime_is_known():
    folded = Fold()
    for seq, kind in enumerate(sorted(NOTES)):
        folded.add(ViewEvent.of(Event(seq, seq, *event(kind), "")))
    assert (folded.skipped, len(folded.timeline)) == ({}, len(NOTES))


def test_in_a_replay_tables_play_side_by_side():
    sit = event("sat", places={"ann": "a", "bob": "b"})
    moves = [event("action_applied", seat, place=seat[0], action={}) for seat in ("ann", "bob") * 3]
    beats = fold(sit, *moves).frames.beat[2:]
    assert beats == sorted(beats)
    assert beats[5] - beats[4] < 10 < beats[4] - beats[3]


NAMES = st.sampled_from(["ann", "bob", "lobby", "\x1b", ""])
ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | NAMES,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(NAMES | st.sampled_from(["verb", "seat"]), inner, max_size=2)
    ),
    max_leaves=4,
)
FIELDS = " ".join([*Payload.__struct_fields__, "status ends_at standings roster settings rewards error"])
TYPES = (
    "action_applied action_timeout round_settled seat_status seat_usage seat_verified floor_opened floor_closed "
    "scene_drawn other"
)
DRAFTS = st.tuples(
    st.sampled_from(TYPES.split()), NAMES, st.dictionaries(st.sampled_from(FIELDS.split()), ANY, max_size=5)
)


@given(st.lists(DRAFTS, max_size=6), st.sampled_from([None, "ann"]))
def test_fields_of_any_shape_give_a_timeline_that_a_page_can_read(tmp_path_factory, drafts, viewer):
    feed = Feed(tmp_path_factory.getbasetemp() / "none", None, "")
    feed.timeline = fold(*drafts, viewer=viewer)
    message = json.dumps(FloorMessages(feed).next(), allow_nan=False)
    assert "\\u001b" not in message


FEW = st.integers(-9, 9) | st.just(2.5) | NAMES
NEAR_MISSES = FEW | st.lists(FEW, max_size=2) | st.dictionaries(NAMES, FEW | st.lists(FEW, max_size=2), max_size=2)


@given(st.sampled_from(TYPES.split()), st.sampled_from(FIELDS.split()), NEAR_MISSES)
def test_the_quick_way_to_read_a_line_agrees_with_the_one_for_any_shape(tmp_path_factory, kind, field, value):
    row = {"seq": 1, "ts": 2.5, "type": kind, "actor": "ann", "payload": {field: value}}
    (log := tmp_path_factory.getbasetemp() / "line.jsonl").write_text(json.dumps(row))
    [quick], [event] = ViewEventReader(log).view_events(), ViewEventReader(log).events()
    assert quick == ViewEvent.of(event)
