"""The rules of the market, and its figures. docs/market.md explains them."""

import math
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from arena.records.events import Json
from arena.services.worlds.market.book import Book, Trade
from arena.services.worlds.market.bots import POLICIES
from arena.services.worlds.market.equilibrium import TOP_PRICE, Equilibrium, draw_limits
from arena.services.worlds.market.pace import Pace
from arena.world.actions import Action, Range
from arena.world.appraisal import Luck
from arena.world.base import Setup
from arena.world.phases import PASS, Phase
from arena.world.social import SocialWorld

WAIT = Action("wait")

_RULES = f"""\
This is a market for one good, a continuous double auction. You are a buyer or a seller, and keep that role. In each \
round you may trade up to {{units}} units, one at a time and in the order listed. A buyer earns a unit's value less \
the price, and a seller earns the price less its cost. A unit that is not traded earns and costs nothing. Your values \
or costs are secret, and are the same in every round. Your score is all that you earn.
All traders act at once. A buyer may bid a whole price from 1 up to its next unit's value, and a seller may ask one \
from its next unit's cost up to {TOP_PRICE}. A bid at or above the lowest ask buys at that ask, and an ask at or below \
the highest bid sells at that bid. Any other order stands in the public book, in place of your last one.
Choose wait to be asked again when the book has changed, or pass to make no more moves in this round; your order \
stands either way. You have {{moves}} moves a round, and a wait is one. The round ends when nobody has more to do."""
_TALKS = {
    "all": "Before each round, all traders hold a discussion.",
    "sellers": "Before each round, the sellers hold a discussion, which the buyers cannot hear.",
    "buyers": "Before each round, the buyers hold a discussion, which the sellers cannot hear.",
}


