"""The chips that the viewers show in a hand of poker, held against the engine's."""

import random

import pokerkit
import pytest

from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.poker.base import Poker
from arena.services.worlds.casino.poker.flop import FlopPoker
from arena.viewer.feed import Feed
from tests.services.worlds.casino.harness import any_move, table_of

POKER = [name for name, game in GAMES.items() if isinstance(game, Poker)]


def played(game, seed, folder):
    """Short stacks bring side pots and uncalled bets. Gives each turn's view by the last frame before it."""
    floor, rng, views = table_of(game, seed, hands=12, bankroll=60), random.Random(seed), {}
    while waiting := floor.to_act():
        turn = floor.observe(waiting[0])
        views[len(floor.events) + 1] = turn["observation"]["public"].get("round")
        has_call = [action for action in turn["legal_actions"] if action["verb"] in ("call", "check")]
        floor.send(waiting[0], has_call[0] if has_call and rng.random() < 0.5 else any_move(turn, rng))
    folder.mkdir()
    (feed := Feed.open(floor.write(folder))).read_all()
    return feed.timeline, {frame: view for frame, view in views.items() if view and "to_act" in view}


@pytest.mark.parametrize("game", POKER)
def test_at_every_turn_the_pot_stacks_bets_and_button_are_the_engines(game, tmp_path):
    for seed in range(4):
        timeline, views = played(game, seed, tmp_path / str(seed))
        seats = {seat.id: seat for seat in timeline.seats}
        assert views
        for frame, view in views.items():
            assert timeline.places[seats[view["to_act"]].place.at(frame)].pot.at(frame) == view["pot"]
            assert seats[view["button"]].position.at(frame) == "BTN"
            for player in view["players"]:
                seat = seats[player["seat"]]
                assert (seat.stack.at(frame), seat.bet.at(frame) or 0) == (player["stack"], player["bet"])


@pytest.mark.parametrize("game", [name for name in POKER if isinstance(GAMES[name], FlopPoker)])
def test_at_the_end_of_every_hand_the_pot_is_what_the_engine_paid_out(game, tmp_path, monkeypatch):
    states, begin = [], pokerkit.Poker.__call__
    monkeypatch.setattr(pokerkit.Poker, "__call__", lambda *args: states.append(begin(*args)) or states[-1])
    for seed in range(8):
        states.clear()
        timeline, _ = played(game, seed, tmp_path / str(seed))
        pulls = [[step.amount for step in state.operations if type(step) is pokerkit.ChipsPulling] for state in states]
        ends = [frame for frame, kind in enumerate(timeline.frames.kind) if kind == "round"]
        assert ends
        assert [timeline.place_of(frame).pot.at(frame) for frame in ends] == [sum(paid) / 100 for paid in pulls]
