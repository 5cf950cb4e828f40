"""Rock-paper-scissors for any number of seats: the example of a world."""

from typing import Any

from arena import Action, World

BEATS = {"rock": "scissors", "paper": "rock", "scissors": "paper"}
THROWS = [Action("throw", {"hand": hand}) for hand in BEATS]


class RockPaperScissors(World):
    """Everybody throws at once, for ten rounds."""

    name = "rock-paper-scissors"
    rules = "All throw at once. You win a chip from each seat that you beat, and pay one to each that beats you."
    score_unit = "chips"

    def start(self) -> None:
        self.chips = dict.fromkeys(self.seats, self.setup.bankroll)
        self.round = 0
        self.next_round()

    def next_round(self) -> None:
        self.round += 1
        self.thrown: dict[str, str] = {}
        playing = [seat for seat in self.seats if not self.is_done(seat)]
        for seat in playing:
            if len(playing) < 2 or self.round > (self.setup.hands or 10):
                self.finish(seat)
            else:
                self.ask(seat, THROWS, default=self.chance.pick(THROWS, self.round, self.seats.index(seat)))

    def play(self, seat: str, action: Action) -> None:
        self.thrown[seat] = action.args["hand"]
        self.settle()

    def leave(self, seat: str) -> None:
        self.settle()

    def settle(self) -> None:
        if not all(seat in self.thrown or self.is_done(seat) for seat in self.seats):
            return
        hands = list(self.thrown.values())
        net = {seat: sum((BEATS[own] == h) - (BEATS[h] == own) for h in hands) for seat, own in self.thrown.items()}
        self.chips |= {seat: self.chips[seat] + won for seat, won in net.items()}
        text = ", ".join(f"{seat} throws {hand}" for seat, hand in self.thrown.items())
        cards = {seat: [hand] for seat, hand in self.thrown.items()}
        self.emit("round_settled", text, game=self.name, place="ring", net=net, scores=self.chips, cards=cards)
        self.next_round()

    def view(self, seat: str) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"round": self.round, "chips": self.chips}, {"thrown": self.thrown.get(seat)}

    def standings(self) -> dict[str, float]:
        return self.chips
