"""Hands of hold'em and Omaha in the PHH format, from their events. It needs no seed, so a live log will do."""

import json
from collections.abc import Iterable, Iterator

from arena.records.events import Event, Json
from arena.services.worlds.casino.catalog import GAMES
from arena.services.worlds.casino.chips import to_cents, to_chips
from arena.services.worlds.casino.poker.base import HOUSE
from arena.services.worlds.casino.poker.flop import FlopPoker

_MOVES = {"action_applied", "action_timeout", "move_forced", "house_moved"}
_VERBS = {"check": "cc", "call": "cc", "fold": "f", "bet": "cbr", "raise": "cbr"}


def hand_histories(events: Iterable[Event]) -> Iterator[str]:
    """The text of each hand that was settled."""
    hands: dict[str, _Hand] = {}
    count = 0
    for event in events:
        place = event.payload.get("place", "")
        if event.type == "hand_started" and isinstance(game := GAMES.get(event.payload.get("game", "")), FlopPoker):
            hands[place] = _Hand(game, event.payload)
        elif place in hands and event.type == "round_settled":
            count += 1
            yield hands.pop(place).finish(event, count)
        elif place in hands:
            hands[place].follow(event)


class _Hand:
    def __init__(self, game: FlopPoker, start: Json) -> None:
        self._game = game
        self._start = start
        self._seats: list[str] = start["players"]
        self._actions: list[str] = []
        self._board = 0
        self._betting_ends = 0

    def follow(self, event: Event) -> None:
        if event.type in _MOVES and (verb := _VERBS.get(event.payload["action"]["verb"])):
            amount = event.payload["action"]["args"].get("amount")
            player = HOUSE if event.type == "house_moved" else event.actor
            self._actions.append(f"{self._name(player)} {verb}" + (f" {_money(amount)}" if amount else ""))
            self._betting_ends = len(self._actions)
        elif event.type == "cards_dealt":
            [(holder, cards)] = event.payload["cards"].items()
            if holder == "board":
                self._actions.append(f"d db {''.join(cards[self._board :])}")
                self._board = len(cards)
            else:
                self._actions.append(f"d dh {self._name(holder)} {''.join(cards)}")

    def finish(self, settled: Event, number: int) -> str:
        start, seats, net = self._start, self._seats, settled.payload["net"]
        net = {HOUSE: -sum(net.values()), **net}  # the house bot has no account, and wins what its rival loses
        shown = settled.payload["cards"]
        shows = [f"{self._name(seat)} sm {''.join(shown[seat])}" for seat in seats if seat in shown]
        self._actions[self._betting_ends : self._betting_ends] = shows  # after an all-in, before the rest of the board
        blind = start["blinds"][1]
        limits = {"small_bet": blind, "big_bet": 2 * blind} if self._game.variant == "FT" else {"min_bet": blind}
        stacks = [start["stacks"][seat] for seat in seats]
        money = {
            "antes": (start["antes"] + [0] * len(seats))[: len(seats)],
            "blinds_or_straddles": (start["blinds"] + [0] * len(seats))[: len(seats)],
            **limits,
            "starting_stacks": stacks,
            "finishing_stacks": [to_chips(to_cents(start["stacks"][seat]) + to_cents(net[seat])) for seat in seats],
        }
        fields = {
            "variant": _text(self._game.variant),
            **{name: _money(chips) for name, chips in money.items()},
            "actions": _text(self._actions),
            "players": _text(seats),
            "hand": number,
            "_table": _text(start["place"]),
            "_seq": settled.seq,
        }
        return "".join(f"{name} = {value}\n" for name, value in fields.items())

    def _name(self, seat: str) -> str:
        return f"p{self._seats.index(seat) + 1}"


def _money(chips: float | list[float]) -> str:
    """Always with decimals: a reader of whole numbers would give a split pot's odd chip to one player."""
    return f"[{', '.join(map(_money, chips))}]" if isinstance(chips, list) else f"{chips:.2f}"


def _text(value: object) -> str:
    """JSON's strings and lists are TOML's too, but for surrogate pairs and DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
