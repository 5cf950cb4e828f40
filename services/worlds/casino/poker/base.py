"""What all poker games say to a seat: the moves, the view and the events."""

from collections.abc import Mapping, Sequence

from arena.records.events import Json
from arena.services.worlds.casino.cards import FACE_DOWN, spell
from arena.services.worlds.casino.chips import each_to_chips, to_cents, to_chips
from arena.services.worlds.casino.game import Game, Prompt, Result, Round
from arena.world.actions import Action, Range

CHECK, CALL, FOLD = map(Action, ("check", "call", "fold"))
HOUSE = "house"
"""The name of the house bot, where a seat plays against it."""

_LEAVING = " leave checks or folds the rest of the hand for you, and then takes you from the table."
MOVES = (
    "Moves: check or call; bet or raise, where args.amount is the total that you then have in on this street; fold, "
    f"when you face a bet.{_LEAVING} Your cards are in private.cards, and round.pot counts every chip put in so far. "
    "Positions move on after every hand, and the house takes nothing."
)


class Poker(Game):
    min_seats = 2

    @property
    def fixed_rules(self) -> str:
        return self.rules.replace(_LEAVING, "")

    def announce(self, view: Json, seat: str, action: Action) -> Json:
        if action.verb == "check":
            return {"text": f"{seat} checks"}
        if action.verb == "fold":
            return {"text": f"{seat} folds", "cards": {seat: []}}
        player = next(player for player in view["players"] if player["seat"] == seat)
        before = to_cents(player["bet"])
        if action.verb == "call":
            text, after = f"{seat} calls {view['to_call']}", before + to_cents(view["to_call"])
        else:
            amount = action.args["amount"]
            text, after = f"{seat} {'bets' if action.verb == 'bet' else 'raises to'} {amount}", to_cents(amount)
        all_in = after - before == to_cents(player["stack"])
        return {"text": f"{text}, all in" if all_in else text, "bets": {seat: to_chips(after)}}


class PokerHand:
    """Keeps the table's view and events in step with a hand. Lists are by position, and money is in hundredths."""

    def __init__(self, game: Poker, round: Round, stacks: Sequence[int]) -> None:
        self.seats = list(round.bankrolls)
        self.board: list[str] = []
        self.folded: set[int] = set()
        self._game = game
        self._round = round
        self._stacks = stacks
        self._history: list[str] = []

    def start(self, holes: Sequence[list[str]], bets: Sequence[int], pot: int, **stakes: object) -> None:
        """`bets` lie in front of the seats, and `pot` in the middle."""
        tell = self._round.tell
        tell(
            "hand_started",
            f"A new hand for {', '.join(self.seats)}",
            players=self.seats,
            stacks=self._by_seat(self._stacks),
            cards={seat: [FACE_DOWN] * len(holes[0]) for seat in self.seats},
            bets=self._by_seat(bets),
            pot=to_chips(pot),
            **stakes,
        )
        for seat, cards in zip(self.seats, holes, strict=True):
            self._round.hole_cards[seat] = cards
            tell("cards_dealt", f"{seat} is dealt {spell(cards)}", to=[seat], cards={seat: cards})

    def prompt(
        self, position: int, stacks: Sequence[int], bets: Sequence[int], raises: tuple[int, int] | None
    ) -> Prompt:
        """`raises` is the least and the most that the seat may raise to."""
        to_call = min(max(bets) - bets[position], stacks[position])
        self._round.view = {
            "board": list(self.board),
            "pot": to_chips(sum(self._stacks) - sum(stacks)),
            "players": [
                {"seat": seat, "stack": to_chips(stacks[at]), "bet": to_chips(bets[at]), "folded": at in self.folded}
                for at, seat in enumerate(self.seats)
            ],
            "button": self.seats[-1],
            "to_act": self.seats[position],
            "to_call": to_chips(to_call),
            "history": list(self._history),
        }
        actions = [CALL if to_call else CHECK]
        if raises:
            least, most = map(to_chips, raises)
            limits = {"amount": Range(least, most)} if least < most else {}
            actions.append(Action("raise" if max(bets) else "bet", {"amount": least}, limits))
        return Prompt(self.seats[position], [*actions, FOLD] if to_call else actions, FOLD if to_call else CHECK)

    def note(self, position: int, action: Action) -> None:
        self._history.append(self._game.announce(self._round.view, self.seats[position], action)["text"])
        if action == FOLD:
            self.folded.add(position)

    def turn_up(self, street: str, cards: Sequence[str], pot: int) -> None:
        self.board += cards
        self._history.append(text := f"The {street} is {spell(cards)}")
        bets = dict.fromkeys(self.seats, 0)
        self._round.tell("cards_dealt", text, cards={"board": self.board}, bets=bets, pot=to_chips(pot))

    def result(
        self, staked: Sequence[int], net: Sequence[int], names: Mapping[int, str], luck: Sequence[float]
    ) -> Result:
        """`names` describes the hands that went to a showdown, where all of them are shown."""
        shown = {self.seats[at]: self._round.hole_cards[self.seats[at]] for at in names}
        shows = [
            f"{seat} shows {spell(shown[seat])} ({name})" for seat, name in zip(shown, names.values(), strict=True)
        ]
        wins = [f"{seat} wins {to_chips(won)}" for seat, won in zip(self.seats, net, strict=True) if won > 0]
        return Result(
            dict(zip(self.seats, staked, strict=True)),
            dict(zip(self.seats, net, strict=True)),
            "; ".join([*shows, *(wins or ["the pot is split"])]),
            {**shown, "board": self.board} if self.board else shown,
            dict(zip(self.seats, luck, strict=True)) if self._round.appraising else {},
        )

    def _by_seat(self, cents: Sequence[int]) -> dict[str, float]:
        return each_to_chips(dict(zip(self.seats, cents, strict=True)))
