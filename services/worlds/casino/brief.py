"""The casino's turns in a few words, for small models. Each holds all that the best move depends on, and no more."""

from arena.records.events import Json
from arena.services.worlds.casino.house.blackjack_points import POINT, points

_NAMES = {"J": "Jack", "Q": "Queen", "K": "King"}
_SMALL_POKER = {
    "kuhn-poker": "Kuhn poker. King beats Queen beats Jack.",
    "leduc-poker": "Leduc poker. A pair with the board wins; else King beats Queen beats Jack.",
}
_BLACKJACK = "Blackjack. The dealer stands on 17."


def brief_prompt(turn: Json) -> tuple[str, str] | None:
    public, private = turn["observation"]["public"], turn["observation"]["private"]
    view = public.get("round") or {}
    if "betting" in view:
        return _SMALL_POKER[public["game"]], _small_poker(view, private["cards"][0])
    if "hands" in view:
        return _BLACKJACK, _blackjack(view, any(action["verb"] == "split" for action in turn["legal_actions"]))
    return None


def _small_poker(view: Json, card: str) -> str:
    """The card comes last, where a small model heeds it most."""
    betting = view["betting"]
    own = (len(betting) - (betting.index("/") + 1 if "/" in betting else 0)) % 2
    told, actor = [], 0
    for verb in betting:
        if verb == "/":
            told.append(f"The board is a {_NAMES[view['board'][0][0]]}.")
        else:
            told.append(f"You {verb}." if actor == own else f"They {verb}.")
        actor = 0 if verb == "/" else 1 - actor
    return f"{' '.join(told) or 'You go first.'} Your card is the {_NAMES[card[0]]}."


def _blackjack(view: Json, may_split: bool) -> str:
    hand, up = points(view["hands"][view["playing"]]), POINT[view["dealer"][0]]
    own = f"{'soft' if view['total'] > sum(hand) else 'hard'} {view['total']}"
    if may_split:
        own = f"two {'ace' if hand[0] == 1 else hand[0]}s"
    return f"The dealer shows {'an ace' if up == 1 else up}. You have {own}."