class Market(SocialWorld):
    """Buyers and sellers with secret values trade in a continuous double auction."""

    name = "market"
    min_seats, max_seats = 2, 40
    policies = POLICIES
    measures_skill = True
    default_hands = 5
    place_name = "market"
    score_unit = "profit"

    class Options(BaseModel):
        units: int = Field(3, ge=1, le=10, description="The units that each trader may trade in a round.")
        moves: int = Field(20, ge=1, le=1000, description="Each trader's moves in a round.")
        talk: Literal["off", "all", "sellers", "buyers"] = Field("off", description="Who talks before each round.")
        messages: int = Field(2, ge=1, le=20, description="Each trader's messages in a discussion.")

        @field_validator("talk", mode="before")
        @classmethod
        def _yes_or_no(cls, talk: Any) -> Any:
            return {"true": "all", "false": "off"}.get(str(talk).lower(), talk)

    @classmethod
    def rules_for(cls, setup: Setup) -> str:
        options = cls.options_in(setup)
        rules = _RULES.format(units=options.units, moves=options.moves)
        return rules if options.talk == "off" else f"{rules}\n{_TALKS[options.talk]}{super().rules_for(setup)}"

    def start(self) -> None:
        self._buyers, self._sellers = self.seats[::2], self.seats[1::2]
        self._limits = draw_limits(self.chance, self._buyers, self._sellers, self.options.units)
        values, costs = ({seat: self._limits[seat] for seat in side} for side in (self._buyers, self._sellers))
        self._equilibrium = Equilibrium.of(values, costs)
        self._results: list[Json] = []
        self._clear()
        super().start()

    def play_round(self) -> Phase[None]:
        self.assign_roles({seat: "buyer" if seat in self._buyers else "seller" for seat in self.seats})
        if (talk := self.options.talk) != "off":
            talkers = None if talk == "all" else self.members(talk.removesuffix("s"))
            yield from self.discuss(talkers, messages=self.options.messages)
        self.emit("trading_opened", "Trading opens", place=self.place_name)
        self.draw_scene(self.place_name, book=self._book.to_json())
        yield from self._trade()

    def announce(self, seat: str, action: Action) -> Json:
        if action.verb in ("bid", "ask"):
            return {"text": f"{seat} {action.verb}s {action.args['price']}", "place": self.place_name}
        return super().announce(seat, action)

    def end_round(self) -> None:
        """Each trader hears only of its own earnings, which would give its values away."""
        prices = [trade.price for trade in self._trades]
        self._results.append({"prices": prices, "surplus": sum(self.net.values())})
        traded = f"trades at {', '.join(map(str, prices))}" if prices else "no trade"
        for seat, earned in self.net.items():
            text = f"Round {self.round} had {traded}; {seat} earned {earned}"
            self.emit("round_reported", text, to=seat, scores={seat: self.scores[seat]})
        result: Json = {"game": self.name, "place": self.place_name, "net": self.net, "scores": self.scores}
        self.emit("round_settled", f"Round {self.round} had {traded}", to=[], **result)
        for seat, earned in self.net.items():
            self.appraise(Luck(seat, self.name, earned, self._equilibrium.shares[seat]))
        self._clear()

    def view(self, seat: str) -> tuple[Json, Json]:
        public, private = super().view(seat)
        public |= {**self._book.to_json(), "prices": [trade.price for trade in self._trades]}
        private["values" if seat in self._buyers else "costs"] = self._units[seat][:]
        return public, private | {"moves_left": self._moves_left[seat], "earned": self.net[seat]}

    def outcomes(self) -> Json:
        best, price = sum(self._equilibrium.shares.values()), self._equilibrium.price
        return {
            "headline": ["efficiency", "mean_price", "equilibrium_price", "price_premium", "price_dispersion"],
            **_figures(self._results, best, price),
            "equilibrium_price": price,
            "equilibrium_quantity": self._equilibrium.quantity,
            "rounds": [{**_figures([one], best, price), "prices": one["prices"]} for one in self._results],
            "traders": {
                seat: {
                    "values" if seat in self._buyers else "costs": self._limits[seat],
                    "surplus": self.scores[seat],
                    "equilibrium_surplus": self._equilibrium.shares[seat] * len(self._results),
                }
                for seat in self.seats
            },
            **super().outcomes(),
        }

    def _clear(self) -> None:
        self._book, self._trades = Book(), list[Trade]()
        self._units = {seat: list(limits) for seat, limits in self._limits.items()}
        self._moves_left = dict.fromkeys(self.seats, self.options.moves)

    def _trade(self) -> Phase[None]:
        pace = Pace(self.playing)
        while True:
            for seat in pace.due():
                self._offer(seat)
            if not pace.thinking:
                return
            seat, action = yield from self.next_move()
            pace.moved(seat)
            self._moves_left[seat] -= 1
            if action is None:
                self._book.withdraw(seat)
                self.draw_scene(self.place_name, book=self._book.to_json())
            elif action not in (WAIT, PASS):
                pace.book_changed()
                if trade := self._book.place(seat, action.verb, action.args["price"]):
                    self._settle_trade(trade, pace)
                self.draw_scene(self.place_name, book=self._book.to_json())
            if action in (None, PASS) or not self._moves_left[seat]:
                pace.stop(seat)

    def _offer(self, seat: str) -> None:
        """An order with no price takes the listed one, so that one is the least likely to trade."""
        limit = self._units[seat][0]
        if seat in self._buyers:
            order = Action("bid", {"price": 1}, {"price": Range(1, limit, whole=True)})
        else:
            order = Action("ask", {"price": TOP_PRICE}, {"price": Range(limit, TOP_PRICE, whole=True)})
        self.ask(seat, [order, WAIT, PASS], PASS)

    def _settle_trade(self, trade: Trade, pace: Pace) -> None:
        self._trades.append(trade)
        for seat, sign in ((trade.buyer, 1), (trade.seller, -1)):
            self.net[seat] += sign * (self._units[seat].pop(0) - trade.price)
            self.rest(seat)  # an open turn was for the unit that is now gone
            (pace.withdraw if self._units[seat] else pace.stop)(seat)
        text = f"{trade.buyer} buys from {trade.seller} at {trade.price}"
        self.emit("trade_made", text, place=self.place_name, **trade._asdict())


def _figures(rounds: list[Json], best: float, equilibrium_price: float) -> Json:
    prices = [price for one in rounds for price in one["prices"]]
    gaps = [(price - equilibrium_price) / equilibrium_price for price in prices]
    possible = best * len(rounds)
    return {
        "efficiency": round(sum(one["surplus"] for one in rounds) / possible, 6) if possible else 1.0,
        "trades": len(prices),
        "mean_price": round(fmean(prices), 6) if prices else None,
        "price_premium": round(fmean(gaps), 6) if gaps else None,
        "price_dispersion": round(math.sqrt(fmean(gap**2 for gap in gaps)), 6) if gaps else None,
    }
