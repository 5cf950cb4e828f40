"""The chips of one hand of poker. A log gives the stacks at its start and each bet, and the rest follows."""

from collections.abc import Mapping

from arena.viewer.timeline import Place, Seat


class Hand:
    def __init__(self, frame: int, place: Place, stacks: Mapping[Seat, float], antes: float, has_blinds: bool) -> None:
        """`stacks` are by position, with the button last, and from before anything was put in."""
        self._place, self._start = place, stacks
        self._behind = {seat: stack - antes / len(stacks) for seat, stack in stacks.items()}
        """Before the bets of this street."""
        self._bets = dict.fromkeys(stacks, 0.0)
        self._middle = antes
        players = list(stacks)
        first = players.index(min(players, key=lambda seat: seat.id))
        for at, (seat, position) in enumerate(zip(players, _positions(len(players), has_blinds), strict=True)):
            seat.position.set(frame, position)
            seat.chair.set(frame, (at - first) % len(players))

    def follow(self, frame: int, bets: Mapping[Seat, float], pot: float | None) -> None:
        """A `pot` ends the street."""
        if pot is not None:
            self._return_uncalled()
            self._behind = {seat: stack - self._bets[seat] for seat, stack in self._behind.items()}
            self._bets, self._middle = dict.fromkeys(self._bets, 0.0), pot
        self._bets |= {seat: chips for seat, chips in bets.items() if seat in self._bets}
        for seat, bet in self._bets.items():
            seat.stack.set(frame, round(self._behind[seat] - bet, 6))
        self._show_pot(frame)

    def settle(self, frame: int, nets: Mapping[Seat, float]) -> None:
        if sum(bool(seat.cards.last) for seat in self._bets) > 1:
            self._return_uncalled()
        self._show_pot(frame)
        if len(untold := self._start.keys() - nets.keys()) == 1:  # a guest wins what the seats lose
            [guest] = untold
            nets = {**nets, guest: -sum(nets.values())}
            guest.net.repeat(frame, nets[guest])
        for seat, stack in self._start.items():
            seat.bet.set(frame, None)
            seat.stack.set(frame, round(stack + nets.get(seat, 0), 6))

    def _return_uncalled(self) -> None:
        called = sorted([0, *self._bets.values()])[-2]
        self._bets = {seat: min(bet, called) for seat, bet in self._bets.items()}

    def _show_pot(self, frame: int) -> None:
        self._place.pot.set(frame, round(self._middle + sum(self._bets.values()), 6) or None)


def _positions(players: int, has_blinds: bool) -> list[str | None]:
    if not has_blinds or players == 1:
        return [*[None] * (players - 1), "BTN"]
    if players == 2:
        return ["BB", "BTN"]
    late = ["HJ", "CO"][max(0, 6 - players) :]
    early = ["UTG", *(f"UTG+{number}" for number in range(1, players))][: players - 3 - len(late)]
    return ["SB", "BB", *early, *late, "BTN"]
